/* The lines, functions and modules that a profile names. The Python programs are in tests/stacks/; PYTHON chooses
 * their interpreter. */
#include "analysis/sites.h"
#include "support/profiling.h"

#define PYTHON "PYTHONDONTWRITEBYTECODE=1 PYTHONPATH=tests/stand_in ${PYTHON:-python3} -W ignore "

/* Stacks get a share of the run's time, so a busy machine needs a longer run. */
#define STACKS "stacks idle:1500 "

static const char *profile_python(const char *options, const char *program) {
    skip_without_collector();
    if (shell("${PYTHON:-python3} -c 'import sys; assert sys.version_info >= (3, 10)'").status != 0)
        skip_because("no Python 3.10");
    const char *text =
        expect(0, REAL_PROFILE "--costs " COSTS " %s -- sh -c '" PYTHON "tests/stacks/%s'", options, program);
    assert_lacks(text, "Traceback");
    return text;
}

TEST(a_python_program_has_its_waits_launches_and_pauses_named_by_line) {
    const char *text = profile_python("", "plain.py");
    assert_contains(text, "== Profile of tests/stacks/plain.py (");
    assert_contains(text, "cudaMemcpyAsync        blocked  tests/stacks/plain.py:17 (step)\n");
    assert_contains(text, "        12   24.0 us  tests/stacks/plain.py:16 (step)\n");
    assert_contains(text, " at      tests/stacks/plain.py:12 (load)\n");
    assert_contains(text, "Where  tests/stacks/plain.py:12 (load)\n");
    assert_contains(text, "       -        -  cudaStreamSynchronize           tests/stacks/plain.py:30\n");
    assert_contains(text, "tests/stacks/plain.py:18 (step)  contextlib.py:");
}

TEST(report_and_from_keep_the_stacks_and_the_times) {
    profile_python("", "plain.py");
    expect(0, "$LT profile --from $T/p.h5 -o $T/again.h5; $LT report $T/p.h5 --no-charts >$T/first; "
              "$LT report $T/again.h5 --no-charts | diff - $T/first");
    assert_contains(expect(0, "cat $T/first"), "plain.py:17 (step)");
    expect(0, "$LT report $T/p.h5 -o $T/page");
    assert_contains(expect(0, "cat $T/page/step-0.svg"), "plain.py:12 (load)");
    assert_contains(expect(0, "$LT export $T/p.h5 --format csv --table frames"), ",tests/stacks/plain.py,17,step\n");
}

TEST(compare_names_the_line_that_added_launches_and_waits) {
    profile_python("", "plain.py");
    expect(0, "mv $T/p.h5 $T/base.h5");
    profile_python("", "plain.py more");
    const char *text = expect(1, "$LT compare $T/base.h5 $T/p.h5");
    assert_contains(text, "3 more a step: +3 at tests/stacks/plain.py:21 (step)\n");
    assert_contains(text, "1 more a step: +1 at tests/stacks/plain.py:21 (step)\n");
}

TEST(without_stacks_compare_names_the_range_or_else_the_kernel) {
    profile("", "20( push:model push:a 4( gemm=3000 ) pop push:b relu=1000 pop pop wait )");
    expect(0, "mv $T/p.h5 $T/base.h5");
    profile("", "20( push:model push:a 4( gemm=3000 ) pop push:b 3( relu=1000 ) pop pop wait )");
    assert_contains(expect(1, "$LT compare $T/base.h5 $T/p.h5"), "2 more a step: +2 in model > b\n");
    profile("", "20( 4( gemm=3000 ) read relu=1000 wait )");
    assert_contains(expect(1, "$LT compare $T/base.h5 $T/p.h5 '*/waits'"),
                    "+1 of cudaMemcpyAsync after copy to pageable host memory\n");
}

TEST(pytorchs_modules_and_loader_are_named) {
    if (shell("${PYTHON:-python3} -c 'import torch'").status != 0)
        skip_because("no PyTorch");
    const char *text = profile_python("", "modules.py");
    assert_contains(text, "        10   20.0 us  Net\n         8   16.0 us  · layers.* (Block)\n"
                          "         2   4.00 us  · head (Block)\n");
    assert_contains(text, "while the host waits for the DataLoader's next batch");
}

TEST(the_actions_speak_of_the_libraries_that_the_stacks_show) {
    const char *text = profile_python("", "libraries.py generate");
    assert_contains(text, "1. Fix the size of the cache, so that generate() captures the model.");
    assert_contains(text, "forward) > transformers/cache_utils.py:1 (f)\n");
    assert_lacks(text, ".item()"); /* generate()'s own waits are not its user's to move */
    assert_lacks(text, "torch.cuda.graph");
    text = profile_python("", "libraries.py train");
    assert_contains(text, "1. Capture the step as a CUDA graph.");
    assert_contains(text, ". Make the optimiser capturable.");
    assert_contains(text, "transformers.StaticCache");
    assert_contains(text, ". Compile the module Model.");
    assert_contains(profile_python("", "libraries.py recompile"), "1. Stop compiling in every step.");
}

TEST(a_thread_that_holds_the_gil_costs_the_stacks_and_hangs_nothing) {
    const char *text = profile_python("", "awkward.py hogged");
    assert_contains(text, "done\n");
    assert_contains(text, "stacks are missing, since another thread held Python's GIL for too long");
    assert_near(figure("launches"), 16, 0);
}

TEST(a_backward_pass_has_the_stack_of_the_thread_that_waits_for_it) {
    assert_contains(profile_python("", "awkward.py backward"), "(backward)  torch/autograd/graph.py:2 (run)\n");
}

TEST(awkward_python_programs_end_as_they_would_untraced) {
    static const char *const cases[][2] = {{"finalisers", "__del__)\n"},
                                           {"forked", "(forked)\n"},
                                           {"daemon", "done\n"},
                                           {"deep", "(deep)\n"},
                                           {"named", "<b> [2J 'é.py:1\n"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_FREE char *program = text_format("awkward.py %s", cases[i][0]);
        const char *text = profile_python("", program);
        assert_contains(text, "done\n");
        assert_contains(text, cases[i][1]);
    }
}

TEST(a_native_program_has_its_calling_function_named_unless_it_is_stripped) {
    const char *text = profile("", STACKS "50( 8( gemm=3000 relu=1000 ) read a=1000 wait )");
    assert_contains(text, "        17   33.0 us  launch_call (scripted-program)\n");
    assert_lacks(text, "no stack was taken");
    expect(0, "strip -o $T/stripped " SCRIPTED "; ln -s $BUILD/tests/activity $T");
    assert_contains(expect(0, PROFILE "-- $T/stripped '" STACKS "50( " STEP " )'"), "has no symbols; do not strip it");
}

/* Each stack adds 50 us to its step. */
TEST(steps_with_stacks_are_few_and_kept_out_of_the_times) {
    const char *text = profile("", STACKS "8( 100( " STEP " ) idle:250 ) callbacks");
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
    assert_contains(profile("", STACKS "6( a=1000 b=1000 wait )"),
                    "No verdict: the run is so short that taking stacks");
    assert_near(figure("launches"), 2, 0);
    assert_contains(profile("", STACKS "6( a=900000000 b=1000 wait )"), "the GPU's work sets the pace");
}
