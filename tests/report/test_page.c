/* What the report's page says, and how a browser shows it. */
#include "support/generated_run.h"
#include "support/support.h"

#include <stdio.h>

static void save_generated(const char *name, int processes, double slowness) {
    Results results = generate_run(processes, slowness);
    save(&results, name);
    results_free(&results);
}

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

static const char *whole_page(void) {
    save_generated("whole.h5", 10, 1);
    return report_on("whole");
}

/* Holds what a command prints in $T/FOLDER against the snapshot FOLDER/NAME. */
static void assert_kept(const char *folder, const char *name, const char *command) {
    char snapshot[64];
    snprintf(snapshot, sizeof snapshot, "%s/%s", folder, name);
    assert_snapshot(expect(0, "cd $T/%s; export LC_ALL=C; %s", folder, command), snapshot);
}

/* SVG varies with gnuplot's version. So a chart is held by its data, and by the words that its script begins with. */
static void assert_page_kept(const char *folder) {
    assert_kept(folder, "report.md", "cat report.md");
    assert_kept(folder, "report.html", "sed -E '/^<style>/,/^<.style>/d; s/ src=\"data:[^\"]*\"//g' report.html");
    assert_kept(folder, "charts.txt",
                "for f in *.dat; do echo \"==> $f\"; sed '/^#/d; /^$/q' ${f%dat}gp; cat $f; done");
}

TEST(the_page_of_a_real_run_is_as_it_was_and_each_chart_can_be_redrawn) {
    assert_contains(expect(0, "$LT report " H200_RUN " -o $T/h200"), "/h200/report.html\n");
    assert_page_kept("h200");
    expect(0, "cd $T/h200; test $(grep -c '^!\\[' report.md) = $(ls *.svg | grep -vc -- -narrow) && "
              "grep -oP '^!\\[.*\\]\\(\\K[^)]*' report.md | xargs ls");
    expect(0, "cd $T/h200; for f in *.svg; do mv $f old; said=$(gnuplot ${f%%.svg}.gp 2>&1) && test -z \"$said\" && "
              "cmp -s $f old || { echo $f $said; exit 1; }; done");
    /* No line of times crosses a size that was not measured. */
    assert_contains(expect(0, "sed 1d $T/h200/encoder-size-records4.dat | cut -d ' ' -f 1 | tr '\\n' ,"),
                    "15,,20,,,15,17,18,20,,,");
}

/* The figures here and in the next tests are worked out by hand from those of the generated run. */
TEST(the_findings_follow_from_the_data) {
    const char *text = whole_page();
    SAYS(text, ("# Kernel launch costs on " GENERATED_GPU),
         ("each costs 5.00 µs in one stream; 1.00 µs as a node of a graph in a process that has used several streams; "
          "10.0 µs if the host waits"),
         "starts 5.00 µs after the call, by clocks that agree within 0.600 µs",
         "8.00 µs with a spinning wait; 30.0 µs with a blocking wait; 3.00 µs with no launch",
         "300 ms on its context. Its first launch then takes 2.00 ms with native code; 90.0 ms if",
         "eager loading takes 2.00× as long as lazy",
         "more than 100 µs under sync; between 10.0 and 30.0 µs (about 18) under stream; 3.00 µs or less under graph",
         "a graph is 5.00× as fast as one stream; its 1.50 ms of set-up is repaid after 4 replays",
         "updating its nodes is 3.00×", "pinned memory, at 4096 KiB, is 3.00×", "8.00× as fast as 256 small ones",
         "in 4 streams is 1.60× as fast", "Calls block once about 1022 launches", "runtime API costs 4.00 µs",
         "4096 argument bytes it takes 1.50× as long", "4 host threads it is 2.00×",
         "At grid=16, use fused/stream, 5.00× as fast as split/graph; against split/stream, a graph alone gives 2.00×",
         "At grid=256, use split/graph, 1.25×",
         "2.00× as fast as cublas-batched/graph; against cublas/stream, a graph alone gives a slow-down",
         "The run saw no throttling");
    SAYS(text, "a stream for each lane does not clearly differ from one stream",
         "split/graph (not clearly ahead of fused/graph)", "the driver API does not clearly differ",
         "split/stream overtakes fused/stream between grid=64 and 256",
         "split/graph overtakes fused/stream between grid=64 and 256");
    SAYS(text, "(said of the V100) | less here");
    assert_lacks(text, "ot measured");
    assert_lacks(text, "Autonomys"); /* the run has no encoder */
    assert_lacks(text, "with care");
}

