/* What `profile` finds in a trace, from the real collector on the stand-in for CUPTI. */
#include "support/obstacles.h"

#include "render/kernel_names.h"
#include "trace/spool.h"

static void assert_steps(double launches, double waits, int32_t steps) {
    const Results *results = load("p.h5");
    assert_near(sample_value(results, 0, "launches"), launches, 0);
    assert_near(sample_value(results, 0, "waits"), waits, 0);
    assert_int_equal(results->summary.items[0].rounds, steps);
}

static Prediction prediction(void) {
    Prediction made;
    assert_int_equal(predict(load("p.h5"), 0, &made), REASON_NONE);
    return made;
}

TEST(the_step_is_found_past_start_up_and_its_time_is_split) {
    const char *text = profile("", "malloc 30( upload ) tune=900000 wait host:9000000 40( host:20000 " STEP " )");
    assert_line(text, "4.24 us", "16"); /* the kernels that are shorter than a launch */
    assert_true(step_obstacles().waits == 0 && step_obstacles().blockers == 0);
    assert_steps(16, 1, 39);
    assert_near(figure("step"), 120000, 0);
    assert_near(figure("step_busy"), 32000, 0);
    assert_near(figure("step_launching"), 66000, 0);
    assert_near(figure("step_waiting"), 2000, 0);
    assert_near(figure("step_host"), 20000, 0);
    const Results *results = load("p.h5");
    assert_int_equal(results->launches.count, 31 + 40 * 16);
    assert_int_equal(results->summary.items[0].planned, results->launches.count);
    assert_int_equal(results->calls.count, 33 + 40 * 17); /* and no cudaGetDevice */
}

/* The reader would fill them in, so this looks at the file itself. */
TEST(a_profile_stores_its_role_and_parameters) {
    profile("", "20( " STEP " )");
    assert_string_equal(expect_python("h5py",
                                      "-c 'import h5py, sys; f = h5py.File(sys.argv[1]); "
                                      "print(f[\"workloads\"][\"role\"], f[\"cases\"][\"parameters\"])' $T/p.h5"),
                        "[b'work'] [b'process=0']\n");
}

TEST(a_step_is_neither_a_layer_nor_an_epoch) {
    profile("", "20( embed=1000 12( qkv=3000 attn=2000 ) head=9000 read )");
    assert_steps(27, 1, 19);
    profile("", "4( 400( " STEP " ) 50( evaluate=1000 wait ) )");
    assert_steps(16, 1, 1599);
    profile("", "30( first=1000 12( qkv=3000 attn=2000 ) )");
    assert_steps(25, 0, 29);
}

TEST(a_step_whose_kernels_vary_is_found_by_how_it_ends) {
    profile("", "100( embed=1000 12( qkv=3000 attn=2000 ) head?=9000 argmax=1000 read )");
    assert_worded("a step whose kernels vary", how_the_step_was_found());
    assert_steps(28, 1, 99);
}

TEST(a_program_that_repeats_nothing_gets_no_prediction) {
    const char *text = profile("", "200( k?=1000 2?( wait ) )");
    assert_true(isnan(figure("step")) && verdict() == NO_VERDICT);
    assert_line(text, "4.24 us", "200");
    assert_true(isnan(figure("predicted_graph")));
}

TEST(nvtx_ranges_name_the_step) {
    profile("--step 'deco*'", "10( push:load host:500000 pop push:decode " STEP " " STEP " pop )");
    assert_string_equal(how_the_step_was_found(), "the NVTX range 'deco*'");
    assert_steps(32, 2, 9);
    assert_near(figure("step"), 200000, 0);
    const char *text = profile("--step decod", "10( push:decode " STEP " pop )");
    profile_note(text, "'decod'", "'decode'");
}

TEST(waits_between_kernels_are_named_as_blocking_a_capture) {
    const char *text = profile("", "20( upload a=1000 read b=1000 malloc c=1000 wait )");
    assert_near(step_obstacles().waits, 2, 0);
    assert_int_equal(count_of(text, "blocked"), 2);
    assert_line(text, "cudaMemcpyAsync", SPOOL_PAGEABLE_COPY);
    assert_line(text, "cudaMalloc", " b");
}

TEST(each_verdict_has_its_program) {
    assert_worded("launch-bound", assert_line(profile("", "20( 100( tiny=700 ) wait )"), "-bound"));
    assert_int_equal(verdict(), LAUNCH_BOUND);
    assert_worded("bound by the GPU", assert_line(profile("", "20( 4( big=900000 ) wait )"), "-bound"));
    assert_int_equal(verdict(), GPU_BOUND);
    assert_worded("bound by the host", assert_line(profile("", "20( host:30000000 " STEP " )"), "-bound"));
    assert_int_equal(verdict(), HOST_BOUND);
    profile("", "capture:50 20( graph:50 wait )");
    assert_int_equal(verdict(), IN_GRAPHS);
    assert_steps(1, 1, 19);
    assert_near(figure("operations"), 50, 0);
    assert_int_equal(load("p.h5")->summary.items[0].planned, 1000); /* the captured launches are not missing */
    const char *text = profile("", "1000( tiny=700 )");
    assert_true(prediction().steps_a_graph > 1);
    assert_line(text, phrase("%.0f", prediction().steps_a_graph), "steps", "graph");
}

