/* Workloads in Python, end to end, on stand-ins whose virtual clocks make every figure known. */
#include "support/words.h"

#include "analysis/lookup.h"
#include "render/format.h"

#define PACKAGES "PYTHONDONTWRITEBYTECODE=1 PYTHONPATH=$PWD/tests/stand_in/python"
#define QUICKLY " --python $T/bare-python --case-ms 1 --patience 0 "
#define RUN "$T/bin/launchtax run --worker tests/python/workloads.py" QUICKLY
#define ONCE RUN "--processes 1 --no-trace "

static void skip_without_new_python(void) {
    if (shell("python3 -c 'import sys; sys.exit(sys.version_info < (3, 10))'").status != 0)
        skip_because("no Python of 3.10 or later");
}

/* A command whose built-in worker has the real cases and a simulated GPU, and a Python with no package installed. */
static void prepare(void) {
    skip_without_stand_in();
    skip_without_new_python();
    expect(0, "mkdir $T/bin; cp $LT $T/bin; ln -s $PWD/python $T/bin; "
              "ln -s $PWD/tests/stand_in/toy-for-empty $T/bin/launchtax-worker; "
              "echo \"#!/bin/sh\n" PACKAGES " exec '$(python3 -c 'import sys; print(sys.executable)')' -S \"'\"$@\"' "
              ">$T/bare-python; chmod +x $T/bare-python");
}

static const CaseRow *row_of(const Results *results, const char *key_start) {
    return &results->cases.items[case_row(results, key_start)];
}

TEST(the_package_passes_its_own_tests) {
    skip_without_new_python();
    expect(0, PACKAGES ":python python3 tests/python/test_package.py");
}

TEST(a_python_file_gets_true_times_intervals_and_records) {
    prepare();
    const char *text = expect(0, RUN "--processes 6 --charts -o $T/run.h5 chain");
    assert_line(text, "4", "split", "45.0", "40.5", "8.50", "4.76x");
    assert_line(text, "split", "length=4", "2 MiB");
    const Results *results = load("run.h5");
    long stream = case_row(results, "chain/split/stream/length=4"),
         graph = case_row(results, "chain/split/graph/length=4");
    assert_near(item_time(results, stream).low, 40500, 0.01);
    assert_near(graph_setup_ns(results, graph), 4 * 5000 + 100000 + (13000 - 8500), 0.01);
    assert_near(break_even_replays(results, graph, stream), ceil(124.5 / (40.5 - 8.5)), 0);
    assert_int_equal(results->processes.count, 6 + 1); /* none for stamps */
    assert_int_equal(results->cases.items[stream].launches, 40);
    assert_int_equal(traced_summary(results, graph)->found, 40 * traced_summary(results, graph)->rounds);
    assert_int_equal(traced_summary(results, stream)->call_ns, 40 * 7000);
    assert_int_equal(results->launches.items[5].step, 1);
    assert_int_equal(results->notes.count, 0);
    assert_int_equal(row_of(results, "chain/fused/graph")->traits,
                     STRATEGY_GRAPH | TRAIT_FUSED | TRAIT_ONE_LANE | TRAIT_NO_PDL);
    assert_string_equal(facts_get(&results->machine, "python_torch"), "1.0");
    assert_line(expect(0, "cat $T/run-charts/report.md"), "split/graph", "length=4", "2 MiB");
}

TEST(a_wrong_variant_and_a_scheduler_in_a_graph_fail_their_checks) {
    prepare();
    expect(1, ONCE "-o $T/run.h5 mismatch training");
    const Results *results = load("run.h5");
    assert_int_equal(results->cases.count, 6 + 9);
    FOR_EACH (row, results->cases) {
        bool wrong = text_equal(row->variant, "wrong") || text_equal(row->key, "training/plain/graph/rate=scheduled");
        assert_int_equal(row->wrong, wrong);
        assert_int_equal(case_ok(row), !wrong);
    }
}

