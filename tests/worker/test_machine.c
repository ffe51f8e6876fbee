/* What the worker makes of the machine. */
#include "support/words.h"

#include "run/machine.h"
#include "worker/affinity.h"
#include "worker/inspect.h"

TEST(built_targets_are_held_against_the_gpu) {
    assert_int_equal(targets_fit("8.0", 86), TARGET_NATIVE);
    assert_int_equal(targets_fit("8.6", 80), TARGET_NONE);
    assert_int_equal(targets_fit("7.5;8.6", 90), TARGET_NONE);
    assert_int_equal(targets_fit("7.5;8.6+PTX", 90), TARGET_PTX);
    assert_int_equal(targets_fit("9.0a+PTX", 100), TARGET_NONE);
    assert_int_equal(targets_fit("10.0f", 103), TARGET_NATIVE);
    assert_int_equal(targets_fit("none", 90), TARGET_NONE);
}

/* The worker and `make bench` must agree. */
static void assert_gpu_seen(bool seen) {
    assert_int_equal(hardware_present(scratch_path("root")), seen);
    expect(!seen,
           "unset CUDA_VISIBLE_DEVICES; nvidia-smi() { return 9; }; export -f nvidia-smi; scripts/has-gpu $T/root");
}

TEST(a_gpu_is_seen_without_its_driver) {
    expect(0, "d=$T/root/sys/bus/pci/devices/a; mkdir -p $d; echo 0x10de >$d/vendor; echo 0x040300 >$d/class");
    assert_gpu_seen(false); /* an audio device */
    expect(0, "echo 0x030200 >$T/root/sys/bus/pci/devices/a/class");
    assert_gpu_seen(true);
    expect(1, "CUDA_VISIBLE_DEVICES= scripts/has-gpu $T/root");
    static const char *const signs[] = {"dev/nvidia3", "dev/nvgpu", "dev/nvhost-gpu", "usr/lib/wsl/lib/libcuda.so.1"};
    for (size_t i = 0; i < COUNT_OF(signs); i++) {
        expect(0, "rm -r $T/root; install -D /dev/null $T/root/dev/nvidiactl");
        assert_gpu_seen(false);
        expect(0, "install -D /dev/null $T/root/%s", signs[i]);
        assert_gpu_seen(true);
    }
}

/* Writes a file of an imagined system's /sys. */
static void put(const char *system, const char *path, const char *text) {
    expect(0, "f=\"$T/%s/sys/%s\"; mkdir -p \"${f%%/*}\"; echo %s >\"$f\"", system, path, text);
}

/* `sibling` is shell arithmetic on $core. */
static void put_siblings(const char *system, int cores, const char *sibling) {
    expect(0,
           "for core in $(seq 0 %d); do d=\"$T/%s/sys/devices/system/cpu/cpu$core/topology\"; mkdir -p \"$d\"; "
           "echo $core,$((%s)) >\"$d/thread_siblings_list\"; done",
           cores - 1, system, sibling);
}

static Affinity among(const char *system, size_t first, size_t last, const char *bus_id, long gpu_index) {
    cpu_set_t allowed;
    CPU_ZERO(&allowed);
    for (size_t core = first; core <= last; core++)
        CPU_SET(core, &allowed);
    return affinity_among(&allowed, scratch_path(system), bus_id, gpu_index);
}

static void assert_threads_get(Affinity affinity, const char *cores) {
    AUTO_FREE char *found = text_format("%d", affinity.core);
    assert_int_equal(affinity_thread_core(&affinity, 0), affinity.core);
    for (size_t thread = 1; affinity_thread_core(&affinity, thread) >= 0; thread++)
        text_replace(&found, text_format("%s %d", found, affinity_thread_core(&affinity, thread)));
    assert_string_equal(found, cores);
}

TEST(each_gpu_gets_its_own_allowed_core_nearby) {
    put("plain", "bus/pci/devices/a/local_cpulist", "0-3,16-19");
    put("plain", "bus/pci/devices/b/local_cpulist", "32-47");
    assert_int_equal(among("plain", 2, 9, "a", 0).core, 3);
    assert_int_equal(among("plain", 2, 9, "a", 1).core, 2);
    assert_int_equal(among("plain", 2, 9, "b", 1).core, 8);
    assert_int_equal(among("plain", 2, 9, NULL, 0).core, 9);
    assert_string_equal(among("plain", 2, 9, "a", 0).kind, "uniform");
    assert_int_equal(among("plain", 0, 63, NULL, 1).core, 55); /* below the threads of the first GPU */
    assert_threads_get(among("plain", 1, 0, NULL, 0), "-1");
}

TEST(further_threads_get_whole_cores_nearby_and_then_the_rest) {
    put("sockets", "bus/pci/devices/a/local_cpulist", "0-2,6-8");
    put_siblings("sockets", 12, "(core + 6) % 12");
    assert_threads_get(among("sockets", 0, 11, "a", 0), "8 7 6 2 1 0 5 4 3 11 10 9");
    assert_threads_get(among("sockets", 0, 8, "a", 1), "7 6 2 1 0 8 5 4 3");
}

