/* The lines, functions and modules that a profile names. The Python programs are in tests/profile/stacks/; PYTHON
 * chooses their interpreter. */
#include "analysis/sites.h"
#include "profile/show/summary.h"
#include "profile/show/tables.h"
#include "support/findings.h"
#include "trace/spool.h"

#define PYTHON "PYTHONDONTWRITEBYTECODE=1 PYTHONPATH=tests/stand_in ${PYTHON:-python3} -W ignore "

/* Stacks get a share of the run's time, and even a busy machine cannot use up that of an hour. */
#define STACKS "stacks older:3600 "

static const char *profile_python(const char *options, const char *program) {
    skip_without_collector();
    if (shell("${PYTHON:-python3} -c 'import sys; assert sys.version_info >= (3, 10)'").status != 0)
        skip_because("no Python 3.10");
    const char *text =
        expect(0, REAL_PROFILE "--costs " COSTS " %s -- sh -c '" PYTHON "tests/profile/stacks/%s'", options, program);
    assert_lacks(text, "Traceback");
    return text;
}

static void assert_kept_by_report_and_from(void) {
    expect(0, "$LT profile --from $T/p.h5 -o $T/again.h5; $LT report $T/p.h5 --details --no-charts >$T/first; "
              "$LT report $T/again.h5 --details --no-charts | diff - $T/first");
    assert_contains(expect(0, "cat $T/first"), "plain.py:17 (step)");
    expect(0, "$LT report $T/p.h5 -o $T/page");
    assert_contains(expect(0, "cat $T/page/step-0.svg"), "plain.py:12 (load)");
    assert_contains(expect(0, "$LT export $T/p.h5 --format csv --table frames"),
                    ",tests/profile/stacks/plain.py,17,step\n");
}

static void assert_compared_by_line(void) {
    expect(0, "mv $T/p.h5 $T/base.h5");
    profile_python("", "plain.py more");
    const char *text = expect(1, "$LT compare $T/base.h5 $T/p.h5");
    assert_line(text, "launches", "3", "+3", "tests/profile/stacks/plain.py:21 (step)");
    assert_line(text, "waits", "1", "+1", "tests/profile/stacks/plain.py:21 (step)");
}

TEST(a_python_programs_lines_are_named_by_profile_report_from_and_compare) {
    const char *text = profile_python("", "plain.py");
    assert_string_equal(script_of(load("p.h5")), "tests/profile/stacks/plain.py");
    assert_line(text, "cudaMemcpyAsync", "blocked", "tests/profile/stacks/plain.py:17 (step)");
    assert_line(text, "12", "24.0 us", "tests/profile/stacks/plain.py:16 (step)");
    assert_line(text, "cudaStreamSynchronize", "tests/profile/stacks/plain.py:30");
    assert_line(text, "tests/profile/stacks/plain.py:18 (step)", "contextlib.py:");
    assert_string_equal(where_text(actions()->list.items[0].advice.where), "tests/profile/stacks/plain.py:12 (load)");
    const Results *results = load("p.h5");
    AUTO_FREE char *paused_at = stack_text(results, find_site(results, 0, SITE_RESUMED, 0).pause);
    assert_string_equal(paused_at, "tests/profile/stacks/plain.py:12 (load)");
    assert_kept_by_report_and_from();
    assert_compared_by_line();
}

TEST(without_stacks_compare_names_the_range_or_else_the_kernel) {
    profile("", "20( push:model push:a 4( gemm=3000 ) pop push:b relu=1000 pop pop wait )");
    expect(0, "mv $T/p.h5 $T/base.h5");
    profile("", "20( push:model push:a 4( gemm=3000 ) pop push:b 3( relu=1000 ) pop pop wait )");
    assert_line(expect(1, "$LT compare $T/base.h5 $T/p.h5"), "launches", "2", "+2", "model > b");
    profile("", "20( 4( gemm=3000 ) read relu=1000 wait )");
    assert_line(expect(1, "$LT compare $T/base.h5 $T/p.h5 '*/waits'"), "+1", "cudaMemcpyAsync", SPOOL_PAGEABLE_COPY);
}

TEST(pytorchs_modules_and_loader_are_named) {
    if (shell("${PYTHON:-python3} -c 'import torch'").status != 0)
        skip_because("no PyTorch");
    const char *text = profile_python("", "modules.py");
    assert_line(text, "10", "20.0 us", "Net");
    assert_line(text, "8", "16.0 us", "· layers.* (Block)");
    assert_line(text, "2", "4.00 us", "· head (Block)");
    assert_contains(text, "DataLoader");
}

