/* What the report's page says, and how a browser shows it. */
#include "support/generated_run.h"
#include "support/pages.h"

#include "analysis/gains.h"
#include "render/format.h"
#include "render/page.h"

#include <stdio.h>

static void save_generated(const char *name, int processes, double slowness) {
    Results results = generate_run(processes, slowness);
    save(&results, name);
    results_free(&results);
}

/* Which way a comparison goes can only be read from these words. */
#define FASTER(times) (times "× as fast")
#define SLOWER(times) (times "× as long")
#define UNCLEAR "not clearly"
#define OVERTAKES " overtakes "

/* Writes the page of NAME.h5 into NAME/, and gives its Markdown without the intervals. */
static const char *report_on(const char *name) {
    return expect(0,
                  "cd $T; $LT report %s.h5 -o %s >/dev/null && sed -E 's/ \\([-0-9.]+ to [-0-9.]+\\)//g' %s/report.md",
                  name, name, name);
}

static void assert_says(const char *text, const char *const *parts) {
    for (; *parts; parts++)
        assert_contains(text, *parts);
}

#define SAYS(text, ...) assert_says(text, (const char *const[]){__VA_ARGS__, NULL})

/* What tests/report/check_page.html prints. Chromium's sandbox cannot start as root, and no host name resolves. */
static const char *browse(const char *folder) {
    skip_without_program("chromium");
    const char *text =
        expect(0,
               "chromium --headless $(test $UID = 0 && echo --no-sandbox) --disable-gpu --user-data-dir=$T/browser "
               "--disable-background-networking --host-resolver-rules='MAP * ~NOTFOUND' "
               "--allow-file-access-from-files --hide-scrollbars --dump-dom "
               "\"file://$PWD/tests/report/check_page.html#file://$T/%s/report.html\" 2>/dev/null | "
               "sed -n '/<pre id=\"out\">/,/<\\/pre>/p'",
               folder);
    SAYS(text, " charts at 360\n", " charts at 1280\n");
    assert_lacks(text, "checked 0 ");
    assert_lacks(text, "PROBLEM");
    return text;
}

/* Without repeated captions, and without the tables of cases, which are checked by their values. */
static const char *prose_of(const char *folder) {
    return expect(
        0,
        "sed -E 's/ \\[Data\\]\\(.*//' $T/%s/report.md | "
        "awk '/^<details/ { folded = 1 } /^<.details/ { folded = 0 } NF && !(folded && /^[|]/) && !seen[$0]++'",
        folder);
}

static const char *range_text(Estimate value, double unit) {
    return phrase("(%s to %s)", figure_text(value.low / unit), figure_text(value.high / unit));
}

static void assert_every_case_has_its_row(const char *page, const Results *results) {
    FOR_EACH (workload, results->workloads) {
        AUTO(groups_free) Groups groups = groups_of(results, workload);
        FOR_EACH (group, groups) {
            FOR_EACH (row, group->cases) {
                const CaseRow *listed = &results->cases.items[*row];
                Gain gain = case_gain(results, group, *row);
                assert_line(page, phrase("| %s/%s |", listed->variant, listed->strategy),
                            time_range_text(item_time(results, *row)),
                            gain.against < 0 ? "" : range_text(gain.ratio, 1),
                            gain.against < 0 ? "" : results->cases.items[gain.against].variant);
            }
        }
    }
    for (long row = 0; row < (long)results->cases.count; row++)
        if (case_is_direct(&results->cases.items[row]))
            assert_line(page, phrase("%s ", results->cases.items[row].key), time_phrase(item_time(results, row).centre),
                        time_phrase(item_time(results, row).low), time_phrase(item_time(results, row).high));
    assert_line(page, "| driver | ", facts_get(&results->machine, "driver"));
}

