/* Where in the program a profile puts launches, waits, idle time and long pauses. */
#include "profile/places/range_order.h"
#include "support/findings.h"
#include "support/importing.h"

/* For a step of $T/p.h5. */
typedef struct {
    int depth;
    double launches, gpu_ns, idle_ns, waits;
} Mean;

static Mean mean_in(const char *name) {
    const Results *results = load("p.h5");
    double steps = fmax(results->summary.items[0].rounds, 1);
    FOR_EACH (row, results->places)
        if (text_equal(row->name, name))
            return (Mean){row->depth, (double)row->launches / steps, (double)row->gpu_ns / steps,
                          (double)row->idle_ns / steps, (double)row->waits / steps};
    return (Mean){ABSENT};
}

static void assert_place(const char *name, Mean wanted) {
    Mean mean = mean_in(name);
    assert_int_equal(mean.depth, wanted.depth);
    assert_near(mean.launches, wanted.launches, 0);
    assert_near(mean.gpu_ns, wanted.gpu_ns, 0);
    assert_near(mean.idle_ns, wanted.idle_ns, 0);
    assert_near(mean.waits, wanted.waits, 0);
}

/* A launch call takes 6 us, and its kernel starts 1 us later. */
TEST(ranges_form_a_tree_in_which_idle_time_goes_to_where_the_host_was) {
    const char *text =
        profile("--step step", "push:setup a=1000 wait pop 10( push:step push:load host:50000 pop "
                               "push:model 4( push:layer gemm=3000 relu=1000 pop ) pop push:loss wait pop pop )");
    assert_place("load", (Mean){2, .idle_ns = 50000});
    assert_place("layer", (Mean){3, 8, 16000, 7000 + 4 * 3000 + 3 * 5000});
    assert_place("model", (Mean){2, 8, 16000, 34000});
    assert_place("loss", (Mean){2, .idle_ns = 2000, .waits = 1});
    assert_place("step", (Mean){1, 8, 16000, 86000, 1});
    assert_place("", (Mean){0, 8, figure("step_busy"), figure("step") - figure("step_busy"), 1});
    assert_int_equal(mean_in("setup").depth, ABSENT);
    assert_line(text, "8", "16.0 us", "34.0 us", "layer");
    assert_int_equal(load("p.h5")->pauses.count, 0);
}

TEST(a_kernel_belongs_to_its_call_though_the_host_is_far_ahead) {
    profile("", "20( push:a slow=900000 pop push:b 3( fast=20000 ) pop )");
    assert_place("a", (Mean){1, 1, 900000});
    assert_place("b", (Mean){1, 3, 60000});
}

TEST(numbered_ranges_are_one_place_unless_the_number_is_part_of_a_word) {
    profile("",
            "20( push:layers.0.mlp a=1000 pop push:layers.11.mlp a=1000 pop push:fc1 b=1000 pop push:fc2 b=1000 pop "
            "push:head.7 c=1000 pop wait )");
    assert_near(mean_in("layers.*.mlp").launches, 2, 0);
    assert_near(mean_in("fc2").launches, 1, 0);
    assert_near(mean_in("head.7").launches, 1, 0);
}

TEST(a_thread_without_ranges_works_for_the_only_one_that_has_some) {
    profile("", "20( thread:1 push:backward thread:2 a=1000 b=1000 thread:1 pop wait )");
    assert_near(mean_in("backward").launches, 2, 0);
    profile("", "20( thread:1 push:one thread:2 push:two b=1000 thread:3 a=1000 thread:2 pop thread:1 pop wait )");
    assert_int_equal(mean_in("two").depth, 1);
    assert_near(mean_in("two").launches, 1, 0);
    assert_true(mean_in("one").launches <= 0);
}

TEST(without_a_step_the_tree_is_of_the_whole_trace) {
    profile("", "push:a upload x=1000 pop push:b y=2000 wait pop");
    assert_true(isnan(figure("step")));
    assert_near(mean_in("").launches, 3, 0);
    assert_near(mean_in("").idle_ns, figure("trace_launching") + figure("trace_waiting") + figure("trace_host"), 0);
}

