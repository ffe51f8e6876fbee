/* How a step's time is split: CUDA's own by call, and the program's by phase and by line. */
#include "support/findings.h"

#include "profile/places/time_parts.h"

#define RECORDED "rm -f $T/p.h5; $LT profile -o $T/p.h5 --from tests/data/traces/"

/* The time of the parts with this activity, at a place that starts so. */
static double part_ns(Activity activity, const char *where) {
    AUTO_FREE TimeParts parts = time_parts(load("p.h5"), 0);
    double ns = 0, all_ns = 0;
    FOR_EACH (part, parts) {
        ns += part->activity == activity && text_starts(part->where, where) ? part->ns : 0;
        all_ns += part->ns;
        assert_true(part == parts.items || part->ns <= part[-1].ns);
    }
    double step_ns = mean_value(load("p.h5"), 0, "step");
    assert_near(all_ns, step_ns, step_ns / 1000);
    return ns;
}

TEST(a_trainers_one_line_is_split_into_its_phases) {
    expect(0, RECORDED "lightning.h5");
    assert_between(part_ns(ACTIVITY_FORWARD, "lit.py:15"), 2e6, 4e6);
    assert_between(part_ns(ACTIVITY_BACKWARD, "lit.py:30"), 2e6, 4.5e6);
    assert_between(part_ns(ACTIVITY_OPTIMISER, "lit.py:30"), 2e6, 3.5e6);
    assert_between(part_ns(ACTIVITY_LOGGING, ""), 0.9e6, 2.5e6);
    assert_between(part_ns(ACTIVITY_INPUT, "lit.py:30"), 0.5e6, 1.5e6);
}

TEST(a_graph_that_is_built_in_every_step_is_cudas_time) {
    expect(0, RECORDED "reinstantiate.h5");
    assert_between(part_ns(ACTIVITY_BUILDING, "cudaGraphInstantiate"), 450000, 650000);
    assert_between(part_ns(ACTIVITY_BUILDING, "cudaLaunchKernel"), 200000, 350000);
}

TEST(allocations_are_named_by_their_calls) {
    profile("", "50( call:cudaMallocAsync:400000 10( tiny ) wait call:cudaMalloc:70000 10( tiny ) wait )");
    assert_near(part_ns(ACTIVITY_ALLOCATING, "cudaMallocAsync"), 400000, 0);
    assert_near(part_ns(ACTIVITY_ALLOCATING, ""), 470000, 0);
}

TEST(a_pool_that_gives_its_memory_back_at_each_wait_is_named) {
    profile("", "50( call:cudaMallocAsync:400000 20( tiny ) hold:550000 wait )");
    assert_between(part_ns(ACTIVITY_ALLOCATING, ""), 950000, 960000);
    assert_true(comes_first(TOPIC_POOL) && !action(TOPIC_WAITS));
    assert_true(figure("predicted_replay") < 100000);
    profile("", "50( call:cudaMallocAsync 20( tiny ) hold:550000 wait )");
    assert_true(figure("step_unexplained") > 550000 && !action(TOPIC_POOL));
}

TEST(host_time_that_the_typical_step_lacks_has_no_line) {
    profile("", "401( host:20000 every:10( host:1000000 ) " STEP " )");
    assert_near(part_ns(ACTIVITY_SLOW_STEPS, ""), 100000, 3000);
    assert_near(part_ns(ACTIVITY_UNKNOWN, ""), 120000, 0);
}