TEST(the_page_of_a_real_run_is_as_it_was_and_each_chart_can_be_redrawn) {
    const Results *results = load_h200_run();
    assert_contains(expect(0, "$LT report $T/h200.h5 -o $T/h200"), "/h200/report.html\n");
    assert_snapshot(prose_of("h200"), "run-page.md");
    assert_snapshot(chart_index("h200"), "run-charts.txt");
    assert_every_case_has_its_row(expect(0, "cat $T/h200/report.md"), results);
    assert_twins("h200");
    expect(0, "cd $T/h200; test $(grep -c '^!\\[' report.md) = $(ls *.svg | grep -vc -- -narrow) && "
              "grep -oP '^!\\[.*\\]\\(\\K[^)]*' report.md | xargs ls");
    expect(0, "cd $T/h200; for f in *.svg; do mv $f old; said=$(gnuplot ${f%%.svg}.gp 2>&1) && test -z \"$said\" && "
              "cmp -s $f old || { echo $f $said; exit 1; }; done");
    /* No line of times crosses a size that was not measured. */
    assert_contains(expect(0, "sed 1d $T/h200/encoder-size-records4.dat | cut -d ' ' -f 1 | tr '\\n' ,"),
                    "15,,20,,,15,17,18,20,,,");
    browse("h200");
}

/* The figures in these three are worked out by hand from those of the generated run. */
static void assert_costs_follow(const char *page) {
    assert_line(page, "**One more launch.**", "5.00 µs", "stream", "1.00 µs", "graph", "several streams", "10.0 µs");
    assert_line(page, "**A lone launch.**", "5.00 µs", "0.600 µs", "8.00 µs", "spin", "30.0 µs", "block", "3.00 µs");
    assert_line(page, "**A cold start.**", "300 ms", "context", "2.00 ms", "native", "90.0 ms", "PTX", "eager",
                SLOWER("2.00"), "lazy");
    assert_line(page, "**The queue.**", "1022");
    assert_line(page, "**The call.**", "runtime", "4.00 µs", "driver", UNCLEAR, "4096", SLOWER("1.50"), "4", "threads",
                FASTER("2.00"));
    assert_line(page, "| A launch costs 20", "| less here |");
}

static void assert_advice_follows(const char *page) {
    assert_line(page, "**When launches stop", "100 µs", "sync", "10.0", "30.0 µs", "18", "stream", "3.00 µs", "graph");
    assert_worded("when launches stop mattering", assert_line(page, "**When launches stop"));
    assert_line(page, "**Graphs.**", FASTER("5.00"), "1.50 ms", "4");
    assert_line(page, "**Without a graph.**", "lane", UNCLEAR, "PDL");
    assert_line(page, "**New arguments.**", "nodes", FASTER("3.00"));
    assert_line(page, "**Copies.**", "pinned", "4096 KiB", FASTER("3.00"), FASTER("8.00"), "256", "4 streams",
                FASTER("1.60"));
    assert_line(page, "**cnn.**", "split/graph", UNCLEAR, "fused/graph");
    assert_line(page, "**solver.**", "grid=16", "fused/stream", FASTER("5.00"), "split/graph", "split/stream", "graph",
                "2.00×", "grid=256", "split/graph", FASTER("1.25"));
    assert_line(page, "**matmul-batch.**", FASTER("2.00"), "cublas-batched/graph", "cublas/stream", "graph",
                "slow-down");
    assert_line(page, "split/stream" OVERTAKES "fused/stream", "grid=64", "256");
    assert_line(page, "split/graph" OVERTAKES "fused/stream", "grid=64", "256");
}

