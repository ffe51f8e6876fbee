/* Stamps and CUPTI fill the same tables, and nothing that reads those may pool them. */
#include "support/words.h"

#define RUN "$LT run -q --worker $WORKER --case-ms 1 --processes 6 toy/split/graph/size=10,lanes=1 "

/* Makes each of the ten items 400 ns slower, and has each observer blame another part. */
static void save_slower(const char *name, bool with_stamps) {
    Results results;
    assert_true(results_load(scratch_path("base.h5"), &results, &(Error){0}));
    FOR_EACH (row, results.summary) {
        const char *observer = results.processes.items[row->process].observer;
        row->low_ns += 4000;
        if (text_equal(observer, "stamps"))
            row->kernel_ns = with_stamps ? row->kernel_ns + 4000 : ABSENT;
        else if (text_equal(observer, "cupti"))
            row->gap_ns += 3000;
    }
    save(&results, name);
    results_free(&results);
}

TEST(compare_and_the_gate_hold_an_observer_against_itself) {
    skip_without_stand_in();
    expect(0, RUN "-o $T/base.h5");
    save_slower("both.h5", true);
    save_slower("cupti.h5", false);
    assert_line(expect(1, "$LT compare $T/base.h5 $T/both.h5"), "kernel +400 ns", "+400 ns");
    assert_line(expect(1, "$LT compare $T/base.h5 $T/cupti.h5"), "gap +300 ns", "+400 ns");
    const char *gate = "$LT gate -q --pairs 6 --base 'cp $T/base.h5 {}' --new";
    assert_line(expect(1, "%s 'cp $T/both.h5 {}'", gate), "kernel +400 ns", "+400 ns");
    assert_line(expect(1, "%s 'cp $T/cupti.h5 {}'", gate), "gap +300 ns", "+400 ns");
}

TEST(exports_name_the_observer_of_each_row_and_track) {
    skip_without_stand_in();
    const char *text = expect(0, RUN "-o $T/run.h5 >/dev/null; $LT export $T/run.h5 --format csv --table launches");
    size_t stamps = count_of(text, ",6,stamps,"), cupti = count_of(text, ",7,cupti,");
    assert_true(stamps > 0 && cupti > 0 && stamps + cupti + 1 == count_of(text, "\n"));
    assert_int_equal(
        count_of(expect(0, "$LT export $T/run.h5 --format json --table launches"), "\"observer\":\"stamps\""), stamps);
    assert_contains(expect(0, "$LT export $T/run.h5 --format csv"), ",tracer_slowdown,stamps_slowdown\n");
    text = expect(0, "$LT export $T/run.h5 --format perfetto");
    assert_contains(text, "\"pid\":7,\"args\":{\"name\":\"toy/split/graph/size=10,lanes=1 (stamps");
    assert_contains(text, "\"pid\":8,\"args\":{\"name\":\"toy/split/graph/size=10,lanes=1 (cupti");
    assert_int_equal(count_of(text, "\"cat\":\"kernel\",\"pid\":7,"), stamps);
    assert_int_equal(count_of(text, "\"cat\":\"kernel\",\"pid\":8,"), cupti);
    assert_int_equal(count_of(expect(0, "$LT export $T/run.h5 --format gbench"), "\"real_time\""), 6);
}
