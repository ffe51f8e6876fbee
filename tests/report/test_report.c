/* Result files, and what is made of them. */
#include "support/generated_run.h"
#include "support/words.h"

#include "analysis/gains.h"
#include "render/format.h"

#include <hdf5.h>

TEST(the_table_is_as_it_was) {
    const char *text = expect(0, "$LT report " H200_RUN " --no-charts");
    assert_snapshot(text, "run.txt");
    AUTO_STRINGS Strings lines = strings_split(text, "\n");
    FOR_EACH (line, lines)
        assert_between(strlen(*line), 0, 110);
}

static void assert_plan_listed(const char *text, const Results *results, const Group *group, long row) {
    const CaseRow *listed = &results->cases.items[row];
    Estimate time = item_time(results, row);
    Gain gain = case_gain(results, group, row);
    const SummaryRow *traced = traced_summary(results, row);
    AUTO_FREE char *ratio = format_ratio(gain.ratio), *error = format_error(sample_median(results, row, "error"));
    assert_line(text, phrase("%s ", listed->key), figure_text(time.centre / 1000), figure_text(time.low / 1000),
                figure_text(time.high / 1000), ratio,
                gain.against < 0 ? "-" : results->cases.items[gain.against].variant,
                time_phrase(graph_setup_ns(results, row)), figure_text(traced->slowdown),
                phrase("%lld/%lld", (long long)traced->found, (long long)traced->planned), error, listed->label);
}

TEST(the_table_of_cases_has_each_with_its_figures) {
    const Results *results = load_h200_run();
    const char *text = expect(0, "$LT report $T/h200.h5 --no-charts --cases");
    FOR_EACH (workload, results->workloads) {
        AUTO(groups_free) Groups groups = groups_of(results, workload);
        FOR_EACH (group, groups)
            FOR_EACH (row, group->cases)
                assert_plan_listed(text, results, group, *row);
    }
    for (long row = 0; row < (long)results->cases.count; row++) {
        if (!case_is_direct(&results->cases.items[row]))
            continue;
        Estimate time = item_time(results, row);
        const char *line = assert_line(text, phrase("%s ", results->cases.items[row].key), time_phrase(time.centre),
                                       time_phrase(time.low), time_phrase(time.high));
        AUTO_FREE ProbeSamples samples = probe_samples(results, row);
        FOR_EACH (sample, samples)
            assert_line(strstr(text, line), sample->metric,
                        text_equal(sample->unit, "ns") ? time_phrase(sample->value) : sample->unit);
    }
    assert_worded("the cases of one workload", expect(0, "$LT report $T/h200.h5 --no-charts --cases | grep -B1 ^cnn/"));
}

TEST(the_table_of_cases_gives_no_break_even_for_a_graph_that_saves_nothing_clearly) {
    Results *results = load_h200_run();
    long graph = case_row(results, "cnn/split/graph/"), stream = case_row(results, "cnn/split/stream/");
    FOR_EACH (row, results->summary)
        if (row->case_row == graph || row->case_row == stream)
            row->median_ns = row->case_row == stream ? 100000 : row->process % 2 ? 80000 : 110000;
    assert_true(speedup(results, stream, graph).centre > 1 && isfinite(break_even_replays(results, graph, stream)));
    save(results, "noisy.h5");
    assert_line(expect(0, "$LT report $T/noisy.h5 --no-charts --cases"), "cnn/split/graph/", " ~ ");
}

/* The one test that opens the showcase. It asks nothing that a new recording would change. */
TEST(the_showcase_run_opens) {
    assert_line(expect(0, "$LT report results/reference/run.h5 --no-charts"), "empty", "launch");
}

TEST(the_tables_by_size_name_what_they_leave_out) {
    Results results = generate_suite(LT_DEFAULT);
    save(&results, "default.h5");
    results_free(&results);
    assert_line(expect(0, "$LT report $T/default.h5 --no-charts"), "--cases",
                "busy, call, cold, graph-setup, lone, queue, transfer");
}

static void set_item_time(Results *results, const char *key, long microseconds) {
    long row = case_row(results, key);
    FOR_EACH (summary, results->summary)
        if (summary->case_row == row)
            summary->median_ns = microseconds * 1000 * results->cases.items[row].items;
}