static void assert_charts_follow(const char *page) {
    assert_line(page, "matmul-batch/cublas/stream/n=32", "30", "cupti", "2.00×");
    assert_line(page, "| even_kernel | 50 | 8.00 µs |");
    assert_line(page, "clock", "0.400 µs");
    const char *text = expect(0, "cat $T/whole/parts.gp");
    assert_line(text, "stream: 5.20 µs", "stamps", "5.00 µs");
    assert_line(text, "call 1.30", "kernel 2.60", "gap 2.57", "rest 0.03");
    assert_line(text, "call 2.60", "start 5.20", "kernel 5.20");
    text = expect(0, "cat $T/whole/latency-*.gp");
    assert_line(text, "stream: 5.20", "5.20", "stamps", "1.04×");
    assert_line(text, "doorbell", "3.00", "15.0", "unobserved");
    /* What only the picture can show: each of four strategies has one dark stroke for its call, and one in the key. */
    assert_string_equal(
        expect(0, "tr -d '\\n' <$T/whole/parts.svg | grep -o \"stroke='rgb( 51,  51,  51)'[^>]*\" | grep -o L | wc -l"),
        "8\n");
    /* And two curves are dashed, as are their strokes in the key. */
    assert_int_equal(count_of(expect(0, "cat $T/whole/latency-lone.svg"), "stroke-dasharray='"), 4);
    SAYS(expect(0, "cat $T/whole/break-even.gp"), "'4, for 1.50 ms'", "'never'");
    SAYS(expect(0, "cat $T/whole/graph-nodes-shapeline.dat"), "\n5 30 ", "\n500 3000 ", "\n500 900 ");
    SAYS(expect(0, "cat $T/whole/busy.dat"), "\n3 60 ", "\n10 83.33");
    SAYS(expect(0, "cat $T/whole/empty-timeline.dat"), "\n0 1.3 0 0\n", "\n2.6 5.2 1 2\n");
    expect(1, "grep -iwE 'nan|inf' $T/whole/{report.md,*.dat}");
}

TEST(the_findings_and_the_charts_follow_from_the_data) {
    save_generated("whole.h5", 10, 1);
    const char *page = report_on("whole");
    assert_line(page, "# ", GENERATED_GPU);
    assert_contains(page, "throttling");
    assert_lacks(page, "ot measured");
    assert_lacks(page, "Autonomys"); /* the run has no encoder */
    assert_lacks(page, "\n> ");      /* a warning */
    assert_lacks(page, "**The GPU");
    assert_costs_follow(page);
    assert_advice_follows(page);
    assert_charts_follow(page);
}

TEST(too_few_processes_name_no_winner) {
    save_generated("few.h5", 3, 1);
    const char *text = report_on("few");
    assert_lacks(text, FASTER(""));
    assert_lacks(text, OVERTAKES);
    assert_line(text, "**Too few processes.**", "60", "60");
    text = expect(0, "sed '/^## Where the time goes/,$d' $T/few/report.md");
    assert_lacks(text, "×)");
    assert_lacks(text, "× ");
    assert_lacks(text, UNCLEAR);
    assert_worded("too few processes",
                  expect(0, "grep -E '^- ..(When launches|Graphs|cnn)|^. A launch costs' $T/few/report.md; "
                            "sed -n 3p $T/few/report.md"));
}

/* Gives a case of the generated run another strategy and time. */
static void recast(Results *results, const char *key, const char *new_key, const char *strategy, double factor) {
    long row = case_row(results, key);
    text_replace(&results->cases.items[row].key, text_copy(new_key));
    text_replace(&results->cases.items[row].variant, text_copy("split"));
    text_replace(&results->cases.items[row].strategy, text_copy(strategy));
    FOR_EACH (summary, results->summary)
        if (summary->case_row == row)
            summary->median_ns = llround((double)summary->median_ns * factor);
}

TEST(a_graph_gets_no_credit_for_what_streams_give_and_a_queue_that_never_filled_has_no_knee) {
    Results results = generate_run(6, 1);
    recast(&results, "cnn/fused/graph/", "cnn/split/streams/batch=32", "streams", 1.05);
    FOR_EACH (sample, results.samples)
        if (text_equal(sample->metric, "knee"))
            sample->value = 2048;
    results.launches.count = results.calls.count = 0;
    save(&results, "lanes.h5");
    results_free(&results);
    const char *page = report_on("lanes");
    assert_line(page, "**cnn.**", "split/stream", "streams", "1.12×");
    assert_worded("a queue that never filled", assert_line(page, "**The queue.**", "2048"));
}

