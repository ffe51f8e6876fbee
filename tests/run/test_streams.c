/* Which cases are measured before their process has used several streams, and the strategy `threads`. */
#include "support/words.h"

#include "analysis/timing.h"

#define RUN "$LT run --worker $WORKER --case-ms 1 --patience 0 -o $T/run.h5 "
#define PRICED "STAND_IN_STREAMS_PRICE_NS=500 " RUN "--processes 1 --no-trace "

static bool had_one_stream(const Results *results, const char *key) {
    return results->cases.items[case_row(results, key)].traits & TRAIT_ONE_STREAM_SO_FAR;
}

static double node_ns(const Results *results, const char *key) {
    return item_time(results, case_row(results, key)).centre;
}

TEST(a_graph_of_one_lane_does_not_pay_for_the_streams_of_cases_listed_before_it) {
    skip_without_stand_in();
    expect(0, PRICED "'toy/split/*/size=20,*' toy/split/graph/size=1000,lanes=2 later/split/graph/size=1000,lanes=1 "
                     "later/split/sync/size=1000,lanes=1");
    const Results *results = load("run.h5");
    assert_int_equal(results->processes.count, 1);
    assert_true(had_one_stream(results, "later/split/graph/"));
    assert_near(node_ns(results, "later/split/graph/"), 1000, 20);
    assert_false(had_one_stream(results, "toy/split/stream/size=20,lanes=2"));
    assert_near(node_ns(results, "toy/split/graph/size=1000"), 1500, 20);
    assert_string_equal(facts_get(&results->machine, "method"), "one-stream-first");
}

TEST(lanes_and_streams_that_show_only_when_a_case_is_built_are_put_off_too) {
    skip_without_stand_in();
    expect(0, PRICED "odd/two-lanes/graph/size=1 odd/borrower/direct/size=1 odd/borrower/direct/size=2 "
                     "odd/probe/direct/size=3 odd/copying/graph/size=4");
    const Results *results = load("run.h5");
    assert_int_equal(results->summary.count, 5);
    assert_int_equal(results->notes.count, 0);
    assert_false(had_one_stream(results, "odd/two-lanes/"));
    assert_true(had_one_stream(results, "odd/borrower/direct/size=1"));
    assert_false(had_one_stream(results, "odd/borrower/direct/size=2"));
    assert_false(had_one_stream(results, "odd/probe/"));
    assert_true(had_one_stream(results, "odd/copying/"));
}

TEST(after_a_case_that_slows_graphs_unseen_the_rest_get_a_new_process) {
    skip_without_stand_in();
    const char *text = expect(0, PRICED "odd/secretive/graph/size=1 odd/copying/graph/size=2");
    const Results *results = load("run.h5");
    assert_worded("graphs that slow down unseen", assert_noted(results, text, "odd"));
    assert_int_equal(results->processes.count, 2);
    assert_false(had_one_stream(results, "odd/secretive/"));
    assert_true(had_one_stream(results, "odd/copying/"));
    FOR_EACH (row, results->cases)
        assert_true(case_ok(row));
}

TEST(both_observers_give_each_lane_of_threads_its_own_thread_and_steps) {
    enum { SIZE = 20, LANES = 3 };
    skip_without_stand_in();
    expect(0, RUN "--processes 1 toy/split/threads/size=20,lanes=3");
    const Results *results = load("run.h5");
    assert_int_equal(results->summary.count, 3);
    FOR_EACH (row, results->summary) {
        int64_t threads[LANES] = {0}, found = 0;
        FOR_EACH (launch, results->launches) {
            if (launch->process != row->process)
                continue;
            assert_int_equal(launch->step, found++ % ((long)SIZE * LANES));
            assert_int_equal(launch->lane, launch->step / SIZE);
            assert_true(!threads[launch->lane] || threads[launch->lane] == launch->thread);
            threads[launch->lane] = launch->thread;
        }
        if (process_traced(results, row->process)) {
            assert_true(found > 0 && found == row->planned);
            assert_true(threads[0] != threads[1] && threads[1] != threads[2] && threads[0] != threads[2]);
        }
    }
}

TEST(a_case_that_runs_once_in_a_process_gets_ten_of_them_unless_the_number_is_given) {
    skip_without_stand_in();
    expect(0, RUN "--no-trace odd/once/direct/size=1 odd/probe/direct/size=1");
    const Results *results = load("run.h5");
    assert_int_equal(untraced_processes(results, case_row(results, "odd/once/")), 10);
    assert_int_equal(untraced_processes(results, case_row(results, "odd/probe/")), 12);
    FOR_EACH (row, results->cases)
        assert_string_equal(row->reason, "");
    expect(0, "rm $T/run.h5; " RUN "--no-trace --processes 12 odd/once/direct/size=1");
    assert_int_equal(untraced_processes(load("run.h5"), 0), 12);
}