TEST(the_report_gives_the_launch_tax_and_what_a_sector_needs) {
    Results *results = load_h200_run();
    set_item_time(results, "encoder/split/stream/k=20,lg_record=15,records=1", 1000);
    set_item_time(results, "encoder/split/graph/k=20,lg_record=15,records=1", 900);
    set_item_time(results, "encoder/split/stream/k=20,lg_record=15,records=4", 600);
    set_item_time(results, "encoder/split/streams/k=20,lg_record=15,records=4", 300);
    set_item_time(results, "encoder/split/graph/k=20,lg_record=15,records=4", 200);
    set_item_time(results, "encoder/fused/graph/k=20,lg_record=15,records=4", 250);
    set_item_time(results, "encoder/cpu/direct/k=20", 800000);
    facts_set(&results->machine, "cpu_count", "8");
    save(results, "plotting.h5");
    const char *text = expect(0, "$LT report $T/plotting.h5 --no-charts | tr -s ' '");
    assert_contains(text, " 20 1000 100 10.0% [10.0, 10.0] 4 2.00x [2.00, 2.00] 0.800x [0.800, 0.800]\n");
    assert_line(text, "CPU", "800 s", "100 s", "8");
    assert_line(text, "GPU", "0.20 s", "41.9 Gbit/s");
}

TEST(fusion_adds_is_that_of_the_faster_fused_encoder) {
    static const struct { long fused_us, pipelined_us; } times[] = {{250, 160}, {160, 250}};
    for (size_t i = 0; i < COUNT_OF(times); i++) {
        Results results = generate_suite(LT_DEFAULT);
        set_item_time(&results, "encoder/split/graph/k=20,lg_record=15,records=4", 200);
        set_item_time(&results, "encoder/fused/graph/k=20,lg_record=15,records=4", times[i].fused_us);
        set_item_time(&results, "encoder/pipelined/graph/k=20,lg_record=15,records=4", times[i].pipelined_us);
        save(&results, "both.h5");
        results_free(&results);
        const char *text = expect(0, "$LT report $T/both.h5 --no-charts && rm $T/both.h5");
        assert_line(text, "fused", "pipelined", "split");
        assert_line(text, " 20 ", "%", "x [", "1.25x [1.25, 1.25]");
    }
}

TEST(outside_text_stays_text) {
    static const char hostile[] = "x'`touch pwned`\"; system('touch pwned') #@a_{1} <b>&%s\n\033[2J\\";
    Results *results = load_h200_run();
    facts_set(&results->machine, "gpu", hostile);
    FOR_EACH (row, results->cases) {
        if (text_equal(row->variant, "split"))
            text_replace(&row->variant, text_copy(hostile));
        if (text_equal(row->workload, "empty"))
            text_replace(&row->workload, text_copy("../up"));
    }
    text_replace(&results->workloads.items[0].name, text_copy("../up"));
    save(results, "hostile.h5");
    assert_lacks(expect(0, "cd $T; $LT report hostile.h5 --cases -o \"it's \\$here\""), "\033");
    assert_string_equal(expect(0, "cd $T; find . -name pwned; ls | grep svg || true"), "");
    assert_contains(expect(0, "cat $T/it*/matmul-chain-speed-up.svg"),
                    "x'`touch pwned`\"; system('touch pwned') #@a_{1} &lt;b>&amp;%s");
}

static void set_version(const char *name, int version) {
    hid_t file = H5Fopen(scratch_path(name), H5F_ACC_RDWR, H5P_DEFAULT),
          attribute = H5Aopen(file, "format_version", H5P_DEFAULT);
    assert_true(H5Awrite(attribute, H5T_NATIVE_INT, &version) >= 0);
    H5Aclose(attribute);
    H5Fclose(file);
}