TEST(a_doubtful_run_says_so_at_the_top_and_on_every_chart) {
    Results *results = load_h200_run();
    FOR_EACH (row, results->cases)
        if (!text_equal(row->workload, "encoder"))
            text_replace(&row->status, text_copy("failed"));
    text_replace(&results->cases.items[case_row(results, "empty/")].reason,
                 text_copy(WRONG_RESULT "a kernel is missing"));
    FOR_EACH (sample, results->samples)
        if (text_equal(sample->metric, "sm_clock"))
            sample->value = 0;
    for (int i = 0; i < 10; i++)
        PUSH(results->notes, text_format("note %d", i));
    strings_add(&results->notes, "the GPU was throttled");
    facts_set(&results->machine, "mps", "on");
    facts_set(&results->run, "outcome", "interrupted");
    save(results, "doubtful.h5");
    const char *page = report_on("doubtful");
    assert_worded("a doubtful run", assert_line(page, "> ", "1", "110", "note 0"));
    FOR_EACH (note, results->notes)
        assert_line(page, "**Note.**", *note);
    assert_line(page, "empty/kernel/sync/", "a kernel is missing");
    assert_line(page, "FAILED", "110", "8 busy", "60 matmul-chain");
    assert_lacks(page, "**One more launch.**");
    assert_lacks(page, "| cnn/split |");
    assert_line(page, "| encoder/split |", "239", "135", "59.9", "43.3");
    assert_worded("the GPU of a doubtful run", expect(0, "grep -E 'throttling|MPS' $T/doubtful/report.md"));
    assert_names(expect(0, "sed -n 3p $T/doubtful/report.md"), "> ");
    expect(1, "grep -L 'INCOMPLETE RUN' $T/doubtful/*.svg | grep .");
}

TEST(figures_that_make_no_sense_still_give_a_page) {
    static const double nonsense[] = {NAN, INFINITY, 0, -1, 1e300};
    static const int64_t times[] = {0, ABSENT, 1, 1000000000000000};
    for (size_t offset = 0; offset < 3; offset++) {
        Results results = generate_run(6, 1);
        FOR_EACH (sample, results.samples)
            sample->value = nonsense[((size_t)sample->case_row + offset) % COUNT_OF(nonsense)];
        FOR_EACH (row, results.summary) {
            size_t pick = (size_t)row->case_row + offset;
            row->median_ns = pick % 3 ? row->median_ns : times[pick % COUNT_OF(times)];
            row->slowdown = nonsense[pick % COUNT_OF(nonsense)];
        }
        FOR_EACH (launch, results.launches)
            launch->end_ns =
                launch->step % 3 ? launch->end_ns : times[((size_t)launch->case_row + offset) % COUNT_OF(times)];
        save(&results, "nonsense.h5");
        results_free(&results);
        assert_contains(report_on("nonsense"), "## Terms and method");
    }
}

TEST(png_and_pdf_come_on_request) {
    Results results = generate_run(6, 1);
    FOR_EACH (row, results.cases)
        if (!text_equal(row->workload, "empty"))
            text_replace(&row->status, text_copy("skipped"));
    save(&results, "small.h5");
    results_free(&results);
    expect(0, "cd $T; $LT report small.h5 --format 'PNG, pdf' && cd small-charts && for f in *.svg; do "
              "head -c 4 ${f%%svg}png | grep -q PNG && head -c 4 ${f%%svg}pdf | grep -q PDF || exit; done");
    assert_contains(expect(2, "$LT report $T/small.h5 --format pgn"), "'png'");
    assert_worded("report FOLDER --format png", expect(2, "cd $T; $LT report small-charts --format png"));
}

