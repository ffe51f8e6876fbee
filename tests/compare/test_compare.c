/* `compare` and `gate`. */
#include "support/support.h"

#include "common/json.h"
#include "compare/attribution.h"

#include <stdio.h>

/* `bench FILE NAME:NS...` writes Google Benchmark JSON with $N repetitions, which spread by $SPREAD thousandths. */
#define BENCH "cd $T; bench=$OLDPWD/tests/stand_in/benchmark; "

TEST(each_of_the_five_verdicts_is_given_and_sets_the_exit_status) {
    const char *text = expect(
        1, BENCH "$bench a.json same:100 slow:100 fast:100 near:100 gone:100; "
                 "$bench b.json same:101 slow:120 fast:70 near:105 added:5; $LT compare a.json b.json | tr -s ' '; "
                 "exit ${PIPESTATUS[0]}");
    assert_contains(text, "\nslower slow 100 ns 121 ns +20.0% [+19.");
    assert_contains(text, "\nfaster fast");
    assert_contains(text, "\nsame same");
    assert_contains(text, "\ninconclusive near");
    assert_contains(text, "missing from the new results");
    assert_contains(text, "Unpaired, 20 against 20 samples");
    assert_contains(text, "REGRESSION: 1 slower, 2 not comparable, 1 inconclusive, 1 faster, 1 same\n");
    expect(0, BENCH "$LT compare a.json b.json same fast near added");
    expect(3, BENCH "$LT compare a.json b.json same near --strict");
    expect(3, BENCH "$LT compare a.json b.json same gone");
    expect(3, BENCH "$LT compare a.json b.json added");
    expect(0, BENCH "$LT compare a.json b.json slow --margin 25%%");
    assert_contains(expect(2, BENCH "$LT compare a.json b.json slwo"), "did you mean 'slow'?");
}

TEST(too_few_runs_is_never_a_pass) {
    assert_contains(expect(3, BENCH "N=5 $bench a.json x:1 y:1; $LT compare a.json a.json --paired"),
                    "too few runs: with 2 cases it takes 6 pairs");
    assert_contains(expect(3, BENCH "N=3 $bench a.json x:1 y:1; $LT compare a.json a.json"),
                    "it takes 4 repetitions a side");
    expect(0, BENCH "N=6 $bench a.json x:1 y:1; $LT compare a.json a.json --paired");
}

TEST(pairing_sees_through_a_drift_that_both_sides_share) {
    expect(0, BENCH "export SPREAD=50; $bench a.json x:100; $bench b.json x:110; $LT compare a.json b.json | grep "
                    "'would settle it'");
    expect(1, BENCH "$LT compare a.json b.json --paired");
}

TEST(benchmark_files_are_read_as_tools_write_them) {
    char *clean = text_copy(expect(0, BENCH "$bench a.json x:2000; $LT compare a.json a.json"));
    static const char *const edits[] = {
        "(printf '\\xef\\xbb\\xbf'; sed 's/$/\\r/' a.json)",
        "sed 's/, \"time_unit\": \"ns\"/e-3, \"time_unit\": \"us\"/' a.json",
        "sed 's/\"benchmarks\": \\[/&{\"name\": \"x_cv\", \"run_type\": \"aggregate\", \"real_time\": NaN, \"a\": "
        "-Infinity},/' a.json",
    };
    for (size_t i = 0; i < COUNT_OF(edits); i++)
        assert_string_equal(expect(0, BENCH "%s >b.json; $LT compare a.json b.json", edits[i]), clean);
    free(clean);
    static const char *const faults[][2] = {
        {"head -c 300 a.json", "truncated"},
        {"sed 's/:/;/' a.json", "damaged JSON: line 1"},
        {"echo '[1]'", "not Google Benchmark's"},
        {"sed 's/version\": 1/version\": 2/' a.json", "update launchtax"},
        {"echo '{\"benchmarks\": []}'", "has no benchmarks"},
        {"sed 's/\"ns\"/\"ticks\"/' a.json", "time_unit"},
        {"sed 's/\"x\"/7/' a.json", "has no name"},
    };
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        assert_contains(expect(2, BENCH "%s >b.json; $LT compare a.json b.json", faults[i][0]), faults[i][1]);
}