TEST(a_graph_with_fewer_launches_than_its_eager_calls_is_flagged) {
    prepare();
    assert_line(expect(0, RUN "--processes 1 -o $T/run.h5 strays last"), "strays/plain/graph", "leave work out", "10",
                "20");
    assert_int_equal(load("run.h5")->notes.count, 1);
}

TEST(a_capture_that_fails_is_skipped_with_its_cause) {
    prepare();
    assert_line(expect(0, ONCE "-o $T/run.h5 waits last"), "skipped", "waits/plain/graph", "stream is capturing",
                ".py:");
    const Results *results = load("run.h5");
    FOR_EACH (row, results->cases)
        assert_int_equal(case_ok(row), !text_equal(row->key, "waits/plain/graph/"));
}

TEST(whatever_ends_one_workload_the_rest_still_run) {
    prepare();
    expect(3, ONCE "--timeout 3 -o $T/run.h5 raises lacks hangs crashes spoils last");
    const Results *results = load("run.h5");
    assert_names(row_of(results, "raises/plain/graph")->reason, "ZeroDivisionError", "workloads.py:");
    assert_names(row_of(results, "lacks/")->reason, "no_such_framework", "workloads.py:");
    assert_names(row_of(results, "hangs/first/sync")->reason, "hung", "3");
    assert_names(row_of(results, "hangs/second/sync")->reason, "hung", "3");
    assert_names(row_of(results, "crashes/")->reason, "crashed");
    FOR_EACH (row, results->cases)
        assert_string_equal(row->status, text_equal(row->workload, "last") ? "ok" : "failed");
    size_t hung = 0;
    FOR_EACH (process, results->processes)
        hung += text_starts(process->outcome, "hung");
    assert_int_equal(hung, 2); /* once for each variant, and not for each case */
}

TEST(the_gate_catches_ten_percent_and_lists_a_new_version) {
    prepare();
#define SIDE \
    "$T/bin/launchtax run --worker tests/python/workloads.py" QUICKLY "--processes 1 --no-trace -o {} last/*/stream"
    expect(0, "$LT gate --pairs 6 --base '" SIDE "' --new '" SIDE "'");
    const char *text =
        expect(1, "$LT gate --pairs 6 --base '" SIDE "' --new 'STAND_IN_TORCH=1.1 STAND_IN_OWN_NS=6050 " SIDE "'");
    assert_line(text, "last/plain/stream", "+10.0%");
    assert_line(text, "python_torch", "1.0", "1.1");
}

TEST(bad_files_settings_and_pythons_are_named) {
    prepare();
    expect(0, "cd $T; touch none.py; echo 'def (' >syntax.py; printf '\\nimport absent\\n' >import.py");
    static const Mistake mistakes[] = {
        {"--worker $T/missing.py", {"missing.py"}},
        {"--worker $T/none.py", {"none.py", "@launchtax.workload"}},
        {"--worker $T/syntax.py", {"SyntaxError", "syntax.py:1"}},
        {"--worker $T/none.py --python $T/nothing", {"nothing", "--python"}},
        {"--worker tests/python/workloads.py --set width=2", {"width", "length"}},
        {"--worker tests/python/workloads.py chain --set length=long", {"length", "long"}},
        {"front-end --python $T/nothing", {"nothing", "--python"}},
        {"front-end/jax-jit/graph/arguments=1", {"jax-jit", "stream"}},
        {"'*/triton/*'", {"--full"}},
        {"frontend", {"frontend", "front-end"}},
        {"front_end/triton", {"front_end", "front-end"}},
        {"bench.py", {"bench.py", "--worker"}},
        {"--worker $T/none.py --python true", {"true", "--python"}},
    };
    for (size_t i = 0; i < COUNT_OF(mistakes); i++)
        assert_told(&mistakes[i], expect(2, "$LT list --python $T/bare-python %s", mistakes[i].input));
    /* This one names the machine's own Python, so it has no snapshot. */
    assert_names(expect(2, "$LT list --python $T/bare-python --worker $T/import.py"), "absent", "import.py:2",
                 "--python");
}

