/* The sbatch recipe, on a real Slurm and with mock programs for larger nodes. */
#include "support/words.h"

#define RECIPE "$PWD/scripts/cluster/launchtax.sbatch"

/* Opens a quoted command, which runs in the scratch folder beside a Slurm that lives in `home`. */
#define CLUSTER(home) \
    "export LAUNCHTAX=$BUILD/launchtax R=" RECIPE "; tests/stand_in/cluster $T/" home " bash -c 'cd $T; "
#define EXIT_CODES \
    "while [[ $(squeue -h -t PD,R) ]]; do sleep 0.2; done; scontrol show job | grep -o \" ExitCode=.*\"; "

static void skip_without_slurm(void) {
    skip_without_stand_in();
    if (shell("PATH=$PATH:/usr/sbin; hash slurmd munged ip && unshare --net --pid --fork --mount-proc true && "
              "(($(lscpu --parse=CORE | grep -v '#' | sort -u | wc -l) > 1))")
            .status != 0)
        skip_because("Slurm, munge, network namespaces or a second core are missing");
}

TEST(every_gpu_of_every_node_gets_its_own_file_and_cores_and_a_bad_one_stops_no_other) {
    skip_without_slurm();
    const char *text = expect(
        0, CLUSTER("slurm") "submit() { sbatch --nodes=2 --gpus-per-node=2 $R \"$1\" --worker slurm/worker --quick "
                            "--no-trace; }; "
                            "submit \"be fore\"; BROKEN_GPU=GPU-node1-0 LOST_GPU=GPU-node2-1 submit after; " EXIT_CODES
                            "cat launchtax-*.log'");
    assert_contains(text, " ExitCode=0:0\n ExitCode=3:0\n");
    assert_line(text, "node1 GPU-node1-0: launchtax:", "GPU");
    assert_line(text, "node2: ", " 1 ", " 2 ");
    assert_string_equal(expect(0, "ls \"$T/be fore\""), "node1-GPU-node1-0-1.h5\nnode1-GPU-node1-1-1.h5\n"
                                                        "node2-GPU-node2-0-1.h5\nnode2-GPU-node2-1-1.h5\n");
    int32_t core = load("be fore/node1-GPU-node1-0-1.h5")->processes.items[0].core;
    const Results *neighbour = load("be fore/node1-GPU-node1-1-1.h5");
    FOR_EACH (process, neighbour->processes)
        assert_int_not_equal(process->core, core);

    assert_line(expect(0, "$LT report \"$T/be fore\""), "4", "2", "Simulated");
    assert_int_equal(count_of(expect(3, "$LT compare \"$T/be fore\" $T/after"), "this GPU went missing"), 2);
}

/* The living node's workers hold back until Slurm has given up on the other. */
TEST(a_dead_node_stops_no_other) {
    skip_without_slurm();
    expect(0, "cd $T; printf '#!/bin/sh\\nuntil grep -qs \"launch failed\" log; do sleep 0.2; done\\n"
              "exec dead/worker \"$@\"\\n' >late; chmod +x late");
    const char *text =
        expect(0, CLUSTER("dead") "kill -KILL $(cat dead/node2.pid); "
                                  "sbatch --nodelist=node[1-2] --gpus-per-node=2 -o log $R half --worker late --quick "
                                  "--no-trace; " EXIT_CODES "cat log'");
    assert_contains(text, " ExitCode=3:0\n");
    assert_contains(text, "failed on node node2");
    assert_string_equal(facts_get(&load("half/node1-GPU-node1-0-1.h5")->run, "outcome"), "complete");
    assert_string_equal(facts_get(&load("half/node1-GPU-node1-1-1.h5")->run, "outcome"), "complete");
}

/* Two NUMA nodes of four cores, whose second threads are CPUs 8 to 15. srun only runs its command, and taskset prints.
 */
#define LARGE_NODE                                                                                            \
    "mkdir -p $T/bin; PATH=$T/bin:$PATH; mock() { printf '#!/bin/bash\\n%%s\\n' \"$2\" >$T/bin/$1; chmod +x " \
    "$T/bin/$1; }; "                                                                                          \
    "mock srun 'while [[ $1 == -* ]]; do shift; done; \"$@\"'; "                                              \
    "mock lscpu 'echo \"# CPU,Core,Node\"; for c in {0..15}; do echo $c,$((c %% 8)),$((c %% 8 / 4)); done'; " \
    "mock nvidia-smi 'for g in 0 1 2 3; do echo $g, GPU-$g, 00000000:A$g:00.0; done'; "                       \
    "mock cat '[[ $1 == */0000:a[01]:00.0/* ]] && echo 1 || echo 0'; "                                        \
    "mock taskset '[[ $1 == -cp ]] && echo \"list: $ALLOWED\" || echo $2'; "                                  \
    "mock scontrol 'echo n'; "                                                                                \
    "export LAUNCHTAX=true SLURM_JOB_ID=1 SLURM_JOB_NODELIST=n SLURMD_NODENAME=n; unset CUDA_VISIBLE_DEVICES; "

TEST(gpus_get_whole_cores_of_their_own_numa_node) {
    assert_string_equal(expect(0, LARGE_NODE "ALLOWED=0-15 " RECIPE " $T/out | sort"),
                        "n GPU-0: 4,12,6,14\nn GPU-1: 5,13,7,15\nn GPU-2: 0,8,2,10\nn GPU-3: 1,9,3,11\n");
    assert_string_equal(expect(0, LARGE_NODE "ALLOWED=0,2-3,10 CUDA_VISIBLE_DEVICES=1,GPU-3 " RECIPE " $T/out | sort"),
                        "n GPU-1: 0,3\nn GPU-3: 2,10\n");
    assert_worded("fewer cores than GPUs", expect(3, LARGE_NODE "ALLOWED=0-2,8-10 " RECIPE " $T/out"));
}

TEST(a_folder_that_a_node_does_not_share_is_refused) {
    const char *text = expect(3, LARGE_NODE "mock srun 'while [[ $1 == -* ]]; do shift; done; cd out; \"$@\"'; "
                                            "R=" RECIPE "; cd $T; ALLOWED=0-15 $R out");
    assert_worded("a folder that a node does not share", text);
    assert_string_equal(expect(0, "ls -A $T/out"), "");
}