static void slow_down(Results *results, const char *key, bool host, bool kernel) {
    long slowed = case_row(results, key);
    int64_t added_ns = 0;
    FOR_EACH (row, results->summary) {
        if (row->case_row != slowed)
            continue;
        added_ns = added_ns ? added_ns : row->low_ns * 2 / 5;
        row->low_ns += added_ns;
        row->host_ns += host ? added_ns : 0;
        if (row->kernel_ns != ABSENT)
            *(kernel ? &row->kernel_ns : &row->gap_ns) += added_ns;
    }
}

TEST(a_slower_case_names_the_part_that_moved_and_what_differs) {
    Results *results = load_h200_run();
    slow_down(results, "empty/kernel/stream/", true, false);
    slow_down(results, "empty/kernel/graph/", false, false);
    slow_down(results, "encoder/split/graph/k=20", false, true);
    facts_set(&results->machine, "driver", "999");
    save(results, "slow.h5");
    expect(1, "cd $T; $LT compare h200.h5 slow.h5 -o v.json");
    json_t *verdicts = json_load_file(scratch_path("v.json"), 0, NULL);
    assert_int_equal(json_field_long(json_object_get(verdicts, "counts"), "slower"), 3);
    for (size_t i = 0; i < 3; i++) {
        const json_t *slower = json_array_get(json_object_get(verdicts, "cases"), i);
        const char *key = json_field_text(slower, "key");
        assert_string_equal(json_field_text(slower, "part"), strstr(key, "encoder") ? "kernel"
                                                             : strstr(key, "graph") ? "gap"
                                                                                    : "host call");
    }
    assert_contains(json_string_value(json_array_get(json_object_get(verdicts, "differences"), 0)), "-> 999");
    json_decref(verdicts);
}

TEST(no_part_explains_more_than_the_whole_slowdown) {
    Metric base = {0}, new = {0};
    PUSH(base.observations, (Observation){.ns = 1000, .host_ns = 500});
    PUSH(new.observations, (Observation){.ns = 1100, .host_ns = 800});
    assert_string_equal(explain_slowdown(&base, &new, 100, &(const char *){0}), "host call +100 ns, of +100 ns");
    free(base.observations.items);
    free(new.observations.items);
}

TEST(another_gpu_and_a_case_that_is_now_skipped_or_wrong_never_pass) {
    Results *results = load_h200_run();
    expect(0, "cd $T; $LT compare h200.h5 h200.h5");
    text_replace(&results->cases.items[0].status, text_copy("skipped"));
    save(results, "b.h5");
    assert_contains(expect(3, "cd $T; $LT compare h200.h5 b.h5"), "now skipped");
    text_replace(&results->cases.items[0].status, text_copy("failed"));
    text_replace(&results->cases.items[0].reason, text_copy(WRONG_RESULT "off by one"));
    save(results, "b.h5");
    assert_contains(expect(1, "cd $T; $LT compare h200.h5 b.h5"), "WRONG RESULT");
    facts_set(&results->machine, "gpu", "Other");
    save(results, "b.h5");
    assert_contains(expect(3, "cd $T; $LT compare h200.h5 b.h5 encoder"), "another GPU");
    expect(0, "cd $T; $LT compare h200.h5 b.h5 encoder --any-machine");
}

TEST(every_form_keeps_a_hostile_name_as_text) {
    expect(1, BENCH "name='<img src=x>|`touch pwned`*@me&\\\"'\\''_'; $bench a.json \"$name:100\" b:100; $bench b.json "
                    "\"$name:150\" b:100; "
                    "$LT compare a.json b.json -o 'out/my report.md' -o out/junit.xml -o out/v.json");
    const char *markdown =
        expect(0, "cd $T/out; ! test -e pwned && grep -q 'touch pwned' my-report-changes.svg && cat 'my report.md'");
    assert_ptr_equal(strstr(markdown, "### REGRESSION: 1 slower, 1 same"), markdown);
    assert_contains(markdown, "<code>&#60;img src=x&#62;&#124;&#96;touch pwned&#96;&#42;&#64;me&#38;");
    assert_contains(markdown, "](my-report-changes.svg)");
    assert_contains(markdown, "<details><summary>1 unchanged</summary>");
    assert_contains(expect(2, BENCH "$LT compare a.json b.json -o b.json"), "never overwritten");
    assert_string_equal(
        expect_python(
            "xml", "-c 'import sys, xml.etree.ElementTree as t; s = t.parse(sys.argv[1]).getroot()[0]; "
                   "print(s.get(\"tests\"), s.get(\"failures\"), s[0][0].tag, s[0].get(\"name\"))' $T/out/junit.xml"),
        "2 1 failure <img src=x>|`touch pwned`*@me&\"'_\n");
}