TEST(the_findings_outlive_a_failure_of_gnuplot) {
    save_generated("whole.h5", 10, 1);
    expect(0, "ln -s /bin/false $T/gnuplot");
    assert_contains(expect(3, "PATH=$T:$PATH $LT report $T/whole.h5 -o $T/blocked"), "gnuplot");
    const char *page = expect(0, "cat $T/blocked/report.html");
    assert_line(page, "One more launch", "5.00 µs");
    assert_line(page, "charts", "missing");
}

TEST(a_borrowed_run_is_labelled_on_the_page) {
    save_generated("whole.h5", 10, 1);
    assert_contains(expect(0, "CUDA_VISIBLE_DEVICES= $LT run encoder/cpu --quick --processes 1 --charts -o $T/cpu.h5 "
                              "--reference $T/whole.h5"),
                    "cpu-reference-charts/report.html\n");
    SAYS(expect(0, "cat $T/cpu-reference-charts/report.html"),
         "<title>RECORDED ON ANOTHER MACHINE: ", "<h1>RECORDED ON ANOTHER MACHINE: ");
    assert_worded("a borrowed run", expect(0, "grep '^> ' $T/cpu-reference-charts/report.md"));
    assert_worded("the title of a run without a GPU", expect(0, "head -n 1 $T/cpu-charts/report.md"));
}

TEST(several_files_stand_side_by_side) {
    save_generated("whole.h5", 10, 1);
    Results results = generate_run(10, 2);
    facts_set(&results.machine, "gpu", GENERATED_GPU " 2");
    FOR_EACH (row, results.cases)
        if (!text_equal(row->workload, "solver"))
            text_replace(&row->status, text_copy("skipped"));
    save(&results, "slow.h5");
    results_free(&results);
    assert_contains(expect(2, "cd $T; $LT report whole.h5 absent.h5 slow.h5 -o both"), "both/report.html\n");
    expect(0, "cd $T/both; ls whole/report.html slow/report.html solver-machines.svg");
    assert_snapshot(prose_of("both"), "side-by-side.md");
    const char *page = expect(0, "cat $T/both/report.md");
    assert_line(page, "**Against run 1.**", "9", "0 faster", "9 slower");
    assert_line(page, "| solver/split/graph/grid=256 |", "32.0 µs", "64.0 µs");
    assert_int_equal(count_of(page, ", 0.500× |"), 9);
    assert_names(expect(0, "cat $T/both/solver-machines.dat"), "\n40 39.92 40.08 ", "\n80 ", "\n32 ", "\n64 ");
    assert_names(expect(0, "cat $T/both/solver-machines.gp"), "split/stream", "run 1", "split/stream", "run 2",
                 "split/graph", "run 1", "split/graph", "run 2");
    assert_twins("both");
    browse("both");
    browse("both/whole");
}

/* The findings look for cases by name, so this fails if a workload's keys or sweeps drift away from them. */
static void assert_every_question_answered(lt_suite suite) {
    Results results = generate_suite(suite);
    save(&results, "suite.h5");
    results_free(&results);
    const char *page = expect(0, "cd $T; $BUILD/launchtax report suite.h5 -o suite >/dev/null && cat suite/report.md");
    SAYS(page, "**A lone launch.**", "**When launches stop", "**New arguments.**", "**The queue.**",
         "**The price of several streams.**");
    assert_line(page, "**A cold start.**", "eager");
    assert_line(page, "**Without a graph.**", "lane");
    assert_line(page, "**Copies.**", "pageable", "small", "overlap");
    assert_line(page, "**The call.**", "bytes", "threads");
    assert_line(page, "| A launch costs 20");
    assert_line(page, "| An Autonomys", "5 s", "GPU");
    assert_line(page, "| An Autonomys", "2 minutes", "CPU");
    expect(1, "grep -iwE 'nan|inf' $T/suite/{report.md,*.dat}");
    browse("suite");
}

TEST(the_default_suite_answers_every_question_and_fits_its_charts) {
    assert_every_question_answered(LT_DEFAULT);
}

