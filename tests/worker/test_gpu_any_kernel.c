/* Kernels of any signature and shape, random inputs and the check against the baseline, on a real GPU. */
#include "support/on_gpu.h"
#include "support/words.h"

#include "analysis/timing.h"

#define WORKER "$BUILD/any-kernel-worker"

static void assert_ok_unless_lacking(const CaseRow *row) {
    if (!case_ok(row) && !strstr(row->reason, "needs compute capability") &&
        !strstr(row->reason, "needs a build for") && !strstr(row->reason, "does not fit"))
        fail_msg("%s: %s", row->key, row->reason);
}

TEST(every_shape_is_right_and_every_launch_is_seen_by_the_observers_that_can) {
    skip_without_gpu();
    const char *text =
        expect(0, "$BUILD/launchtax run --worker " WORKER " shapes --processes 1 --case-ms 1 --patience 0 "
                  "-o $T/shapes.h5");
    assert_line(text, "CUPTI", "shapes/mixed");
    const Results *results = load("shapes.h5");
    assert_true(case_ok(&results->cases.items[case_row(results, "shapes/random/graph/")]));
    for (long i = 0; i < (long)results->cases.count; i++) {
        const CaseRow *row = &results->cases.items[i];
        assert_ok_unless_lacking(row);
        if (!case_ok(row))
            continue;
        const SummaryRow *stamped = observed_summary(results, i, "stamps"), *traced = traced_summary(results, i);
        assert_true(traced && traced->found == traced->planned);
        if (text_equal(row->variant, "mixed") || text_equal(row->variant, "random"))
            assert_null(stamped);
        else
            assert_true(stamped && stamped->found == stamped->planned && stamped->unfinished == 0);
    }
}

TEST(wrong_results_and_wrong_arguments_are_named) {
    skip_without_gpu();
    AUTO_FREE char *events = text_copy(expect(1, WORKER " measure faulty/{right,off,short,size,version-1}/stream"));
    assert_int_equal(count_of(events, "\"event\":\"result\""), 1);
    assert_line(events, "'off'", "'right'", "0", "3072", "3072");
    assert_line(events, "1024", "3072", "1", "2048", "unwritten");
    if (strstr(expect(0, WORKER " inspect"), "driver before"))
        return;
    assert_line(events, "stamped(lt_stamp*, int const*, int*, int, int)", "5", "2");
    if (!strstr(expect(0, WORKER " inspect"), "\"driver_cuda\":\"12.3\""))
        assert_line(events, "4 bytes", "8");
}

TEST(compute_sanitizer_is_clean_on_them_and_on_their_stamps) {
    skip_without_gpu();
    skip_without_program("compute-sanitizer");
    assert_contains(expect(0, "compute-sanitizer --error-exitcode 9 " WORKER " measure --observer stamps "
                              "shapes/{stamped,cluster,cooperative}/stream"),
                    "\"event\":\"result\"");
}