TEST(too_few_processes_name_no_winner) {
    save_generated("few.h5", 3, 1);
    const char *text = report_on("few");
    assert_lacks(text, "× as fast");
    assert_lacks(text, "overtakes");
    assert_kept("few", "findings.md", "sed '/^## Where the time goes/,$d' report.md");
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
    SAYS(report_on("lanes"), "streams alone give 1.12×", "No call blocked with up to 2048");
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
    assert_lacks(report_on("doubtful"), "saw no throttling");
    assert_kept("doubtful", "report.md", "cat report.md");
    expect(1, "grep -L 'INCOMPLETE RUN' $T/doubtful/*.svg | grep .");
}

TEST(the_charts_hold_the_right_figures_from_the_right_observer) {
    SAYS(whole_page(), "matmul-batch/cublas/stream/n=32 launches, up to 30 names; cupti slowed it 2.00×",
         "| even_kernel | 50 | 8.00 µs |", "aligned to the host's clock within 0.400 µs");
    SAYS(expect(0, "cat $T/whole/parts.gp"), "stream: 5.20 µs under stamps, 5.00 µs unobserved",
         "call 1.30; kernel 2.60, gap 2.57, rest 0.03", "call 2.60; until its start 5.20, kernel 5.20");
    SAYS(expect(0, "cat $T/whole/latency-*.gp"), "stream: 5.20 and 5.20 (stamps slowed it 1.03×)",
         "doorbell, until seen: 3.00 and 15.0 (unobserved)");
    /* What only the picture can show: each of four strategies has one dark stroke for its call, and one in the key. */
    assert_string_equal(
        expect(0, "tr -d '\\n' <$T/whole/parts.svg | grep -o \"stroke='rgb( 51,  51,  51)'[^>]*\" | grep -o L | wc -l"),
        "8\n");
    /* And two curves are dashed, as are their strokes in the key. */
    assert_int_equal(count_of(expect(0, "cat $T/whole/latency-lone.svg"), "stroke-dasharray='"), 4);
    SAYS(expect(0, "cat $T/whole/break-even.gp"), "'4, for 1.50 ms'", "'9, for 3.50 ms'", "'never'");
    SAYS(expect(0, "cat $T/whole/break-even-totals.dat"), "\n100 50 ", "\n100 11.5 ", "\n3.75 1.875 ");
    SAYS(expect(0, "cat $T/whole/graph-nodes-shapeline.dat"), "\n5 30 ", "\n500 3000 ", "\n500 900 ");
    SAYS(expect(0, "cat $T/whole/busy.dat"), "\n3 60 ", "\n10 83.33");
    SAYS(expect(0, "cat $T/whole/empty-timeline.dat"), "\n0 1.3 0 0\n", "\n2.6 5.2 1 2\n");
    expect(1, "grep -iwE 'nan|inf' $T/whole/{report.md,*.dat}");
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
    assert_contains(expect(2, "$LT report $T/small.h5 --format pgn"), "did you mean 'png'");
    assert_contains(expect(2, "$LT report $T --format png"), "is a folder");
}

TEST(the_findings_outlive_a_failure_of_gnuplot) {
    save_generated("whole.h5", 10, 1);
    expect(0, "ln -s /bin/false $T/gnuplot");
    assert_contains(expect(3, "PATH=$T:$PATH $LT report $T/whole.h5 -o $T/blocked"), "gnuplot");
    SAYS(expect(0, "cat $T/blocked/report.html"), "What to use when", "Some charts are missing");
}

TEST(a_borrowed_run_is_labelled_on_the_page) {
    save_generated("whole.h5", 10, 1);
    assert_contains(expect(0, "CUDA_VISIBLE_DEVICES= $LT run encoder/cpu --quick --processes 1 --charts -o $T/cpu.h5 "
                              "--reference $T/whole.h5"),
                    "Report of that other machine: ");
    SAYS(expect(0, "cat $T/cpu-reference-charts/report.html"), "<title>RECORDED ON ANOTHER MACHINE: ",
         "<h1>RECORDED ON ANOTHER MACHINE: ", "Nothing on this page was measured on the machine that made it");
    assert_contains(report_on("cpu"), "on a machine with no GPU");
}

