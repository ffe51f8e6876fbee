/* What `make fuzz` has found, through the same readers. */
#include "fuzz/readers.h"
#include "support/generated_run.h"
#include "support/support.h"
#include "trace/spool_writer.h"

#include <unistd.h>

static const uint64_t NOW_NS = 1700000000000000000;

/* Two rounds of three launches, in which `spoil` may change each record. Says whether `run` accepts it. */
static bool read_spoilt_spool(void (*spoil)(SpoolRecord *record)) {
    SpoolWriter spool;
    assert_true(spool_open(&spool, scratch_path(""), 1));
    uint32_t call = spool_name(&spool, "cudaLaunchKernel"), kernel = spool_name(&spool, "kernel");
    for (uint32_t i = 0; i < 6; i++) {
        uint64_t ns = NOW_NS + 10000 * (uint64_t)i;
        SpoolRecord records[] = {{i % 3 ? 0 : SPOOL_RANGE_BEGIN, .id = i / 3, .start_ns = ns},
                                 {SPOOL_CALL, 0, call, i + 1, 1, 0, ns, ns + 4000},
                                 {SPOOL_KERNEL, 0, kernel, i + 1, 7, 0, ns + 5000, ns + 6000},
                                 {i % 3 < 2 ? 0 : SPOOL_RANGE_END, .id = i / 3, .start_ns = ns + 9000}};
        for (SpoolRecord *record = records; record < records + COUNT_OF(records); record++) {
            spoil(record);
            if (record->kind)
                spool_write(&spool, *record,
                            record != records ? NULL
                            : i               ? SPOOL_ROUND_PREFIX "0 1"
                                              : SPOOL_ROUND_PREFIX "0 0");
        }
    }
    spool_close(&spool, UINT64_MAX - 1);
    char *path = text_format(SPOOL_PATH_FORMAT, scratch_path(""), (int)getpid());
    bool accepted = read_as_spool(path, scratch_path(""));
    unlink(path);
    free(path);
    return accepted;
}

static void end_kernels_never(SpoolRecord *record) {
    record->end_ns = record->kind == SPOOL_KERNEL ? UINT64_MAX / 2 : record->end_ns;
}

static void end_calls_at_zero(SpoolRecord *record) {
    record->end_ns = record->kind == SPOOL_CALL ? 0 : record->end_ns;
}

static void name_nothing(SpoolRecord *record) {
    record->name += 2;
}

TEST(wild_times_and_counts_in_a_spool_never_reach_a_result_file) {
    assert_true(read_spoilt_spool(end_kernels_never));
    assert_true(read_spoilt_spool(end_calls_at_zero));
    assert_false(read_spoilt_spool(name_nothing));
}

TEST(a_count_that_would_overflow_is_refused) {
    expect(0, "cp tests/data/format-1/run.h5 $T");
    const Results *results = load("run.h5");
    LAST(results->summary)->found = INT64_MIN;
    save(results, "wild.h5");
    assert_contains(expect(2, "$LT report --no-charts $T/wild.h5"), "/summary");
}

TEST(a_real_spool_is_read_wherever_it_is_cut) {
    static const int sizes[] = {0, 47, 48, 49, 100, 4000, 40001, 400003};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        expect(0, "zcat tests/data/recorded/trace.spool.gz | head -c %d >$T/cut.spool", sizes[i]);
        assert_int_equal(read_as_spool(scratch_path("cut.spool"), scratch_path("")),
                         sizes[i] >= (int)sizeof(SpoolRecord));
    }
}

TEST(a_run_with_every_workload_passes_and_seeds_the_fuzzer) {
    Results results = generate_run(2, 1);
    save(&results, "generated.h5");
    results_free(&results);
    assert_true(read_as_results(scratch_path("generated.h5"), scratch_path("")));
    expect(0, "[ -z \"$FUZZ_SEEDS\" ] || cp $T/generated.h5 \"$FUZZ_SEEDS\"");
}

TEST(the_json_of_each_benchmark_program_passes) {
    AUTO_STRINGS Strings files = strings_split(expect(0, "ls tests/data/formats/*.json"), "\n");
    FOR_EACH (file, files)
        assert_true(read_as_json(*file, scratch_path("")));
}