TEST(fusion_is_bounded_by_the_longest_kernel_of_a_run) {
    /* As graph nodes, with the gap in COSTS, the three take 1.25, 2.25 and 1.25 us. */
    profile("", "20( 4( big=9000 add=1000 norm=2000 act=1000 ) wait )");
    assert_near(action(TOPIC_FUSE)->ns, 9970, 10);
}

TEST(streams_that_wait_for_each_other_promise_less) {
    profile("", "20( 20( stream:1 a=1000 stream:2 b=1000 ) wait )");
    double independent_ns = figure("predicted_graph");
    assert_between(independent_ns, 20 * 1250 + 9000, 25 * 1250 + 9000);
    assert_line(profile("", "20( 20( stream:1 join a=1000 stream:2 join b=1000 ) wait )"), "2 streams");
    assert_int_equal(prediction().streams, 2);
    assert_true(figure("predicted_graph") > 1.15 * independent_ns && figure("predicted_graph_high") > 40 * 1250 + 9000);
}

TEST(only_a_program_with_one_busy_stream_is_promised_the_cheaper_nodes) {
    profile("", "20( " STEP " )");
    double usual_ns = figure("predicted_graph"), high_ns = figure("predicted_graph_high");
    const Results *costs = load("p.h5");
    FOR_EACH (sample, costs->samples)
        sample->value = text_equal(sample->metric, "cost_one_stream") ? 180 : sample->value;
    save(costs, "costs.h5");
    profile("--costs $T/costs.h5", "stream:2 99( early=1000 ) wait stream:1 200( " STEP " )");
    assert_near(figure("predicted_graph"), usual_ns - 16 * 180, 1);
    assert_near(figure("predicted_graph_high"), high_ns, 1);
    profile("--costs $T/costs.h5", "stream:2 100( early=1000 ) wait stream:1 200( " STEP " )");
    assert_near(figure("predicted_graph"), usual_ns, 1);
}

TEST(kernels_in_a_graphs_loop_are_counted_as_left_out_and_nothing_is_predicted) {
    const char *text = profile("", "20( 8( gemm=3000 ) loop:50 wait )");
    profile_note(text, "1000");
    assert_figure("in_conditionals", 1000);
    assert_int_equal(verdict(), NO_VERDICT);
    assert_steps(9, 1, 19);
    assert_int_equal(load("p.h5")->summary.items[0].planned, 20 * 59);
    assert_true(isnan(figure("predicted_graph")));
}

TEST(threads_in_turn_make_one_step_and_else_the_busiest_is_followed) {
    profile("", "20( thread:1 4( forward=1000 ) thread:2 6( backward=1000 ) thread:1 wait )");
    assert_steps(10, 1, 19);
    const char *text =
        profile("", "100( 8( thread:1 gemm=3000 relu=1000 thread:2 1?( other?=1000 ) ) thread:1 tail=1 )");
    assert_worded("threads in no order", profile_note(text, "threads"));
    assert_steps(17, 0, 99);
}

TEST(profiler_start_and_stop_choose_what_counts) {
    profile("", "50( warm=1000 wait ) start 10( " STEP " ) stop 50( later=1000 wait )");
    assert_steps(16, 1, 9);
    assert_int_equal(load("p.h5")->launches.count, 160);
    profile("", "10( " STEP " ) stop 50( later=1000 wait ) start 10( " STEP " )");
    assert_steps(16, 1, 19);
    assert_near(figure("trace_busy"), 20 * 32000, 0);
}

TEST(lost_and_unfinished_records_are_counted_and_kept_out_of_the_step) {
    const char *text = profile("", "10( " STEP " ) drop " STEP " unfinished " STEP " 10( " STEP " )");
    const Results *results = load("p.h5");
    const SummaryRow *summary = results->summary.items;
    assert_true(summary->found == 351 && summary->unfinished == 1 && summary->planned == 352);
    assert_int_equal(results->processes.items[0].dropped, 1);
    assert_line(text, "351", "1", "1");
    profile_note(text, "CUPTI", "1");
    assert_near(figure("step"), 100000, 0);
}

TEST(a_spool_from_an_h200_has_every_operation_accounted_for) {
    skip_without_collector();
    expect(0, PROFILE "--step 'launchtax round 0 *' -- sh -c "
                      "'zcat tests/data/recorded/trace.spool.gz >$LAUNCHTAX_SPOOL/1.spool'");
    assert_int_equal(verdict(), IN_GRAPHS);
    assert_counts(1, 28, 1);
    const SummaryRow *summary = load("p.h5")->summary.items;
    assert_true(summary->found == 24473 && summary->unfinished == 0 && summary->planned == summary->found);
}

TEST(names_are_made_readable) {
    static const char *const names[][2] = {
        {"_Z12matmul_layerI8Fp32TileILi16EEEvP8lt_stamp15MatmulArguments", "matmul_layer<Fp32Tile<16> >"},
        {"_ZN2at6native29vectorized_elementwise_kernelILi4ENS0_15CUDAFunctor_addIfEESt5arrayIPcLm3EEEEviT0_T1_",
         "vectorized_elementwise_kernel<4, CUDAFunctor_add<float>, array<char*, 3ul> >"},
        {"_ZN2at6native12_GLOBAL__N_17softmaxEPf", "softmax"},
        {"cudaMemcpyAsync_v3020", "cudaMemcpyAsync"},
        {"triton_poi_fused_add_0", "triton_poi_fused_add_0"},
        {"_Znonsense", "_Znonsense"},
    };
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        char *name = readable_name(names[i][0]);
        assert_string_equal(name, names[i][1]);
        free(name);
    }
}