TEST(the_full_suite_answers_every_question_and_fits_its_charts) {
    assert_every_question_answered(LT_FULL);
}

TEST(a_crowded_chart_keeps_its_winner) {
    Results results = generate_suite(LT_FULL);
    long winner = case_row(&results, "matmul-chain/fused/graph/n=64,type=bf16,layers=256,chains=4");
    const char *parameters = strrchr(results.cases.items[winner].key, '/');
    FOR_EACH (row, results.cases)
        if (!text_equal(row->workload, "matmul-chain") || !text_equal(strrchr(row->key, '/'), parameters))
            text_replace(&row->status, text_copy("skipped"));
    FOR_EACH (summary, results.summary)
        summary->median_ns /= summary->case_row == winner ? 10 : 1;
    save(&results, "crowded.h5");
    results_free(&results);
    const char *page = report_on("crowded");
    assert_line(page, "**matmul-chain (", "fused/graph", FASTER(""));
    assert_worded("a crowded chart", assert_line(page, "[Data](matmul-chain-strategies-"));
    SAYS(expect(0, "cat $T/crowded/matmul-chain-strategies-*.gp"), "'fused/graph'", "'cublas/stream'");
}

TEST(a_run_through_the_worker_gets_a_timeline_from_its_stamps) {
    skip_without_stand_in();
    expect(0, "$LT run toy --worker $WORKER --processes 6 --charts -o $T/toy.h5");
    expect(0, "$LT run odd/copying/stream/size=2 --worker $WORKER --processes 1 -o $T/copying.h5");
    assert_line(report_on("copying"), "copy", "stamps", "-timeline.dat");
    const char *page = expect(0, "cat $T/toy-charts/report.md");
    SAYS(page, "**toy", "fold\\<\"a\", 'b'\\>");
    expect(0, "grep -E 'stamps: ([0-9]+) of \\1 launches' $T/toy-charts/report.md");
    assert_line(expect(0, "cat $T/toy-charts/toy-timeline.gp"), "graph: stamps");
}

static const char *const hostile_names[] = {
    "</td><script>document.write('<hr>')</script><img src=x onerror=alert(1)>\" onload=\"x",
    "k<a::b<3>>&amp;&#x0;]]>|`touch pwned`*_[x](y)\\U+0000 %s %n '\n\033[2J",
    "bad \xff\xc3 bytes",
    "\xef\xbf\xbf 核函数",
};

static const char *report_on_hostile_names(void) {
    Results results = generate_run(6, 1);
    text_replace(&results.names.items[2], text_copy(hostile_names[0]));
    text_replace(&results.names.items[3], text_format("%s%05000d", hostile_names[1], 0));
    facts_set(&results.machine, "gpu", "&#x0; ]]> <svg/onload=x> " GENERATED_GPU);
    for (size_t i = 0; i < COUNT_OF(hostile_names); i++) {
        strings_add(&results.notes, hostile_names[i]);
        text_replace(&results.workloads.items[i].description, text_copy(hostile_names[i]));
        text_replace(&results.workloads.items[i + 2].item, text_copy(hostile_names[i]));
    }
    save(&results, "hostile.h5");
    results_free(&results);
    return report_on("hostile");
}

TEST(hostile_names_stay_text_in_markdown_and_in_chromium) {
    SAYS(report_on_hostile_names(), "| \\</td\\>\\<script\\>document",
         "\\]\\]\\>\\|\\`touch pwned\\`\\*\\_\\[x\\](y)\\\\U+0000");
    expect(0, "cd $T; ! test -e hostile/pwned && iconv -f utf8 -t utf8 hostile/*.{md,html,svg} >/dev/null");

    const char *text = browse("hostile");
    SAYS(text, "&lt;/td&gt;&lt;script&gt;document.write('&lt;hr&gt;')",
         "k&lt;a::b&lt;3&gt;&gt;&amp;amp;&amp;#x0;]]&gt;|", "bad \\xff\\xc3 bytes", "核函数");
}
