/* The real frameworks on a real GPU. */
#include "support/on_gpu.h"

#include "analysis/lookup.h"

TEST(pytorch_passes_its_checks_and_every_launch_is_recorded) {
    skip_without_gpu();
    skip_without_python("torch");
    expect(0,
           "$BUILD/launchtax run --processes 1 --worker examples/workload/model.py -o $T/run.h5 'mlp/eager/*/batch=1'");
    const Results *results = load("run.h5");
    assert_int_equal(results->cases.count, 3);
    for (long i = 0; i < 3; i++) {
        assert_true(case_measured(results, i));
        assert_true(results->cases.items[i].launches >= 16 * results->cases.items[i].items);
        assert_int_equal(traced_summary(results, i)->found, traced_summary(results, i)->planned);
    }
}

TEST(a_scheduler_inside_a_graph_fails_its_check) {
    skip_without_gpu();
    skip_without_python("torch");
    expect(1, "$BUILD/launchtax run --processes 1 --no-trace --worker tests/python/scheduled_training.py -o $T/run.h5");
    const Results *results = load("run.h5");
    assert_int_equal(results->cases.count, 6);
    FOR_EACH (row, results->cases) {
        bool wrong = text_equal(row->key, "training/plain/graph/rate=scheduled");
        assert_int_equal(row->wrong, wrong);
        assert_int_equal(case_ok(row), !wrong);
    }
}
