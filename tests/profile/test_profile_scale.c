/* A program to itself, so that the peak memory of its children is that of this one profile. Run it to see that. */
#include "support/profiling.h"

#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>

enum { LAUNCHES = 10000000, MOST_MB_EACH = 150 };

static void count_launch(const void *row, void *count) {
    const LaunchRow *launch = row;
    *(long *)count += launch->api_start_ns >= 0 && launch->end_ns > launch->start_ns;
}

TEST(ten_million_launches_are_all_accounted_for_in_little_memory) {
    skip_without_collector();
    /* The command and the collector that users run. */
    expect(0, "$BUILD/launchtax profile -o $T/p.h5 --worker false "
              "--costs " COSTS " -- $BUILD/scripted-program '100000( 50( gemm=3000 relu=1000 ) wait )'");
    struct rusage usage;
    struct stat file;
    assert_true(getrusage(RUSAGE_CHILDREN, &usage) == 0 && stat(scratch_path("p.h5"), &file) == 0);
    printf("peak of the larger process: %ld MB; file: %ld MB\n", usage.ru_maxrss / 1000, file.st_size / 1000000);
    assert_true(usage.ru_maxrss / 1000 < MOST_MB_EACH);

    Results results;
    long whole = 0;
    assert_true(results_load(scratch_path("p.h5"), &results, &(Error){0}) &&
                results_scan(scratch_path("p.h5"), &results, TABLE_LAUNCHES, count_launch, &whole, &(Error){0}));
    const SummaryRow *summary = results.summary.items;
    assert_true(summary->found == LAUNCHES && summary->planned == LAUNCHES && summary->unfinished == 0);
    assert_int_equal(summary->rounds, 99999);
    assert_near(sample_value(&results, 0, "operations_in_steps"), LAUNCHES - 100, 0);
    results_free(&results);
    assert_int_equal(whole, LAUNCHES);
}