TEST(the_operators_of_a_real_trace_hold_its_launches_and_both_waits) {
    assert_contains(expect(0, IMPORT FOREIGN "llama-8-tokens.pt.trace.json.gz"), "aten::is_nonzero");
    assert_near(mean_in("aten::is_nonzero").waits, 2, 0);
    assert_near(mean_in("aten::linear").launches, 8 * 7 + 1, 0);
    assert_int_equal(mean_in("aten::mm").depth, ABSENT);
    const Results *results = load("p.h5");
    int64_t launches = 0, steps_ns = 0;
    FOR_EACH (row, results->places)
        launches += text_equal(row->kind, "op") ? row->launches : 0;
    FOR_EACH (round, results->rounds)
        steps_ns += round->total_ns;
    assert_int_equal(launches, results->places.items[0].launches);
    assert_int_equal(results->places.items[0].gpu_ns + results->places.items[0].idle_ns, steps_ns);
}

TEST(long_pauses_are_grouped_by_what_ran_on_either_side) {
    const char *text =
        profile("", "first=1000 wait host:90000000 second=1000 wait 30( a=1000 b=1000 push:attention push:plan "
                    "host:20000000 pop host:500000 pop sdpa=1000 c=1000 host:900000 d=1000 wait )");
    const Results *results = load("p.h5");
    const PauseRow *pause = results->pauses.items;
    assert_int_equal(results->pauses.count, 3);
    assert_int_equal(pause->count, 29);
    assert_int_equal(pause->total_ns, 29 * 20505000);
    assert_string_equal(results->names.items[pause->before], "b");
    assert_string_equal(results->names.items[pause->after], "sdpa");
    assert_string_equal(pause->range, "attention > plan");
    assert_true(pause->in_steps && !pause[1].in_steps && !pause->queued);
    assert_string_equal(results->names.items[pause[1].after], "second");
    assert_line(text, "29", "20.5 ms", "595 ms", " b");
}

TEST(a_pause_goes_on_from_one_step_to_the_next_but_not_through_what_was_not_traced) {
    profile("--step s", "10( push:s host:600000 a=1000 wait host:600000 pop host:600000 )");
    assert_int_equal(load("p.h5")->pauses.items[0].count, 9);
    assert_int_equal(load("p.h5")->pauses.items[0].longest_ns, 1809000);
    profile("", "start 9( " STEP " ) stop host:5000000 start 9( " STEP " )");
    assert_int_equal(load("p.h5")->pauses.count, 0);
}

TEST(work_that_waits_for_something_unseen_withholds_the_verdict) {
    /* The second kernel of each step starts 5 ms late, and the next step after it. */
    const char *text =
        expect(0, "sed -E '/\"ts\": 74241219302|\"ts\": 74241219303/s/7424121930/7424121940/; "
                  "/triton_relu|DtoH/s/74241219(3|4)0/74241219\\15/; "
                  "/ProfilerStep/s/\"dur\": 200/\"dur\": 10000/' " FOREIGN "new.json >$T/in; " IMPORT "$T/in");
    assert_int_equal(verdict(), NO_VERDICT);
    assert_true(figure("step_unexplained") > 4e6);
    assert_names(text, "unexplained", "held up");
    assert_true(isnan(figure("predicted_speedup_high")));
    assert_true(load("p.h5")->pauses.items[0].queued);
}

TEST(more_ranges_than_fit_in_memory_come_back_in_order_twice) {
    enum { COUNT = 600000 };
    AUTO(range_order_free) RangeOrder order = {0};
    for (int64_t i = 0; i < COUNT; i++) {
        int64_t rank = i * 7919 % COUNT;
        range_order_add(&order, (Range){rank / 2, COUNT - rank % 2, .name = (int32_t)rank});
    }
    for (int pass = 0; pass < 2; pass++) {
        range_order_rewind(&order);
        int32_t rank = 0;
        for (; range_order_peek(&order); range_order_pop(&order))
            assert_int_equal(range_order_peek(&order)->name, rank++);
        assert_int_equal(rank, COUNT);
    }
}

TEST(perfetto_gets_each_range_on_a_track_where_it_nests) {
    expect(0, "sed '/aten::item/s/\"dur\": 40/\"dur\": 140/' " FOREIGN "new.json >$T/in; " IMPORT "$T/in");
    const char *text = expect(0, "$LT export $T/p.h5 --format perfetto");
    assert_int_equal(count_of(text, "\"cat\":\"range\""), 4);
    assert_int_equal(count_of(text, "\"cat\":\"operator\""), 4);
    assert_int_equal(count_of(text, "thread 42"), 2);
    assert_int_equal(count_of(text, "\"name\":\"aten::item\",\"cat\":\"operator\",\"pid\":1,\"tid\":8388609"), 2);
    assert_contains(
        text, "\"name\":\"forward\",\"cat\":\"range\",\"pid\":1,\"tid\":8388608,\"ts\":999995.000,\"dur\":90.000}");
}