TEST(the_gate_interleaves_by_a_seeded_coin_and_keeps_its_samples) {
    const char *text = expect(1, BENCH "export bench TMPDIR=\"$T/it's here\"; mkdir \"$TMPDIR\"; $LT gate --keep kept "
                                       "--base 'printf b >>order; N=3 $bench {} x:100 y:100' "
                                       "--new 'printf n >>order; N=3 $bench \"{}\" x:100 y:112'");
    assert_contains(text, "20 pairs. Margin 5%.");
    assert_contains(text, "REGRESSION: 1 slower, 1 same");
    assert_string_equal(expect(0, "fold -w2 $T/order | sort -u | xargs; wc -c <$T/order"), "bn nb\n40\n");
    assert_contains(expect(1, BENCH "$LT compare --paired kept/base.json kept/new.json"), "+12.0%");
}

TEST(a_command_that_goes_wrong_never_passes_the_gate) {
    static const struct {
        const char *command;
        int status;
        const char *message;
    } faults[] = {
        {"echo boom; exit 7", 3, "new| boom\nlaunchtax: in pair 1, the new command exited with status 7"},
        {"true", 2, "wrote no results"},
        {"echo junk >{}", 3, "no usable results"},
        {"$bench {} x:1 $([ $LAUNCHTAX_PAIR = 3 ] || echo y:1)", 3, "left it out"},
    };
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        assert_contains(
            expect(faults[i].status,
                   BENCH "export bench N=1; $LT gate -q --pairs 6 --base '$bench $BENCHMARK_OUT x:1 y:1' --new '%s'",
                   faults[i].command),
            faults[i].message);
    /* Both sides hang, since a sound one might miss so short a limit on a busy machine. */
    assert_contains(expect(3, "busy='while :; do echo busy; sleep 0.1; done'; "
                              "$LT gate -q --timeout 1 --base \"$busy\" --new \"$busy\""),
                    "ran for 1 s");
}

TEST(the_gate_catches_slower_launch_calls_and_spares_the_graph) {
    skip_without_stand_in();
    const char *text = expect(
        1, "run='$LT run --worker $WORKER --quick --processes 1 --case-ms 1 -o {}'; "
           "$LT gate --pairs 8 --base \"$run\" --new \"STAND_IN_DRIVER=2.0 STAND_IN_LAUNCH_NS=4550 $run\" | tr -s ' '; "
           "exit ${PIPESTATUS[0]}");
    assert_contains(text, "slower toy/split/stream/size=10,lanes=1 5.50 us 6.05 us +10.0%");
    assert_contains(text, "host call +550 ns, of +550 ns");
    assert_contains(text, "same toy/split/graph");
    assert_contains(text, "differs: driver: 1.0 -> 2.0");
}

TEST(the_default_gate_names_at_most_thirty_real_cases) {
    const char *counts = expect(0, "keys=$(grep -v '^#' scripts/gate-cases.txt | sort); diff <(echo \"$keys\") <($LT "
                                   "list $keys | sort) && wc -l <<<\"$keys\"");
    assert_between(strtol(counts, NULL, 10), 1, 30);
    assert_contains(expect(2, "BASE=no-such-ref scripts/gate $T"), "is no commit");
}

TEST(one_failed_run_of_the_base_exempts_nothing) {
    assert_contains(
        expect(1, BENCH
               "export bench N=1; $LT gate -q --base '$bench {} x:1 $([ $LAUNCHTAX_PAIR = 3 ] || echo y:1)' --new "
               "'$bench {} x:1 y:2'"),
        "the base lacks some samples");
}

TEST(a_gate_that_stops_early_leaves_no_earlier_pass_and_keeps_its_samples) {
    expect(3, BENCH "export bench N=1; echo '### Passed' >s.md; $LT gate -o s.md --keep part --base '$bench {} x:1' "
                    "--new '[ $LAUNCHTAX_PAIR -lt 9 ] && $bench {} x:1'");
    assert_contains(expect(0, "cat $T/s.md"), "### NO VERDICT");
    assert_contains(expect(0, "cd $T; $LT compare --paired part/base.json part/new.json"), "9 pairs");
}