TEST(an_intel_hybrid_launches_from_a_performance_core) {
    put("intel", "devices/cpu_atom/cpus", "6-8");
    put("intel", "devices/cpu_lowpower/cpus", "9");
    put("intel", "bus/pci/devices/a/local_cpulist", "0-9");
    put_siblings("intel", 6, "core ^ 1");
    assert_threads_get(among("intel", 0, 9, "a", 0), "5 3 1 4 2 0 9 8 7 6");
    assert_int_equal(among("intel", 0, 9, "a", 1).core, 3);
    assert_int_equal(among("intel", 0, 9, "a", 3).core, 5);
    assert_string_equal(among("intel", 0, 9, "a", 0).kind, "performance");
    assert_string_equal(among("intel", 6, 9, "a", 0).kind, "efficiency");
}

TEST(an_arm_chip_launches_from_a_big_core) {
    put("arm", "devices/system/cpu/online", "0-5");
    expect(0, "core=0; for capacity in 718 997 1024 1017 731 731; do d=\"$T/arm/sys/devices/system/cpu/cpu$core\"; "
              "mkdir -p \"$d\"; echo $capacity >\"$d/cpu_capacity\"; core=$((core + 1)); done");
    assert_threads_get(among("arm", 0, 5, NULL, 0), "3 2 1 0 5 4");
    assert_string_equal(among("arm", 0, 5, NULL, 0).kind, "performance");
    assert_string_equal(among("arm", 4, 5, NULL, 0).kind, "efficiency");
}

TEST(a_thread_is_pinned_and_set_free) {
    Affinity affinity = affinity_choose(NULL, 0);
    int core = affinity_thread_core(&affinity, (size_t)CPU_COUNT(&affinity.allowed) - 1);
    cpu_set_t now;
    affinity_pin_to(&affinity, core);
    assert_int_equal(sched_getaffinity(0, sizeof now, &now), 0);
    assert_true(CPU_COUNT(&now) == 1 && CPU_ISSET((size_t)core, &now));
    affinity_pin_to(&affinity, -1);
    assert_int_equal(sched_getaffinity(0, sizeof now, &now), 0);
    assert_true(CPU_EQUAL(&now, &affinity.allowed));
}

static void assert_cpu_named(const char *cpuinfo, const char *name) {
    expect(0, "printf '%s' >$T/cpuinfo", cpuinfo);
    AUTO_FREE char *found = cpu_name(scratch_path("cpuinfo"));
    assert_string_equal(found, name);
}

#define ARM_CORE(implementer, part)                                                                                  \
    "processor\t: 0\nCPU implementer\t: " implementer "\nCPU architecture: 8\nCPU variant\t: 0x0\nCPU part\t: " part \
    "\n\n"

TEST(every_kind_of_cpu_is_named) {
    assert_cpu_named("cpu family\t: 25\nmodel\t\t: 17\nmodel name\t: AMD EPYC 9654\ncpu MHz\t\t: 2400\n",
                     "AMD EPYC 9654");
    assert_cpu_named(ARM_CORE("0x41", "0xd4f") ARM_CORE("0x41", "0xd4f"), "Arm Neoverse-V2");
    assert_cpu_named(ARM_CORE("0x41", "0xd87") ARM_CORE("0x41", "0xd85") ARM_CORE("0x41", "0xd87"),
                     "Arm Cortex-A725 + Arm Cortex-X925");
    assert_cpu_named("model name\t: ARMv8 Processor rev 1 (v8l)\n" ARM_CORE("0x41", "0xd42"), "Arm Cortex-A78AE");
    assert_cpu_named(ARM_CORE("0x48", "0xd40"), "Arm implementer 0x48 part 0xd40");
    assert_cpu_named("processor\t: 0\ncpu\t\t: POWER9, altivec supported\n", "POWER9, altivec supported");
    assert_cpu_named("", "unknown");
}

TEST(the_kind_of_core_is_recorded) {
    expect(0, "CUDA_VISIBLE_DEVICES= $LT run --quick --processes 1 empty -o $T/kind.h5");
    assert_string_equal(facts_get(&load("kind.h5")->machine, "core_kind"), affinity_choose(NULL, 0).kind);
}

TEST(a_run_on_efficiency_cores_says_so) {
    expect(0, "printf '#!/bin/sh\\n%%s\\n' '$BUILD/tests/launchtax-worker \"$@\" | "
              "sed -E \"s/(core_kind...)[a-z]+/\\1efficiency/\"' >$T/worker; chmod +x $T/worker");
    assert_line(expect(0, "CUDA_VISIBLE_DEVICES= $LT doctor --worker $T/worker"), "warning", "efficiency");
}

TEST(gpu_cases_alone_on_a_machine_without_one_end_at_once) {
    const char *text = expect(0, "CUDA_VISIBLE_DEVICES= $LT run empty -o $T/none.h5");

    assert_worded("GPU cases alone, and no GPU", strrchr(assert_line(text, "No GPU"), ','));
    const Results *results = load("none.h5");
    assert_string_equal(facts_get(&results->run, "outcome"), "complete");
    assert_true(results->cases.count > 0 && results->processes.count == 0);
    FOR_EACH (row, results->cases)
        assert_string_equal(row->status, "skipped");
}
