/* Mistakes in a user's worker that only a real GPU shows. */
#include "support/on_gpu.h"
#include "support/outside.h"

#include "analysis/timing.h"

#define RUN " && launchtax run --worker worker --processes 1 --case-ms 1 --patience 0 -o run.h5"

TEST(work_in_another_stream_is_timed_or_refused_on_a_gpu) {
    skip_without_gpu();
    install();
    expect(3, WITH_NVCC OUTSIDE "nvcc $arch $S/stray.cu -o worker " LINKED RUN);
    const Results *results = load("run.h5");
    assert_true(round_time(results, case_row(results, "stray/call/stream")).centre >= 1e6); /* what its kernel waits */
    assert_true(round_time(results, case_row(results, "stray/call/sync")).centre >= 1e6);
    assert_string_equal(results->cases.items[case_row(results, "stray/call/graph")].status, "failed");
}

TEST(a_worker_for_other_gpus_names_this_one_and_those_on_a_gpu) {
    skip_without_gpu();
    bool is_ampere = strstr(expect(0, "$BUILD/launchtax-worker inspect"), "\"compute_capability\":\"8.");
    int built = is_ampere ? 90 : 80;
    install();
    expect(
        3,
        WITH_NVCC OUTSIDE
        "nvcc -gencode=arch=compute_%d,code=sm_%d $S/stray.cu $OLDPWD/examples/workload/count.cu -o worker " LINKED RUN,
        built, built);
    const Results *results = load("run.h5");
    FOR_EACH (row, results->cases) {
        assert_contains(row->reason, facts_get(&results->machine, "gpu"));
        assert_contains(row->reason, is_ampere ? "built for 9.0" : "built for 8.0");
    }
}
