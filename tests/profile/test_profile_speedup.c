/* The speed-up, and the time without the tracer that it rests on. In a script, the tracer adds 2 us to a launch. */
#include "support/findings.h"

#include "analysis/statistics.h"
#include "profile/model/tracer_cost.h"
#include "render/format.h"

static Estimate estimate(const char *metric) {
    AUTO_FREE char *low = text_format("%s_low", metric), *high = text_format("%s_high", metric);
    return (Estimate){figure(metric), figure(low), figure(high)};
}

TEST(with_no_option_there_is_a_likely_figure_and_a_range_of_at_most_two) {
    profile("--costs " H200_RUN, "20( 100( gemm=3000 relu=1000 ) wait )");
    assert_between(tracer_launch_ns(load("p.h5")), 1000, 2000);
    Estimate speedup = estimate("predicted_speedup"), untraced = estimate("predicted_untraced"),
             replay = estimate("predicted_replay");
    assert_between(804000, untraced.low, untraced.high);
    assert_true(speedup.low < speedup.centre && speedup.centre < speedup.high && speedup.high <= 2 * speedup.low);
    assert_near(speedup.centre, untraced.centre / replay.centre, 1e-9);
    expect(0, "mv $T/p.h5 $T/first.h5");
    profile("--costs $T/first.h5", "20( 100( gemm=3000 relu=1000 ) wait )");
    assert_near(figure("predicted_untraced"), untraced.centre, 0);
}

TEST(the_ends_of_the_range_follow_from_what_is_printed) {
    const char *text = profile("", "20( host:300000 50( gemm=3000 relu=1000 ) wait )");
    char *rest = strstr(text, assert_line(text, " / ", " = "));
    double printed[9]; /* two times and their ratio; then for each end, a factor and the two that make it */
    for (size_t i = 0; i < COUNT_OF(printed); i++)
        printed[i] = strtod(rest + strcspn(rest, "0123456789"), &rest);
    assert_names(text, time_phrase(figure("predicted_replay")), time_phrase(figure("predicted_replay_low")),
                 time_phrase(figure("predicted_replay_high")));
    double likely = printed[0] / printed[1];
    assert_near(likely / exp(hypot(log(printed[4]), log(printed[5]))), figure("predicted_speedup_low"), 0.01);
    assert_near(likely * exp(hypot(log(printed[7]), log(printed[8]))), figure("predicted_speedup_high"), 0.01);
    assert_near(likely / printed[3], figure("predicted_speedup_low"), 0.01);
    assert_near(likely * printed[6], figure("predicted_speedup_high"), 0.01);
}

TEST(a_frameworks_way_to_its_first_launch_is_captured_and_longer_work_stays) {
    profile("", "20( host:150000 50( host:15000 a=1000 ) wait )");
    assert_near(figure("predicted_replay"), figure("predicted_graph"), 0);
    profile("", "20( host:400000 50( host:15000 a=1000 ) wait )");
    assert_true(figure("predicted_replay") > figure("predicted_graph") + 400000);
    profile("", "20( host:150000 50( a=1000 ) wait )");
    assert_true(figure("predicted_replay") >= figure("predicted_graph") + 150000);
}

TEST(a_supplied_time_is_exact_unless_it_cannot_be_the_steps) {
    const char *text = profile("--untraced-step '0.068 ms'", "20( " STEP " )");
    assert_figure("step_untraced", 68000);
    assert_worded("an untraced time that is supplied", assert_line(text, "tracer", "68.0 us"));
    assert_near(figure("predicted_speedup"), 68000 / figure("predicted_graph"), 1e-9);
    text = profile("--untraced-step 68ms", "20( " STEP " )");
    profile_note(text, "68.0 ms", "--step");
    assert_true(isnan(figure("step_untraced")));
}

TEST(a_trace_of_every_call_keeps_its_wide_range) {
    expect(0, "$LT profile -o $T/p.h5 --from tests/data/traces/training.h5");
    Estimate untraced = estimate("predicted_untraced"), speedup = estimate("predicted_speedup");
    assert_between(5.8e6, untraced.low, untraced.high);
    assert_between(5.8 / 1.33, speedup.low, speedup.high);
    assert_between(5.8 / 0.42, speedup.low, speedup.high);
    assert_near(speedup.low, untraced.low / figure("predicted_replay_high"), 1e-9);
}

