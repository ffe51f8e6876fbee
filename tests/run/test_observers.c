/* Stamps, loops and probes, end to end on the stand-in. */
#include "support/words.h"

#include "analysis/timing.h"

#define RUN "$LT run --worker $WORKER --case-ms 1 --processes 2 "
enum { STAMPS_PROCESS = 2 };

static double stamps_sample(const Results *results, const char *metric) {
    FOR_EACH (sample, results->samples)
        if (sample->process == STAMPS_PROCESS && text_equal(sample->metric, metric))
            return sample->value;
    return NAN;
}

/* The stand-in's GPU clock is decades ahead and 1% fast. It runs a kernel for 1 us, once the host waits. */
TEST(stamps_land_on_the_host_clock_from_the_first_block_to_the_last) {
    skip_without_stand_in();
    assert_line(expect(0, RUN "-o $T/sync.h5 toy/split/sync/size=5"), "stamps", "100", "100");
    const Results *results = load("sync.h5");
    FOR_EACH (launch, results->launches) {
        if (launch->process != STAMPS_PROCESS)
            continue;
        assert_int_equal(launch->api_end_ns - launch->api_start_ns, 4000);
        assert_near((double)(launch->start_ns - launch->api_end_ns), 0, 2);
        assert_near((double)(launch->end_ns - launch->start_ns), 1000, 2);
        assert_string_equal(results->names.items[launch->name], "fold<\"a\", 'b'>");
    }
    const SummaryRow *stamped = observed_summary(results, 0, "stamps");
    assert_near(stamped->slowdown, 1, 1e-9);
    assert_near((double)stamped->gap_ns, 4 * 9000, 8);
    assert_near(stamps_sample(results, "clock_error"), 900, 0);
    assert_near(stamps_sample(results, "paired_slowdown"), 1, 1e-9);
}

TEST(a_copy_has_no_stamps_and_is_never_counted_as_a_gap) {
    skip_without_stand_in();
    expect(0, RUN "-o $T/copy.h5 odd/copying/{stream,graph}/size=10");
    const Results *results = load("copy.h5");
    assert_int_equal(results->notes.count, 0);
    for (long i = 0; i < 2; i++) {
        const SummaryRow *stamped = observed_summary(results, i, "stamps");
        assert_true(stamped->unfinished == 0 && stamped->gap_ns == 0 && stamped->call_ns == (i ? 4000 : 12000));
        assert_near((double)stamped->kernel_ns, 2000, 4);
    }
}

TEST(a_kernel_without_stamps_is_left_to_cupti) {
    skip_without_stand_in();
    expect(0, RUN "-o $T/plain.h5 odd/unstamped/stream/size=10");
    const Results *results = load("plain.h5");
    assert_true(!observed_summary(results, 0, "stamps") && traced_summary(results, 0) && results->notes.count == 1);
    assert_names(results->notes.items[0], "CUPTI", "odd/unstamped", "unstamped");
    assert_worded("a kernel without stamps", results->notes.items[0]);
}

TEST(a_clock_that_cannot_be_aligned_costs_only_the_stamps) {
    skip_without_stand_in();
    const char *text = expect(3, "STAND_IN_TRACE=unaligned " RUN "-o $T/adrift.h5 toy/split/stream/size=5");
    const Results *results = load("adrift.h5");
    assert_worded("clocks that cannot be aligned", assert_noted(results, text, "toy/split/stream/", "stamps"));
    assert_true(case_ok(results->cases.items) && traced_summary(results, 0));
}

TEST(every_pass_of_a_loop_is_run_and_recorded_under_every_strategy) {
    skip_without_stand_in();
    expect(0, RUN "-o $T/loop.h5 odd/loop/{sync,stream,graph,pdl,graph-pdl}/size=7");
    const Results *results = load("loop.h5");
    assert_int_equal(results->notes.count, 0);
    assert_int_equal(results->launches.count, 5 * 2 * 20 * (1 + 7 * 3));
    FOR_EACH (launch, results->launches) {
        size_t position = (size_t)(launch - results->launches.items) % (1 + 7 * 3);
        assert_int_equal(launch->step, position ? 1 + (position - 1) % 3 : 0);
        bool in_graph = strstr(results->cases.items[launch->case_row].strategy, "graph");
        const char *name = (const char *[]){"start", "fold", "count", "loop test"}[launch->step];
        if (launch->step == 3 && !in_graph) {
            assert_string_equal(launch->kind, "copy");
            continue;
        }
        assert_string_equal(results->names.items[launch->name], name);
        assert_true(launch->end_ns > launch->start_ns && (!position || launch->start_ns >= launch[-1].end_ns));
    }
    /* The host waits once a pass, and for a graph once in all. */
    assert_near(round_time(results, case_row(results, "odd/loop/stream")).centre, 22 * 5000 + 7 * 5000, 0.01);
    assert_near(round_time(results, case_row(results, "odd/loop/graph/")).centre, 4000 + 22 * 1000 + 5000, 0.01);
}

TEST(a_loop_that_never_ends_or_varies_is_a_wrong_result) {
    skip_without_stand_in();
    static const Mistake loops[] = {{"odd/loop/graph/size=101", {"100"}},
                                    {"odd/loop/stream/slip=1"},
                                    {"odd/loop/stream/slip=-1"},
                                    {"odd/loop/graph/slip=1"},
                                    {"odd/loop/graph/slip=-1"}};
    for (const Mistake *loop = loops; loop < loops + COUNT_OF(loops); loop++) {
        const char *text = expect(1, "rm -f $T/loop.h5; " RUN "-o $T/loop.h5 %s", loop->input);
        const CaseRow *row = load("loop.h5")->cases.items;
        assert_true(row->wrong);
        assert_told(loop, row->reason);
        assert_contains(text, row->reason);
    }
}

TEST(a_probe_stores_its_rounds_and_the_median_of_its_samples) {
    skip_without_stand_in();
    expect(0, RUN "-o $T/probe.h5 odd/probe/direct/size=10");
    const Results *results = load("probe.h5");
    /* Call 1 is checked, some settle the clock, and then every other one is timed. */
    assert_int_equal(results->summary.items[0].rounds, 2 * 3);
    assert_near(sample_median(results, 0, "calls") * 1000, round_time(results, 0).centre, 0.01);
    assert_int_equal(results->rounds.items[3].total_ns - results->rounds.items[0].total_ns, 2000);
    assert_int_equal(results->processes.count, 2);
    assert_names(expect(2, RUN "odd/probe/stream/size=10"), "direct");
}

TEST(a_probe_that_runs_once_keeps_its_first_call) {
    skip_without_stand_in();
    expect(0, RUN "-o $T/once.h5 odd/once/direct/size=10");
    assert_near(round_time(load("once.h5"), 0).centre, 1000, 0.01);
    assert_near(sample_median(load("once.h5"), 0, "calls"), 1, 0);
}