TEST(a_hopeless_gate_stops_after_one_pair) {
    assert_lacks(expect(2, BENCH "export bench; $LT gate --base '$bench {} x:1' --new '$bench {} x:1' xx"), "pair 2");
    assert_lacks(
        expect(3, BENCH "export bench; $LT gate --pairs 5 --base '$bench {} x:1 y:1' --new '$bench {} x:1 y:1'"),
        "pair 2");
}

#define GATE                                                                                                         \
    "run='$LT run -q --worker $WORKER --quick --processes 1 --case-ms 1 -o {}'; $LT gate --pairs 6 --base \"$run\" " \
    "--new "

TEST(the_gate_passes_on_what_went_wrong_in_its_runs) {
    skip_without_stand_in();
    assert_contains(expect(0, GATE "\"STAND_IN_BUSY=1 $run\""), "warning: new: another process is using this GPU");
    assert_contains(expect(3, GATE "\"STAND_IN_TRACE=refused $run\""), "another tool holds CUPTI");
}

static void multiply_launches(Results *results, const char *key, double launches, double items, double time) {
    long changed = case_row(results, key);
    CaseRow *row = &results->cases.items[changed];
    row->launches = llround((double)row->launches * launches);
    row->items = llround((double)row->items * items);
    FOR_EACH (summary, results->summary) {
        int64_t *times[] = {&summary->low_ns, &summary->host_ns, &summary->kernel_ns, &summary->call_ns};
        for (size_t i = 0; summary->case_row == changed && i < COUNT_OF(times); i++)
            *times[i] = *times[i] == ABSENT ? ABSENT : llround((double)*times[i] * time);
    }
}

#define STREAM "empty/kernel/stream/launches=500,lanes=1"

TEST(a_change_in_the_number_of_launches_is_said_first) {
    static const struct {
        double launches, items, time;
        const char *remark;
        int status;
        bool is_the_cause;
    } changes[] = {
        {1.4, 1, 1.4, "500 -> 700 launches a round", 1, true},
        {1.02, 1, 1.5, "500 -> 510 launches a round; ", 1},
        {0.5, 1, 0.5, "500 -> 250 launches a round", 0},
        {1.2, 1.2, 1.2, "500 -> 600 launches a round, 500 -> 600 items a round", 0},
    };
    for (size_t i = 0; i < COUNT_OF(changes); i++) {
        Results *results = load_h200_run();
        multiply_launches(results, STREAM, changes[i].launches, changes[i].items, changes[i].time);
        save(results, "more.h5");
        assert_contains(expect(changes[i].status, "cd $T; $LT compare h200.h5 more.h5 " STREAM " -o v.json"),
                        "; the number of launches changed in 1\n");
        json_auto_t *verdicts = json_load_file(scratch_path("v.json"), 0, NULL);
        const json_t *verdict = json_array_get(json_object_get(verdicts, "cases"), 0);
        assert_memory_equal(json_field_text(verdict, "remark"), changes[i].remark, strlen(changes[i].remark));
        assert_int_equal(json_field_long(verdict, "new_launches"), llround(500 * changes[i].launches));
        assert_int_equal(text_equal(json_field_text(verdict, "part"), "launches"), changes[i].is_the_cause);
    }
    assert_contains(expect(0,
                           "cd $T; $LT gate -q --pairs 6 --keep k --base 'cp h200.h5 {}' --new 'cp more.h5 {}' " STREAM
                           " >/dev/null; $LT compare --paired k/base.json k/new.json " STREAM),
                    "500 -> 600 launches a round");
}

/* Waits until the process that wrote the file `pid` is gone. */
#define UNTIL_IT_ENDS "while kill -0 $(cat pid) 2>/dev/null; do sleep 0.05; done; "