TEST(a_bad_file_is_told_by_its_cause) {
    Results *results = load_h200_run();
    save(results, "newer.h5");
    set_version("newer.h5", FORMAT_VERSION + 1);
    results->summary.items[0].case_row = 100000;
    save(results, "dangling.h5");
    H5Fclose(H5Fcreate(scratch_path("foreign.h5"), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT));
    expect(0, "cd $T; : >empty.h5; seq 1000 >text.h5; head -c 100000 h200.h5 >cut.h5; cp h200.h5 flipped.h5; "
              "printf XXXX | dd of=flipped.h5 bs=1 seek=120000 conv=notrunc");
    static const Mistake files[] = {{"absent.h5", {"No such file"}},
                                    {"empty.h5"},
                                    {"text.h5", {"HDF5"}},
                                    {"cut.h5"},
                                    {"foreign.h5", {"format_version"}},
                                    {"newer.h5", {"2"}},
                                    {"dangling.h5", {"100000"}},
                                    {"flipped.h5", {"checksum"}}};
    for (const Mistake *file = files; file < files + COUNT_OF(files); file++) {
        assert_told(file, expect(2, "cd $T; $LT report %s >/dev/null", file->input));
        assert_told(file, expect(2, "cd $T; $LT export %s --format json -o out.json", file->input));
        if (text_equal(file->input, "text.h5")) /* which compare would also have taken as JSON */
            assert_told((&(Mistake){"text.h5 in compare", {"HDF5", "JSON"}}),
                        expect(2, "cd $T; $LT compare h200.h5 text.h5"));
        else if (!text_equal(file->input,
                             "flipped.h5")) /* which is damaged among its launches, and compare reads none */
            assert_told(file, expect(2, "cd $T; $LT compare h200.h5 %s", file->input));
    }
    expect(2, "ls $T/out.json*");
    assert_contains(expect(2, "$LT report --no-charts $T/cut.h5 $T/h200.h5"), "matmul-chain");
}

TEST(pandas_reads_the_tables_as_they_are) {
    skip_without_python("h5py, pandas");
    const Results *results = load_h200_run();
    char *counts =
        text_format("%zu %zu %s\n", results->rounds.count, results->launches.count, results->cases.items[0].key);
    assert_string_equal(expect(0, "python3 -c 'import h5py, pandas; f = h5py.File(\"'$T'/h200.h5\"); "
                                  "t = {n: pandas.DataFrame(f[n][:]) for n in f if n != \"machine\"}; "
                                  "print(len(t[\"rounds\"]), len(t[\"launches\"]), t[\"cases\"].key[0].decode())'"),
                        counts);
    free(counts);
}

TEST(the_command_links_nothing_of_cuda_and_the_worker_nothing_of_cupti) {
    assert_lacks(expect(0, "ldd $BUILD/launchtax"), "libcuda");
    assert_lacks(expect(0, "ldd $BUILD/launchtax $BUILD/launchtax-worker"), "cupti");
}

TEST(a_folder_of_runs_shows_where_a_case_stepped_and_where_one_crept) {
    Results *results = load_h200_run();
    long stepped = case_row(results, "empty/kernel/graph/"), creeping = case_row(results, "empty/kernel/stream/");
    results->launches.count = results->calls.count = results->rounds.count = 0;
    FOR_EACH (row, results->cases)
        if (!text_equal(row->workload, "empty"))
            text_replace(&row->status, text_copy("skipped"));
    expect(0, "mkdir $T/nightly; echo junk >$T/nightly/junk.h5");
    for (int day = 1; day <= 24; day++) {
        FOR_EACH (row, results->summary)
            row->median_ns += row->case_row == creeping               ? row->median_ns / 125
                              : row->case_row == stepped && day == 15 ? row->median_ns / 8
                                                                      : 0;
        char text[32];
        snprintf(text, sizeof text, "2030-01-%02dT03:00:00Z", day);
        facts_set(&results->run, "started", text);
        facts_set(&results->machine, "driver", day < 15 ? "1.0" : "2.0 'x'");
        snprintf(text, sizeof text, "nightly/%d.h5", day * 7 % 24); /* names that are not in order of date */
        save(results, text);
    }
    const char *text = expect(2, "$LT report $T/nightly | tr -s ' '; exit ${PIPESTATUS[0]}");
    assert_contains(text, "junk.h5");
    assert_line(text, "24", "2030-01-01", "2030-01-24");
    assert_contains(text, "step +12.5% empty/kernel/graph/launches=500,lanes=1 2030-01-15 driver: 1.0 -> 2.0 'x'");
    assert_contains(text, "creep +18.2% empty/kernel/stream/launches=500,lanes=1");
    assert_int_equal(count_of(text, "% empty"), 2);
    assert_contains(expect(0, "cat $T/nightly/charts/empty-kernel-graph-launches500-lanes1.svg"), "2.0 'x'");
}
