/* The real CUPTI on what test_profile_trace.c scripts: unseen work, polls, blockers, lost ends and harm to the program.
 */
#include "support/obstacles.h"
#include "support/on_gpu.h"
#include "support/outside.h"

#define AWKWARD "$BUILD/awkward-steps "

static const char *profile_mode(const char *options, const char *mode) {
    skip_without_collector();
    skip_without_gpu();
    return expect(0, REAL_PROFILE "--costs " COSTS " %s -- " AWKWARD "%s", options, mode);
}

TEST(a_plain_step_has_every_launch_and_no_blocker) {
    profile_mode("", "plain");
    assert_obstacles(0, 0);
    assert_step(20, 1);
    assert_int_equal(load("p.h5")->launches.count, 1000);
    assert_true(figure("predicted_speedup") > 0);
}

TEST(host_work_in_a_stream_is_unexplained) {
    profile_mode("", "host-function");
    assert_true(figure("step_unexplained") > 900000);
    profile_mode("", "callback");
    assert_true(figure("step_unexplained") > 900000);
}

TEST(the_work_of_a_kernel_that_another_launched_is_not_promised_as_a_gain) {
    skip_without_collector();
    skip_without_gpu();
    expect(0, WITH_NVCC "nvcc $arch -rdc=true tests/outside/awkward_steps.cu -lcudadevrt -o $T/nested");
    expect(0, REAL_PROFILE "--costs " COSTS " -- $T/nested nested");
    assert_true(figure("step_busy") + figure("step_unexplained") > 900000);
}

TEST(a_poll_is_a_wait) {
    profile_mode("", "poll-stream");
    assert_near(step_obstacles().waits, 1, 0);
    assert_step(21, 2);
    profile_mode("", "poll-event");
    assert_near(step_obstacles().waits, 1, 0);
    assert_step(21, 2);
    profile_mode("", "poll-at-end");
    assert_obstacles(0, 0);
    assert_step(21, 1);
}

TEST(a_call_without_a_stream_blocks_a_capture_without_a_wait) {
    profile_mode("", "legacy-fill");
    assert_near(step_obstacles().blockers, 1, 0);
    assert_step(21, 1);
    profile_mode("", "legacy-copy");
    assert_near(step_obstacles().blockers, 1, 0);
    assert_step(21, 1);
}

TEST(a_process_that_skips_its_exit_handlers_loses_nothing) {
    assert_lacks(profile_mode("", "_exit"), "is lost");
    assert_int_equal(load("p.h5")->launches.count, 1000);
    assert_lacks(profile_mode("", "worker"), "is lost");
    assert_int_equal(load("p.h5")->launches.count, 1000);
}

TEST(several_threads_keep_the_gpu_busy_only_while_their_kernels_run) {
    profile_mode("", "threads");
    assert_int_equal(load("p.h5")->launches.count, 4000);
    assert_true(figure("trace_busy") <= figure("trace_operations"));
}

static void assert_both_stretches(const char *options, const char *mode) {
    profile_mode(options, mode);
    assert_step(20, 1);
    const SummaryRow *summary = load("p.h5")->summary.items;
    assert_int_equal(summary->found, 1000);
    assert_int_equal(summary->planned, 1000);
}

TEST(a_start_one_second_after_a_stop_is_heard) {
    assert_both_stretches("--await-start", "two-stretches");
    assert_true(figure("step_untraced") > 0);
}

TEST(graphs_that_were_replayed_between_two_stretches_are_whole_in_the_second) {
    assert_both_stretches("", "graph-stretches");
    assert_figure("launches", 1);
}

TEST(under_compute_sanitizer_the_program_is_unharmed) {
    skip_without_collector();
    skip_without_gpu();
    skip_without_program("compute-sanitizer");
    assert_contains(expect(0, REAL_PROFILE "--costs " COSTS " -- compute-sanitizer " AWKWARD "plain"),
                    "it runs under compute-sanitizer");
}