TEST(a_killed_gate_leaves_no_pass_no_process_and_no_scratch_but_its_samples) {
    static const char *const wrappers[] = {"", "timeout 900", "setsid -w"};
    for (size_t i = 0; i < COUNT_OF(wrappers); i++) {
        const char *text = expect(
            0,
            BENCH
            "rm -rf pid k; mkdir -p tmp; export bench N=1; echo '### Passed' >s.md; echo 'echo $$ >pid; exec sleep "
            "900' >stall; "
            "TMPDIR=$T/tmp $LT gate -q -o s.md --keep k --base '$bench {} x:1' "
            "--new '[ $LAUNCHTAX_PAIR -lt 6 ] || %s sh stall; $bench {} x:1' & "
            "until [ -s pid ]; do sleep 0.05; done; kill -9 $!; " UNTIL_IT_ENDS
            "until rmdir tmp 2>/dev/null; do sleep 0.05; done; cat s.md; $LT compare --paired k/base.json k/new.json",
            wrappers[i]);
        assert_contains(text, "### NO VERDICT");
        assert_contains(text, "6 pairs");
    }
}

TEST(a_command_that_hangs_is_ended_with_all_that_it_started) {
    assert_contains(expect(3,
                           BENCH "echo 'echo $$ >pid; exec sleep 900' >stall; stall='timeout 900 sh stall; true'; "
                                 "$LT gate -q --timeout 2 --base \"$stall\" --new \"$stall\"; status=$?; " UNTIL_IT_ENDS
                                 "exit $status"),
                    "was killed");
    assert_contains(expect(3, "$LT gate -q --base 'kill -SEGV $$' --new 'kill -SEGV $$'"),
                    "crashed (Segmentation fault)");
}

TEST(a_place_that_cannot_be_written_is_refused_before_the_first_pair) {
    static const char *const options[][2] = {{"-o /proc/s.md", "cannot write /proc/s.md"},
                                             {"--keep /proc", "cannot write /proc/base.json"},
                                             {"--keep s.xml", "cannot create the folder"},
                                             {"--keep k -o k/new.json", "k/new.json exists"}};
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        assert_contains(expect(2,
                               "cd $T; echo passed >s.xml; $LT gate --base 'touch ran' --new 'touch ran' %s -o s.xml",
                               options[i][0]),
                        options[i][1]);
        assert_contains(expect(0, "cd $T; ! test -e ran && cat s.xml"), "errors=\"1\"");
    }
}

TEST(a_comparison_that_fails_leaves_no_earlier_pass) {
    static const char *const operands[][2] = {{"a.json cut.json", "truncated"},
                                              {"a.json gone.json", "No such file"},
                                              {"a.json a.json xx", "no case matches"},
                                              {"empty empty", "no result files"}};
    expect(0, BENCH "$bench a.json x:1; head -c 99 a.json >cut.json; mkdir empty");
    for (size_t i = 0; i < COUNT_OF(operands); i++) {
        expect(2, "cd $T; $LT compare a.json a.json -o s.txt && $LT compare %s -o s.txt", operands[i][0]);
        const char *text = expect(0, "cat $T/s.txt");
        assert_contains(text, "NO VERDICT");
        assert_contains(text, operands[i][1]);
    }
}

TEST(each_page_has_a_chart_of_its_own) {
    static const char *const pages[] = {"до", "после", "a b", "a-b", "a=b", "ab"};
    for (int again = 0; again < 2; again++)
        for (size_t i = 0; i < COUNT_OF(pages); i++)
            expect(0, BENCH "$bench a.json case%zu:1; $LT compare a.json a.json -o '%s.md'", i, pages[i]);
    for (size_t i = 0; i < COUNT_OF(pages); i++)
        expect(0, "cd $T; grep case%zu \"$(sed -n 's/^!.*(\\(.*\\))$/\\1/p' '%s.md')\"", i, pages[i]);
    assert_string_equal(expect(0, "ls $T/*.svg | wc -l"), "6\n");
}

TEST(characters_that_xml_forbids_never_reach_it) {
    expect(0, BENCH "$bench a.json 'a\\ufffe\\uffff\\u0001b:1' \"x$(printf 'я%%.0s' {1..60})end:1\"; "
                    "$LT compare a.json a.json -o j.xml -o s.md; grep 'я\\.\\.\\.я.*end' s-changes.svg");
    assert_string_equal(
        expect_python("xml",
                      "-c 'import sys, xml.etree.ElementTree as t; t.parse(sys.argv[2]); "
                      "print(ascii(t.parse(sys.argv[1]).getroot()[0][0].get(\"name\")))' $T/j.xml $T/s-changes.svg"),
        "'a\\\\ufffe\\\\uffff\\\\u0001b'\n");
}
