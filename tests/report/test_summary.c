/* What the terminal and the page open with. */
#include "support/generated_run.h"
#include "support/words.h"

#include "analysis/timing.h"
#include "render/format.h"

#define SQUEEZED " | tr -s ' '"

static void save_and_free(Results results, const char *name) {
    save(&results, name);
    results_free(&results);
}

static void set_status(Results *results, const char *key_start, const char *status) {
    FOR_EACH (row, results->cases)
        if (!strncmp(row->key, key_start, strlen(key_start)))
            text_replace(&row->status, text_copy(status));
}

static void set_item_time(Results *results, const char *key, long ns) {
    long row = case_row(results, key);
    FOR_EACH (summary, results->summary)
        if (summary->case_row == row)
            summary->median_ns = ns * results->cases.items[row].items;
}

static const char *summary_of(const char *name) {
    return expect(0, "$LT report $T/%s --no-charts | sed '/^launching: /{n; q}'" SQUEEZED, name);
}

TEST(the_default_suite_has_a_row_for_each_workload_and_no_gaps_in_25_lines) {
    save_and_free(generate_suite(LT_DEFAULT), "default.h5");
    const char *text = summary_of("default.h5");
    assert_between(count_of(text, "\n"), 10, 25);
    assert_contains(text, " sync stream streams threads graph pdl graph-pdl fused | launching fusion\n");
    static const char *const rows[] = {"\nempty ",        "\ncnn ",          "\nencoder ",
                                       "\nmatmul-batch ", "\nmatmul-chain ", "\nsolver "};
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        assert_contains(text, rows[i]);
    assert_lacks(text, " - ");
    assert_lacks(text, "\n-: ");
    assert_contains(text, "\nn/a: ");
}

TEST(a_cell_says_why_it_has_no_time) {
    Results results = generate_suite(LT_DEFAULT);
    set_status(&results, "cnn/split/graph/", "failed");
    set_status(&results, "cnn/split/graph-pdl/", "skipped");
    set_item_time(&results, "cnn/split/sync/", 30000);
    set_item_time(&results, "cnn/split/stream/", 20000);
    text_replace(&results.cases.items[case_row(&results, "cnn/split/pdl/")].variant, text_copy("another"));
    save_and_free(results, "gaps.h5");
    assert_contains(summary_of("gaps.h5"), "\ncnn 30.0 20.0 n/a n/a FAILED - skipped ");
}

TEST(fusion_gets_no_credit_for_what_a_batched_call_or_a_graph_gives) {
    Results results = generate_suite(LT_DEFAULT);
    static const struct {
        const char *key;
        long ns;
    } times[] = {{"cublas/stream", 8000},       {"cublas/streams", 8000},    {"cublas/threads", 4000},
                 {"cublas/graph", 800},         {"fused/stream", 12},        {"fused/graph", 10},
                 {"cublas-batched/stream", 20}, {"cublas-batched/graph", 14}};
    for (size_t i = 0; i < COUNT_OF(times); i++) {
        AUTO_FREE char *key = text_format("matmul-batch/%s/", times[i].key);
        set_item_time(&results, key, times[i].ns);
    }
    save_and_free(results, "fair.h5");
    const char *text = expect(0, "$LT report $T/fair.h5 --cases -o $T/page" SQUEEZED "; cat $T/page/report.md");
    assert_contains(text, " 0.010 | 10.0x 1.40x\n");
    assert_line(text, "**matmul-batch/cublas.**", "fused/graph", "1.40×", "cublas-batched/graph");
    assert_names(assert_line(text, "1.40×"), "1.40×", "matmul-batch");
    assert_lacks(text, "800x");
    assert_lacks(text, "800×");
}

TEST(a_page_opens_with_three_sentences_and_one_chart_before_any_interval) {
    save_and_free(generate_run(10, 1), "whole.h5");
    const char *text = expect(0, "$LT report $T/whole.h5 -o $T/page >/dev/null; sed -n '3p; 5p' $T/page/report.md");
    assert_line(text, "5.00 µs", "1.00 µs", "1.18×", "cnn", "graph", "1.25×", "solver", "graph", "matmul-batch",
                "2.00×", "matmul-batch", "cnn", "solver");
    assert_int_equal(count_of(text, ". "), 2);
    assert_worded("the opening of a page", text);
    assert_line(last_line(text), "![", "](summary.svg)");
}

TEST(a_run_that_skips_most_of_its_cases_says_so_first) {
    Results results = generate_suite(LT_DEFAULT);
    set_status(&results, "solver", "skipped");
    save(&results, "few.h5");
    assert_lacks(summary_of("few.h5"), "SKIPPED");
    set_status(&results, "matmul", "skipped");
    set_status(&results, "encoder", "skipped");
    save_and_free(results, "most.h5");
    expect(0, "$LT report $T/most.h5 -o $T/page | sed -n 1p | grep '^WARNING: .*SKIPPED'");
    expect(0, "sed -n 3p $T/page/report.md | grep '^> .*SKIPPED'");
}

TEST(a_users_workload_gets_a_page_about_itself) {
    skip_without_stand_in();
    const char *text = expect(0, "$LT run --worker $BUILD/tests/example-worker --case-ms 1 --patience 0 --processes 6 "
                                 "--charts -o $T/own.h5 sums" SQUEEZED);
    assert_contains(text, "\nsums n/a "); /* one opaque call waits once under any strategy */
    const Results *results = load("own.h5");
    assert_true(case_ok(&results->cases.items[case_row(results, "sums/existing/sync/")]));
    text = expect(0, "cat $T/own-charts/report.md");
    assert_true(text_starts(text, "# sums: "));
    const char *time = figure_text(item_time(results, case_row(results, "sums/existing/stream/")).centre / 1000);
    assert_names(assert_line(strchr(text, '\n'), "sums"), "sums", time);
    assert_lacks(text, "Autonomys");
    assert_lacks(text, "ot measured");
}
