/* The other workloads, the probes and the observers on a real GPU. */
#include "support/on_gpu.h"

#include "analysis/timing.h"

TEST(cooperative_kernels_are_right_with_few_blocks) {
    skip_without_gpu();
    check_cases("", "matmul-chain/cooperative/streams/n=256,type={fp32,bf16},layers=4,chains=16 "
                    "encoder/{cooperative,fused}/streams/k=15,lg_record=15,records=16");
}

TEST(launches_beyond_the_queue_depth_run_under_lazy_and_eager_loading) {
    skip_without_gpu();
    check_cases("CUDA_MODULE_LOADING=LAZY", "empty/kernel/{stream,streams,threads,graph}/launches=5000,lanes=4");
    check_cases("CUDA_MODULE_LOADING=EAGER", "empty/kernel/{stream,streams,threads,graph}/launches=5000,lanes=4");
}

TEST(the_training_step_is_right_at_round_and_odd_batches) {
    skip_without_gpu();
    check_cases("", "cnn/{split/{sync,stream,graph,pdl,graph-pdl},{cooperative,fused}/{stream,graph}}/"
                    "batch={1,3,17,32,67,256,1023,1024}");
}

/* Rounds repeat the same values, so a read that comes too early shows only in the first after the poisoning. */
TEST(no_stage_of_the_training_step_overtakes_another) {
    skip_without_gpu();
    check_cases("", "$(for batch in 1 32 200; do for try in {1..20}; do echo "
                    "cnn/{split/{pdl,graph-pdl},fused/stream}/batch=$batch; done; done)");
}

TEST(the_solver_converges_under_every_strategy) {
    skip_without_gpu();
    check_cases("",
                "solver/{{split,unrolled}/{sync,stream,graph,pdl,graph-pdl},fused/{stream,graph}}/grid={4,17,64,300}");
}

TEST(busy_kernels_and_transfers_are_right_under_every_strategy) {
    skip_without_gpu();
    check_cases(
        "", "busy/kernel/{sync,stream,graph,pdl,graph-pdl}/ns={0,100000} "
            "transfer/{pinned,pageable}/{sync,stream,streams,threads,graph}/kib={1,999},pieces=7,work={0,5},lanes=3 "
            "transfer/pinned/stream/pieces=7");
}

TEST(every_probe_passes_its_check) {
    skip_without_gpu();
    check_cases(
        "", "lone/{spin,block,doorbell}/direct call/{runtime,driver,default-stream}/direct/{bytes={8,64,512,4096},"
            "blocks=999,threads=2} graph-setup/{build,update,recapture}/direct/nodes={32,99},shape={line,lanes,fan} "
            "cold/{native,ptx-cold,ptx-warm}/direct/loading={lazy,eager}");
}

TEST(a_new_process_times_a_node_before_and_after_it_uses_several_streams) {
    skip_without_gpu();
    expect(0, "$BUILD/launchtax run --processes 1 -o $T/cold.h5 cold/native/direct/loading=lazy");
    assert_true(sample_median(load("cold.h5"), 0, "node_one_stream") > 0);
    assert_true(sample_median(load("cold.h5"), 0, "node_several_streams") > 0);
}

TEST(a_held_queue_shows_its_knee_and_never_hangs) {
    skip_without_gpu();
    static const char *const loadings[] = {"LAZY", "EAGER"};
    for (size_t i = 0; i < COUNT_OF(loadings); i++) {
        expect(0,
               "rm -f $T/queue.h5; CUDA_MODULE_LOADING=%s $BUILD/launchtax run --processes 1 -o $T/queue.h5 "
               "queue/held/direct/depth={16,5000}",
               loadings[i]);
        const Results *results = load("queue.h5");
        assert_near(sample_median(results, case_row(results, "queue/held/direct/depth=16"), "knee"), 16, 0);
        assert_between(sample_median(results, case_row(results, "queue/held/direct/depth=5000"), "knee"), 256, 4999);
    }
}

TEST(both_observers_account_for_every_kernel_even_in_a_loop) {
    skip_without_gpu();
    expect(0, "$BUILD/launchtax run --processes 1 -o $T/stamps.h5 {busy/kernel,solver/split}/{stream,graph}/ "
              "encoder/split/graph/k=15,lg_record=10,records=1");
    const Results *results = load("stamps.h5");
    for (long i = 0; i < (long)results->cases.count; i++) {
        const SummaryRow *stamped = observed_summary(results, i, "stamps");
        assert_true(stamped && stamped->found == stamped->planned && stamped->unfinished == 0);
        assert_true(stamped && stamped->kernel_ns > 0 && stamped->gap_ns > 0);
        const SummaryRow *traced = traced_summary(results, i);
        assert_true(traced && traced->found == traced->planned && traced->unfinished == 0);
    }
}

TEST(threads_are_right_and_both_observers_tell_their_lanes_apart) {
    skip_without_gpu();
    check_cases("", "matmul-chain/{cublas,split}/threads/n=32,type=fp32,chains=3 "
                    "matmul-batch/{cublas,split}/threads/n=32,type=fp32 "
                    "encoder/{split,fused}/threads/k=15,lg_record=10,records=3");
    expect(0, "$BUILD/launchtax run --processes 1 -o $T/threads.h5 empty/kernel/threads/launches=40,lanes=4 "
              "matmul-chain/cublas/threads/n=32,type=fp32,layers=8,chains=3");
    const Results *results = load("threads.h5");
    assert_non_null(observed_summary(results, 0, "stamps"));
    assert_true(results->launches.count > 1000);
    FOR_EACH (launch, results->launches) {
        assert_true(launch->lane >= 0 && launch->start_ns != ABSENT);
        if (launch->step > 0 && launch->round == launch[-1].round)
            assert_int_equal(launch->thread == launch[-1].thread, launch->lane == launch[-1].lane);
    }
}

TEST(no_case_of_one_lane_slows_the_graphs_of_its_process) {
    skip_without_gpu();
    expect(0, "$BUILD/launchtax run --processes 1 --case-ms 2 --no-trace -o $T/lanes.h5 busy cnn empty solver "
              "graph-setup queue");
    const Results *results = load("lanes.h5");
    FOR_EACH (row, results->cases)
        if (case_ok(row))
            assert_int_equal(!(row->traits & TRAIT_ONE_STREAM_SO_FAR), !(row->traits & TRAIT_ONE_LANE));
}

TEST(the_collector_accounts_for_every_launch) {
    skip_without_gpu();
    expect(0, "$BUILD/launchtax run --quick --processes 1 --require-gpu -o $T/quick.h5");
    const Results *results = load("quick.h5");
    for (long i = 0; i < (long)results->cases.count; i++) {
        const CaseRow *row = &results->cases.items[i];
        const SummaryRow *traced = traced_summary(results, i);
        if (case_ok(row) && row->launches > 0)
            assert_true(traced && traced->found == traced->planned && traced->found > 0 && traced->unfinished == 0 &&
                        traced->slowdown > 0);
    }
    assert_true(results->launches.count > 10000);
    assert_contains(expect(0, "$BUILD/launchtax doctor"), "recorded all");
}
