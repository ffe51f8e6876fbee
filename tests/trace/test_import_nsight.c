/* `profile --from` on the files of Nsight Systems. */
#include "support/importing.h"

#include <sqlite3.h>
#include <sys/resource.h>

/* Writes the small export to $T/in, and then changes it so. */
static void make_export(const char *change) {
    const char *sql = expect(0, "rm -f $T/in; cat " FOREIGN "nsight.sql");
    sqlite3 *database = NULL;
    assert_int_equal(sqlite3_open(scratch_path("in"), &database), SQLITE_OK);
    assert_int_equal(sqlite3_exec(database, "PRAGMA synchronous = OFF", NULL, NULL, NULL), SQLITE_OK);
    assert_int_equal(sqlite3_exec(database, sql, NULL, NULL, NULL), SQLITE_OK);
    assert_int_equal(sqlite3_exec(database, change, NULL, NULL, NULL), SQLITE_OK);
    sqlite3_close(database);
}

static const char *import_changed(const char *change) {
    make_export(change);
    expect(0, "[ -z \"$FUZZ_SEEDS\" ] || cp $T/in \"$FUZZ_SEEDS/$(cksum <$T/in)\"");
    return expect(0, IMPORT "$T/in --step step");
}

/* It comes first, so that the peak memory of this program's children is that of these imports. */
TEST(both_formats_of_a_long_trace_give_the_same_profile_in_little_memory) {
    expect(0, "for format in pytorch nsight; do $BUILD/generate-trace $format 1500 $T/$format && "
              "$BUILD/launchtax profile --from $T/$format --loop 1 -o $T/$format.h5 || exit; done; [ $(stat -c %%s "
              "$T/pytorch) "
              "-gt 160000000 ]");
    struct rusage usage;
    assert_true(getrusage(RUSAGE_CHILDREN, &usage) == 0 && usage.ru_maxrss / 1000 < 80);
    expect(0, "for table in launches calls ranges rounds samples; do "
              "cmp <($BUILD/launchtax export $T/pytorch.h5 --format csv --table $table) "
              "<($BUILD/launchtax export $T/nsight.h5 --format csv --table $table) || exit; done");
    const Results *results = load("nsight.h5");
    assert_int_equal(results->launches.count, 1500 * 98);
    assert_int_equal(results->ranges.count, 1500 * (98 + 12));
    assert_near(sample_value(results, 0, "step"), 98 * 20000, 0);
}

TEST(each_process_is_a_case_with_its_own_operations_and_ranges) {
    import_changed("");
    const Results *results = load("p.h5");
    assert_int_equal(results->cases.count, 2);
    for (long i = 0; i < 2; i++) {
        assert_true(sample_value(results, i, "launches") == 4 && sample_value(results, i, "operations") == 4);
        assert_true(sample_value(results, i, "waits") == 1 && sample_value(results, i, "step") == 200000);
        const SummaryRow *summary = &results->summary.items[i];
        assert_true(summary->planned == 12 && summary->found == 12 && summary->unfinished == 0);
    }
    assert_int_equal(results->notes.count, 1);
    assert_contains(results->notes.items[0], "Not all CUDA events might have been collected.");
    assert_int_equal(count_operations("triton_relu"), 6);
    const LaunchRow *gemm = &load("p.h5")->launches.items[1];
    assert_int_equal(gemm->start_ns - gemm->api_start_ns, 8001);
    assert_int_equal(gemm->end_ns - gemm->start_ns, 10500);
    assert_int_equal(gemm->thread, 42);
    assert_int_equal(load("p.h5")->ranges.count, 24);
    assert_int_equal(count_ranges("range", "forward"), 6);
    assert_int_equal(count_ranges("op", "aten::mm"), 6);
    assert_int_equal(count_ranges("op", "aten::item"), 6);
}

TEST(the_machine_is_the_one_that_was_traced) {
    import_changed("");
    assert_string_equal(facts_get(&load("p.h5")->run, "started"), "2024-12-25T22:54:03Z");
    assert_string_equal(machine_fact("gpu"), "NVIDIA L4");
    assert_string_equal(machine_fact("driver"), "550.54.15");
    assert_string_equal(machine_fact("host"), "node7");
    assert_string_equal(machine_fact("driver_cuda"), "12.4");
    assert_string_equal(machine_fact("compute_capability"), "8.9");
    assert_string_equal(machine_fact("cpu"), "");
}