TEST(stacks_tell_layers_from_steps) {
    profile_python("", "layers.py");
    assert_counts(14, 14, 1);
}

TEST(only_adam_is_made_capturable_and_sgd_needs_nothing) {
    profile_python("", "libraries.py adam");
    assert_true(action(TOPIC_CAPTURE)->is_whole && need(TOPIC_CAPTURABLE));
    assert_contains(action(TOPIC_FUSE)->title, "Model");
    const char *text = profile_python("", "libraries.py adagrad");
    assert_true(!action(TOPIC_CAPTURE)->is_whole && need(TOPIC_EAGER_OPTIMISER));
    assert_lacks(text, "capturable");
    profile_python("", "libraries.py sgd");
    assert_true(action(TOPIC_CAPTURE)->is_whole && !actions()->blockers.count);
}

TEST(a_wait_in_a_library_is_never_the_users_to_move) {
    assert_lacks(profile_python("", "libraries.py scaler"), ".item()");
    assert_non_null(need(TOPIC_EAGER_OPTIMISER));
    assert_lacks(profile_python("", "libraries.py solver"), ".item()");
    assert_true(action(TOPIC_PIECES) && !action(TOPIC_CAPTURE));
}

TEST(a_library_in_a_checkout_and_compiled_code_anywhere_are_not_the_users) {
    profile_python("", "libraries.py checkout");
    assert_true(comes_first(TOPIC_GENERATE));
    assert_contains(expect(0, "$LT export $T/p.h5 --format csv --table frames | grep cabcdef"), "library");
    assert_contains(expect(0, "$LT export $T/p.h5 --format csv --table frames | grep launcher"), "library");
}

/* The collector asks it about graphs and arguments. */
static void stand_in_for_driver(void) {
    expect(0, "ln -s $BUILD/for-python/scripted.so $T/libcuda.so.1");
    setenv("LD_LIBRARY_PATH", scratch_path(""), 1);
}

TEST(a_value_that_pytorch_passes_to_its_own_graph_is_no_hazard) {
    stand_in_for_driver();
    profile_python("", "seeded.py random.py");
    assert_int_equal(actions()->hazards.count, 1);
    profile_python("", "seeded.py cuda/graphs.py");
    assert_int_equal(actions()->hazards.count, 0);
}

TEST(the_actions_speak_of_the_libraries_that_the_stacks_show) {
    const char *text = profile_python("", "libraries.py generate");
    assert_true(comes_first(TOPIC_GENERATE) && action(TOPIC_GENERATE)->is_capture);
    assert_contains(where_text(action(TOPIC_GENERATE)->advice.where), "forward) > transformers/cache_utils.py:1 (f)");
    assert_lacks(text, ".item()"); /* generate()'s own waits are not its user's to move */
    assert_lacks(text, "torch.cuda.graph");
    text = profile_python("", "libraries.py beams");
    assert_true(!listed_capture(actions()) && !strstr(text, "static"));
    profile_python("", "libraries.py decode");
    assert_contains(action(TOPIC_CACHE)->how, "StaticCache");
    profile_python("", "libraries.py recompile");
    assert_true(comes_first(TOPIC_COMPILING));
}

static char *first_nodes_stack(const char *file) {
    const Results *results = load(file);
    return stack_text(results, find_site(results, 0, SITE_NODE, 0).call);
}

TEST(the_nodes_that_a_library_captured_by_itself_go_to_the_line_that_replays_them) {
    stand_in_for_driver();
    profile_python("", "warm_up.py compiled");
    expect(0, "$LT profile --from $T/p.h5 -o $T/again.h5");
    AUTO_FREE char *compiled = first_nodes_stack("p.h5"), *again = first_nodes_stack("again.h5");
    assert_string_equal(compiled, "tests/profile/stacks/warm_up.py:22 > compiler.py:2 (model)");
    assert_string_equal(again, compiled);
    profile_python("", "warm_up.py model end_capture");
    AUTO_FREE char *captured = first_nodes_stack("p.h5");
    assert_string_equal(captured, "tests/profile/stacks/warm_up.py:19 > compiler.py:2 (model)");
}

TEST(a_thread_that_holds_the_gil_costs_the_stacks_and_hangs_nothing) {
    const char *text = profile_python("", "awkward.py hogged");
    assert_contains(text, "done\n");
    profile_note(text, "GIL");
    assert_near(figure("launches"), 16, 0);
}

TEST(a_backward_pass_has_the_stack_of_the_thread_that_waits_for_it) {
    assert_line(profile_python("", "awkward.py backward"), "(backward)", "torch/autograd/graph.py:2 (run)");
}