TEST(a_rerun_times_any_loop_that_waits_and_none_is_promised_otherwise) {
    assert_line(profile("", "20( 8( gemm=3000 relu=1000 ) wait after=1000 )"), "--untraced-step", "--rerun");
    profile("--rerun", "100( upload a b c every:10( read wait ) )");
    assert_near(figure("step"), 22000, 0);
    assert_near(figure("step_untraced"), figure("mean_step") - 3 * 2000, 250); /* three launches are traced */
    profile("--rerun --step s", "20( push:s 8( gemm=3000 relu=1000 ) pop wait )");
    assert_between(figure("step_untraced"), 65000, 68000);
    const char *text = profile("--rerun", "100( a=1000 )");
    assert_true(figure("can_rerun") == 0 && isnan(figure("step_untraced")));
    assert_worded("a loop that no rerun can time", profile_note(text, "--untraced-step"));
    assert_lacks(text, "--rerun");
}

TEST(the_steps_before_a_delay_give_the_untraced_time) {
    const char *text = profile("--delay 9", "20( " STEP " ) 3( host:3000000000 ) older:9 saves:2 20( " STEP " )");
    assert_figure("step_untraced", 68000);
    assert_string_equal(source_of_untraced_time(), "same run");
    assert_worded("an untraced time from the same run", assert_line(text, "tracer", "68.0 us"));
    assert_near(figure("step"), 100000, 0);
}

TEST(so_do_those_before_an_awaited_start_unless_they_are_another_loops) {
    profile("--await-start", "20( " STEP " ) start 10( " STEP " ) stop");
    assert_near(figure("step_untraced"), 68000, 0);
    assert_int_equal(load("p.h5")->launches.count, 160);
    expect(0, "mv $T/p.h5 $T/first.h5; $LT profile --from $T/first.h5 -o $T/p.h5");
    assert_figure("step_untraced", 68000);
    assert_string_equal(source_of_untraced_time(), "same run");
    profile("--await-start --step s", "20( push:s " STEP " pop host:9000 ) start 10( push:s " STEP " pop ) stop");
    assert_near(figure("step_untraced"), 68000, 0);
    profile("--await-start --untraced-step 70us", "20( " STEP " ) start 10( " STEP " )");
    assert_figure("step_untraced", 70000);
    assert_string_equal(source_of_untraced_time(), "supplied");
    profile("--await-start", "99( upload wait ) start 10( " STEP " )");
    assert_true(isnan(figure("step_untraced")));
    assert_contains(profile("--await-start", "20( " STEP " )"), "cudaProfilerStart");
}

TEST(the_launches_between_two_stretches_take_no_room_and_the_second_is_whole) {
    profile("--spool-limit 1", "start 10( graph:5 " STEP " ) stop 2000( " STEP " ) start 10( graph:5 " STEP " )");
    const SummaryRow *summary = load("p.h5")->summary.items;
    assert_int_equal(summary->found, 420);
    assert_int_equal(summary->planned, 420);
    assert_int_not_equal(verdict(), NO_VERDICT);
    assert_true(isnan(figure("step_untraced")));
}

TEST(the_work_of_other_threads_stays_in_the_graphs_step) {
    profile("", "100( 8( gemm=3000 1?( thread:2 other?=20000 thread:1 ) relu=1000 ) wait )");
    assert_figure("launches", 16);
    assert_true(figure("predicted_replay") > figure("mean_step_busy"));
}

TEST(host_code_may_overlap_a_graph_that_nothing_waits_for) {
    profile("", "40( host:2000000 upload wait 200( gemm=3000 ) )");
    assert_true(figure("predicted_replay_low") < 2100000);
    profile("", "40( host:2000000 upload 200( gemm=3000 ) wait )");
    assert_true(figure("predicted_replay_low") > 2500000);
}