TEST(front_end_is_only_in_the_full_suite_or_by_name_and_nothing_else_needs_python) {
    skip_without_new_python();
    assert_lacks(expect(0, "$LT list --python $T/nothing; $LT list --full llm --python $T/nothing"), "front-end");
    assert_contains(expect(0, "$LT list --full"), "\nfront-end/triton/graph/arguments=16\n");
    const char *text = expect(0, "$LT list --full --python $T/nothing");
    assert_line(text, "leaving out front-end", "--python");
    assert_contains(text, "\nempty/kernel/stream/");
    assert_string_equal(expect(0, "$LT list 'front-end/*jit' busy/*/sync --set arguments=2,ns=7"),
                        "busy/kernel/sync/ns=7,launches=200\n"
                        "empty/kernel/stream/launches=500,lanes=1\nempty/kernel/graph/launches=500,lanes=1\n"
                        "front-end/jax-jit/stream/arguments=2\n");
}

TEST(front_ends_are_checked_split_and_set_beside_c_and_absent_ones_are_skipped) {
    prepare();
    const char *text =
        expect(0, "STAND_IN_LAUNCH_NS=5000 $T/bin/launchtax run" QUICKLY "--quick --charts -o $T/run.h5 front-end");
    assert_line(text, "skipped", "jax is not installed");
    assert_lacks(text, "PARTIAL");
    const Results *results = load("run.h5");
    assert_near(item_time(results, case_row(results, "front-end/torch-in-place/stream")).centre, 10025, 0.01);
    assert_near(item_time(results, case_row(results, "front-end/torch-new/graph")).centre, 1045, 0.01);
    /* The traced calls from C and from Python both take 7 us, so the driver's part is the untraced launch from C. */
    assert_string_equal(expect(0, "grep -v '^#' $T/run-charts/front-ends.dat | head -2"),
                        "6.01 6.01 6.01 6.01 1.018\n10.025 10.025 10.025 6.01 1.045\n");
    assert_line(expect(0, "cat $T/run-charts/report.md"), "torch-in-place", "10.0");
}

TEST(a_run_of_many_front_ends_prints_them_and_draws_no_chart_of_all_their_sizes) {
    skip_without_program("gnuplot");
    expect(0, "$LT report results/reference/front-end.h5 -o $T/page");
    expect(0, "test -s $T/page/front-ends.svg && test ! -e $T/page/front-end-size.svg");
    const char *text = expect(0, "cp results/reference/front-end.h5 $T; CUDA_VISIBLE_DEVICES= $LT run --quick "
                                 "--reference $T/front-end.h5 --processes 1 -o $T/run.h5");
    const Results *results = load("front-end.h5");
    long numba = case_row(results, "front-end/numba/stream/arguments=16");
    assert_line(text, "numba", figure_text(item_time(results, numba).centre / 1000));
}

TEST(bare_loops_agree_only_if_enough_front_ends_were_measured) {
    skip_without_new_python();
#define LOOPS PACKAGES ":python python3 -S tools/overhead/front_end_loops.py"
    assert_line(expect(0, LOOPS " torch-new"), "torch-new", "10.03", "10.01", "+0.1%");
    assert_line(expect(1, LOOPS " torch-new jax-jit"), "jax-jit", "skipped");
    assert_line(expect(1, LOOPS), "3 front ends", "10 should");
}

TEST(an_installed_command_finds_the_package_and_leaves_nothing_in_it) {
    skip_without_new_python();
    expect(0, "PREFIX=$T/there DESTDIR= scripts/install/place install $BUILD");
    assert_contains(expect(0, "cd $T; there/bin/launchtax list --worker there/share/launchtax/model.py"),
                    "mlp/compiled/graph/batch=64\n");
    assert_contains(expect(0, "$T/there/bin/launchtax list front-end"), "front-end/cuda-core/");
    assert_string_equal(expect(0, "find $T/there -name __pycache__"), "");
}

TEST(the_manual_shows_the_example_as_it_is) {
    expect(0,
           "sed -n '/^```python/,/^```$/{/^```$/q; /^```/!p}' docs/workloads.md | diff - examples/workload/model.py");
}