TEST(awkward_python_programs_end_as_they_would_untraced) {
    static const char *const cases[][2] = {{"finalisers", "__del__)\n"},
                                           {"forked", "(forked)\n"},
                                           {"daemon", "done\n"},
                                           {"deep", "(deep)\n"},
                                           {"named", "<b>\\u001b[2J\\n'é.py:1\n"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_FREE char *program = text_format("awkward.py %s", cases[i][0]);
        const char *text = profile_python("", program);
        assert_contains(text, "done\n");
        assert_contains(text, cases[i][1]);
    }
}

TEST(a_subinterpreter_runs_without_stacks) {
    if (shell("${PYTHON:-python3} -c 'import concurrent.interpreters'").status != 0)
        skip_because("no Python 3.14");
    const char *text = profile_python("", "awkward.py subinterpreter");
    assert_contains(text, "done\n");
    profile_note(text, "subinterpreter");
    assert_int_equal(load("p.h5")->launches.count, 60 * 16);
}

TEST(a_library_that_takes_the_place_of_another_has_its_own_functions_named) {
    skip_without_collector();
    expect(0, "for name in alpha omega; do echo 'void act_out(const char *); void NAME(void) { act_out(\"module:code "
              "50( \" KERNEL \" wait )\"); } void entry(void) { NAME(); }' | "
              "cc -shared -fPIC -DNAME=$name -DKERNEL=\\\"$name\\\" -xc - -o $T/$name.so; done");
    expect(0,
           REAL_PROFILE "--costs " COSTS " -- $BUILD/scripted-program " STACKS "plugin:$T/alpha.so plugin:$T/omega.so");
    assert_contains(expect(0, "$LT export $T/p.h5 --format csv --table frames"), ",omega.so,0,omega\n");
}

TEST(a_native_program_has_its_calling_function_named_unless_it_is_stripped) {
    const char *text = profile("", STACKS "50( 8( gemm=3000 relu=1000 ) read a=1000 wait )");
    assert_line(text, "17", "33.0 us", "launch_call (scripted-program)");
    const Results *results = load("p.h5");
    for (size_t row = 0; row < results->typical.count; row++)
        assert_non_null(find_site(results, 0, SITE_STEP, (int64_t)row).call);
    expect(0, "strip -o $T/stripped " SCRIPTED "; ln -s $BUILD/tests/activity $T");
    text = expect(0, PROFILE "-- $T/stripped '" STACKS "50( " STEP " )'");
    profile_note(text, "symbols");
}

/* Each stack adds 50 us to its step. */
TEST(steps_with_stacks_are_few_and_kept_out_of_the_times) {
    const char *text = profile("", STACKS "8( 100( " STEP " ) saves:1 ) callbacks");
    long callbacks = strtol(text, NULL, 10);
    assert_between(callbacks, 100, 800 * 17 / 8.0);
    assert_near(figure("step"), 100000, 0);
    const Results *results = load("p.h5");
    FOR_EACH (round, results->rounds)
        assert_int_equal(round->total_ns, 100000);
    assert_int_equal(results->rounds.count + (size_t)sample_value(results, 0, "steps_with_stacks"), 799);
    long stacks = 0;
    FOR_EACH (site, results->sites)
        stacks += text_equal(site->kind, SITE_CALL);
    assert_int_equal(stacks, callbacks); /* no other call was slowed */
    assert_contains(profile("--no-stacks", STACKS "50( " STEP " ) callbacks"), "0 callbacks\n");
    assert_int_equal(load("p.h5")->rounds.count, 49);
}

TEST(stacks_are_taken_where_the_profile_begins) {
    profile("", STACKS "50( " STEP " ) start 20( " STEP " ) stop");
    assert_non_null(find_site(load("p.h5"), 0, SITE_STEP, 16).call);
    profile("--await-start", STACKS "50( " STEP " ) start 20( " STEP " ) stop");
    assert_non_null(find_site(load("p.h5"), 0, SITE_STEP, 16).call);
}

TEST(new_code_brings_a_new_look) {
    profile("", STACKS "100( upload ) wait module:code 50( " STEP " )");
    assert_non_null(find_site(load("p.h5"), 0, SITE_STEP, 0).call);
}

TEST(a_run_too_short_to_leave_steps_without_stacks_says_so) {
    assert_contains(profile("", STACKS "6( a=1000 b=1000 wait )"), "--no-stacks");
    assert_int_equal(findings()->reason, REASON_STACKS);
    assert_int_equal(verdict(), NO_VERDICT);
    assert_near(figure("launches"), 2, 0);
    profile("", STACKS "6( a=900000000 b=1000 wait )");
    assert_int_equal(verdict(), GPU_BOUND);
}