static void write_both(void) {
    save_generated("whole.h5", 10, 1);
    Results results = generate_run(10, 2);
    facts_set(&results.machine, "gpu", GENERATED_GPU " 2");
    FOR_EACH (row, results.cases)
        if (!text_equal(row->workload, "solver"))
            text_replace(&row->status, text_copy("skipped"));
    save(&results, "slow.h5");
    results_free(&results);
    assert_contains(expect(2, "cd $T; $LT report whole.h5 absent.h5 slow.h5 -o both"),
                    "Side by side: both/report.html");
}

TEST(several_files_stand_side_by_side) {
    write_both();
    expect(0, "cd $T/both; ls whole/report.html slow/report.html solver-machines.svg");
    assert_page_kept("both");
    SAYS(expect(0, "cat $T/both/report.md"), "Of 9 cases in common: 0 faster, 9 slower", ", 0.500× |");
}

/* What tests/report/check_page.html prints. Chromium's sandbox cannot start as root, and no host name resolves. */
static const char *browse(const char *folder) {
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
    return text;
}

TEST(chromium_shows_the_pages_whole_and_legible_on_a_phone) {
    skip_without_program("chromium");
    write_both();
    expect(0, "$BUILD/launchtax report " H200_RUN " -o $T/h200");
    static const char *const pages[] = {"both", "both/whole", "h200"};
    for (size_t i = 0; i < COUNT_OF(pages); i++)
        assert_lacks(browse(pages[i]), "PROBLEM");
}

static const lt_suite suites[] = {LT_DEFAULT, LT_FULL};

static const char *report_on_suite(lt_suite suite) {
    Results results = generate_suite(suite);
    save(&results, "suite.h5");
    results_free(&results);
    return expect(0, "cd $T; $BUILD/launchtax report suite.h5 -o suite >/dev/null && cat suite/report.md");
}

/* The findings look for cases by name, so this fails if a workload's keys or sweeps drift away from them. */
TEST(the_real_suites_answer_every_question) {
    for (size_t i = 0; i < COUNT_OF(suites); i++) {
        const char *text = report_on_suite(suites[i]);
        SAYS(text, "**A lone launch.**", "eager loading", "**When launches stop", "**New arguments.**",
             "a stream for each lane", "as pageable", "small ones", "overlapping copies", "host threads",
             "argument bytes", "**The queue.**");
        SAYS(text, "**The price of several streams.**", "| A launch costs 20", "under 5 s on a GPU",
             "under 2 minutes on a CPU");
        expect(1, "grep -iwE 'nan|inf' $T/suite/{report.md,*.dat}");
    }
}

TEST(the_real_suites_fit_their_charts_in_chromium) {
    skip_without_program("chromium");
    for (size_t i = 0; i < COUNT_OF(suites); i++) {
        report_on_suite(suites[i]);
        assert_lacks(browse("suite"), "PROBLEM");
    }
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
    SAYS(report_on("crowded"), "use fused/graph", "are left to the table");
    SAYS(expect(0, "cat $T/crowded/matmul-chain-strategies-*.gp"), "'fused/graph'", "'cublas/stream'");
}

TEST(a_run_through_the_worker_gets_a_timeline_from_its_stamps) {
    skip_without_stand_in();
    expect(0, "$LT run toy --worker $WORKER --processes 6 --charts -o $T/toy.h5");
    expect(0, "$LT run odd/copying/stream/size=2 --worker $WORKER --processes 1 -o $T/copying.h5");
    SAYS(report_on("copying"), "a copy under stamps, looks idle");
    SAYS(expect(0, "cat $T/toy-charts/report.md"), "**toy", "fold\\<\"a\", 'b'\\>",
         "observed launches have their record");
    SAYS(expect(0, "cat $T/toy-charts/toy-timeline.gp"), "graph: stamps slowed it");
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

TEST(hostile_names_stay_text_in_markdown) {
    SAYS(report_on_hostile_names(), "| \\</td\\>\\<script\\>document",
         "\\]\\]\\>\\|\\`touch pwned\\`\\*\\_\\[x\\](y)\\\\U+0000");
    expect(0, "cd $T; ! test -e hostile/pwned && iconv -f utf8 -t utf8 hostile/*.{md,html,svg} >/dev/null");
}

TEST(hostile_names_stay_text_in_chromium) {
    skip_without_program("chromium");
    report_on_hostile_names();
    const char *text = browse("hostile");
    SAYS(text, "&lt;/td&gt;&lt;script&gt;document.write('&lt;hr&gt;')",
         "k&lt;a::b&lt;3&gt;&gt;&amp;amp;&amp;#x0;]]&gt;|", "bad ?? bytes", "核函数");
    assert_lacks(text, "PROBLEM");
}
