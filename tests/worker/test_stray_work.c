/* A call that queues work in a stream of its own. On the stand-in, a kernel's 1 us passes only while it is waited for.
 */
#include "support/support.h"

#include "analysis/timing.h"
#include "stand_in/stand_in.h"

#define RUN "$LT run --worker $WORKER --case-ms 1 --processes 1 --patience 0 -o $T/run.h5 "

static double round_ns(const Results *results, const char *strategy, int strays) {
    AUTO_FREE char *key = text_format("stray/call/%s/lanes=2,strays=%d", strategy, strays);
    return round_time(results, case_row(results, key)).centre;
}

TEST(every_strategy_that_launches_waits_for_it) {
    static const char *const strategies[] = {"sync", "stream", "streams", "threads"};
    skip_without_stand_in();
    expect(0, RUN "--no-trace stray/call/{sync,stream,streams,threads}/lanes=2,strays={0,50}");
    const Results *results = load("run.h5");
    for (size_t i = 0; i < COUNT_OF(strategies); i++)
        assert_near(round_ns(results, strategies[i], 50) - round_ns(results, strategies[i], 0),
                    2 * 50 * (STAND_IN_LAUNCH_NS + STAND_IN_RUN_NS), 0.5);
}

TEST(a_graph_that_leaves_it_out_fails_though_its_result_is_right) {
    skip_without_stand_in();
    expect(3, RUN "stray/call/{stream,graph}/lanes=1,strays={0,1}");
    const Results *results = load("run.h5");
    assert_int_equal(results->cases.count, 4);
    FOR_EACH (row, results->cases)
        assert_int_equal(case_ok(row), !text_equal(row->key, "stray/call/graph/lanes=1,strays=1"));
}