TEST(an_export_may_be_read_only_or_oddly_named) {
    make_export("");
    expect(0, "cd $T; cp in 'file:x%%41#?mode=rwc'; chmod a-w file*; " IMPORT "file* --step step && cmp in file*");
    assert_near(figure("launches"), 4, 0);
}

/* The folder's permissions do not bind root, so its time of change shows that nothing was made in it. */
static void import_and_leave_untouched(void) {
    expect(0, "cd $T; rm -rf in-shm theirs; mkdir theirs; mv in* theirs; chmod -R a-w theirs; touch -d @0 theirs; "
              "trap 'chmod u+w theirs' EXIT; md5sum theirs/* >sums; " IMPORT "theirs/in --step step && "
              "md5sum -c sums && [ $(stat -c %%Y theirs) = 0 ]");
}

TEST(an_export_in_wal_mode_is_read_with_its_log_and_nothing_is_made_beside_it) {
    make_export("PRAGMA journal_mode = WAL");
    expect(0, IMPORT "- --step step <$T/in");
    import_and_leave_untouched();
    assert_near(figure("launches"), 4, 0);
    make_export("PRAGMA journal_mode = WAL");
    sqlite3 *database = NULL;
    sqlite3_open(scratch_path("in"), &database);
    sqlite3_db_config(database, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    assert_int_equal(sqlite3_exec(database, "DROP TABLE CUPTI_ACTIVITY_KIND_MEMSET", NULL, NULL, NULL), SQLITE_OK);
    sqlite3_close(database);
    import_and_leave_untouched();
    assert_near(figure("launches"), 3, 0);
}

TEST(a_copy_has_its_direction_and_its_memory) {
    static const char *const copies[][2] = {{"1, 0, 2", SPOOL_PAGEABLE_UPLOAD}, {"1, 1, 2", SPOOL_UPLOAD},
                                            {"1, NULL, 2", SPOOL_UPLOAD},       {"2, 2, 0", SPOOL_PAGEABLE_COPY},
                                            {"2, 2, 1", SPOOL_DOWNLOAD},        {"3, 0, 3", SPOOL_PAGEABLE_UPLOAD},
                                            {"4, 3, 0", SPOOL_PAGEABLE_COPY},   {"8, 2, 2", SPOOL_DEVICE_COPY},
                                            {"9, 0, 1", SPOOL_HOST_COPY},       {"10, 2, 2", SPOOL_PEER_COPY}};
    for (size_t i = 0; i < COUNT_OF(copies); i++) {
        AUTO_FREE char *change =
            text_format("ALTER TABLE CUPTI_ACTIVITY_KIND_MEMCPY ADD srcKind; UPDATE CUPTI_ACTIVITY_KIND_MEMCPY "
                        "SET (copyKind, srcKind, dstKind) = (%s) WHERE copyKind = 2",
                        copies[i][0]);
        import_changed(change);
        assert_int_equal(count_operations(copies[i][1]), 6);
    }
}

TEST(an_older_export_lacks_tables_and_columns) {
    import_changed(
        "DROP TABLE TARGET_INFO_GPU; DROP TABLE TARGET_INFO_SYSTEM_ENV; DROP TABLE TARGET_INFO_SESSION_START_TIME;"
        "DROP TABLE DIAGNOSTIC_EVENT; DROP TABLE CUPTI_ACTIVITY_KIND_MEMSET; UPDATE NVTX_EVENTS SET text = 'step' "
        "WHERE textId;"
        "ALTER TABLE NVTX_EVENTS RENAME textId TO other; ALTER TABLE CUPTI_ACTIVITY_KIND_KERNEL RENAME graphNodeId TO "
        "other");
    assert_string_equal(machine_fact("gpu"), "unknown GPU");
    assert_string_equal(machine_fact("driver"), "");
    assert_near(figure("launches"), 3, 0);
}

TEST(a_graph_that_was_recorded_as_a_whole_is_one_operation) {
    const char *text = import_changed("UPDATE StringIds SET value = 'cudaGraphLaunch_v10000' WHERE id = 2;"
                                      "CREATE TABLE CUPTI_ACTIVITY_KIND_GRAPH_TRACE AS SELECT start, end, deviceId, "
                                      "streamId, correlationId, globalPid,"
                                      " 2 AS graphId FROM CUPTI_ACTIVITY_KIND_KERNEL WHERE demangledName = 5;"
                                      "DELETE FROM CUPTI_ACTIVITY_KIND_KERNEL WHERE demangledName = 5");
    assert_int_equal(count_in_graphs(), 1);
    assert_contains(text, "--cuda-graph-trace=node");
    assert_near(figure("step_busy"), 1250 + 10500 + 2750 + 2500, 0);
}

TEST(a_database_that_is_cut_off_foreign_or_without_a_gpu_gets_its_cause) {
#define NO_OPERATIONS                                                                           \
    "DROP TABLE CUPTI_ACTIVITY_KIND_KERNEL; DROP TABLE CUPTI_ACTIVITY_KIND_MEMCPY; DROP TABLE " \
    "CUPTI_ACTIVITY_KIND_MEMSET;"
    static const char *const changes[] = {
        NO_OPERATIONS,
        NO_OPERATIONS "DROP TABLE CUPTI_ACTIVITY_KIND_RUNTIME",
        "DELETE FROM CUPTI_ACTIVITY_KIND_RUNTIME",
        "DROP TABLE StringIds",
        "ALTER TABLE StringIds RENAME TO StringTable",
        "ALTER TABLE CUPTI_ACTIVITY_KIND_KERNEL RENAME streamId TO other",
        "DROP TABLE StringIds; CREATE VIEW StringIds AS WITH RECURSIVE n(id) AS (SELECT 1 UNION ALL SELECT id + 1 "
        "FROM n)"
        " SELECT id, '' AS value FROM n",
    };
    for (size_t i = 0; i < COUNT_OF(changes); i++) {
        make_export(changes[i]);
        assert_refused();
    }
    static const char *const damages[] = {
        "head -c -1",
        "head -c 50",
        "gzip | head -c -100",
        "dd bs=1024 count=1 status=none; tr '\\0-\\377' x",
    };
    make_export("");
    expect(0, "mv $T/in $T/whole");
    for (size_t i = 0; i < COUNT_OF(damages); i++) {
        expect(0, "{ %s; } <$T/whole >$T/in || true", damages[i]);
        assert_refused();
    }
    assert_snapshot(expect(0, "cat $T/refusals"), "refused/nsight.txt");
}

TEST(a_report_gets_the_command_that_exports_it) {
    expect(0,
           "cd $T; echo NVIDIA Tegra Profiler Report 2025 >'my run.nsys-rep'; cp my* renamed; echo other >old.qdrep");
    static const char *const commands[] = {"profile --from", "report"};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        const char *text = expect(2, "cd $T; $LT %s my*", commands[i]);
        assert_contains(text, "`nsys export --type sqlite --output 'my run.sqlite' 'my run.nsys-rep'`");
        assert_contains(text, "`launchtax profile --from 'my run.sqlite'`");
        assert_contains(expect(2, "cd $T; $LT %s renamed", commands[i]), "--output renamed.sqlite renamed`");
        assert_contains(expect(2, "cd $T; $LT %s old.qdrep", commands[i]), "--output old.sqlite old.qdrep`");
    }
    make_export("");
    assert_contains(expect(2, "cd $T; $LT report in"), "`launchtax profile --from in`");
}

TEST(doctor_names_the_libraries_in_use) {
    AUTO_FREE char *version = text_format(", SQLite %s, zlib ", sqlite3_libversion());
    assert_contains(shell("$LT doctor").text, version);
}

TEST(a_full_disk_is_not_taken_for_a_damaged_export) {
    expect(0, "$BUILD/generate-trace nsight 20 $T/in; gzip -k $T/in");
    assert_contains(expect(3, "ulimit -S -f 100; " IMPORT "$T/in"), "TMPDIR");
    assert_contains(expect(3, "ulimit -S -f 100; " IMPORT "$T/in.gz"), "TMPDIR");
}
