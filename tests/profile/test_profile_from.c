/* `profile --from` on a stored profile: it must give what a new run of the program would. */
#include "support/findings.h"

#define FROM "rm -f $T/q.h5; $LT profile --from $T/p.h5 -o $T/q.h5 "

/* Every table, and the machine. */
static void assert_same_again(void) {
    expect(0, FROM "&& diff <($LT export $T/p.h5 --format json) <($LT export $T/q.h5 --format json)");
}

static double new_figure(const char *metric) {
    return sample_value(load("q.h5"), 0, metric);
}

static void assert_new_step(const char *label, double launches) {
    assert_string_equal(load("q.h5")->cases.items[0].label, label);
    assert_near(new_figure("launches"), launches, 0);
}

/* As release 1.0.0 would have stored it. */
static void forget_ranges(void) {
    Results *results = (Results *)load("p.h5");
    results->has_ranges = false;
    expect(0, "rm $T/p.h5");
    save(results, "p.h5");
}

TEST(a_stored_profile_comes_out_as_it_went_in) {
    static const char *const scripts[] = {
        "malloc 30( upload ) 40( host:20000 push:s push:inner " STEP " pop pop )",
        "capture:5 20( upload graph:5 a=1000 read )",
        "20( 8( gemm=3000 ) loop:50 wait )",
        "10( " STEP " ) stop 50( later=1000 wait ) start 10( " STEP " )",
        "9( early=1000 ) start 10( " STEP " ) drop " STEP " unfinished " STEP " stop late=1000",
        "100( 8( thread:1 gemm=3000 relu=1000 thread:2 1?( other?=1000 ) ) thread:1 tail=1 )",
        "200( k?=1000 2?( wait ) )"};
    skip_without_collector();
    for (size_t i = 0; i < COUNT_OF(scripts); i++) {
        expect(0, PROFILE "-- " SCRIPTED "'%s'", scripts[i]);
        assert_same_again();
    }
}

TEST(the_options_ranks_and_fate_of_the_first_profile_are_kept) {
    profile("--rerun --step s", "20( host:9000 push:s " STEP " pop )");
    assert_same_again();
    assert_near(new_figure("step_untraced"), 68000, 0);
    expect(0, PROFILE "-- sh -c 'for RANK in 1 0 0; do RANK=$RANK " SCRIPTED "\"9( " STEP " )\"; done'");
    assert_same_again();
    expect(137, PROFILE "-- " SCRIPTED "'2000( " STEP " ) kill'; exit $?");
    assert_same_again();
    profile("--spool-limit 1", "5000( " STEP " )");
    assert_same_again();
}

TEST(any_stored_range_can_become_the_step) {
    profile("--rerun --step decod", "10( push:decode push:half " STEP " pop " STEP " pop )");
    assert_int_equal(load("p.h5")->ranges.count, 20);
    const char *text = expect(0, FROM "--step 'deco*' 2>/dev/null");
    assert_new_step("the NVTX range 'deco*'", 32);
    assert_noted(load("q.h5"), text, "--untraced-step");
    assert_lacks(text, "'decod'");
    assert_true(isnan(new_figure("step_untraced")));
    expect(0, FROM "--step decode --untraced-step 136us");
    assert_near(new_figure("step_untraced"), 136000, 0);
    assert_string_not_equal(facts_get(&load("q.h5")->run, "untraced"), "rerun");
    expect(0, "mv $T/q.h5 $T/p.h5; " FROM "--find-step");
    assert_lacks(load("q.h5")->cases.items[0].label, "the NVTX range '");
    assert_near(new_figure("launches"), 16, 0);
}

TEST(a_range_that_was_not_traced_whole_is_not_stored) {
    profile("", "push:before a=1000 pop push:across start 5( push:s " STEP " pop ) stop push:after a=1000 pop");
    const Results *results = load("p.h5");
    assert_int_equal(results->ranges.count, 5);
    FOR_EACH (range, results->ranges) {
        assert_string_equal(results->names.items[range->name], "s");
        assert_int_equal(range->end_ns - range->start_ns, 100000);
    }
}

TEST(a_profile_of_the_first_release_keeps_its_named_step_and_can_have_no_other) {
    profile("--step s", "20( host:9000 other=1000 push:s host:5000 " STEP " " STEP " pop )");
    double step_ns = figure("step");
    forget_ranges();
    expect(0, FROM);
    assert_new_step("the NVTX range 's'", 32);
    assert_int_equal(load("q.h5")->summary.items[0].rounds, 19);
    assert_near(new_figure("step"), step_ns, 0);
    const char *text = expect(0, FROM "--step other");
    assert_noted(load("q.h5"), text, "1.0.0", "--step");
}

TEST(the_machine_and_the_costs_are_the_files_unless_others_are_lent) {
    expect(0, "cp " COSTS " $T/p.h5; " FROM "--worker false");
    double launch_ns = figure("cost_launch");
    char *gpu = text_copy(facts_get(&load("p.h5")->machine, "gpu"));
    assert_string_equal(facts_get(&load("q.h5")->machine, "gpu"), gpu);
    free(gpu);
    assert_near(new_figure("cost_launch"), launch_ns, 0);
    expect(0, FROM "--costs " PREDICTION_SNAPSHOT);
    assert_near(500 * new_figure("cost_empty_node") + new_figure("cost_round_trip"), 376600, 50);
}

TEST(a_mistake_gets_its_cause_and_leaves_nothing) {
    static const Mistake mistakes[] = {
        {"--from missing.h5", {"missing.h5"}}, {"--from run.h5", {"run.h5"}},
        {"--from cut.h5", {"cut.h5"}},         {"--from p.h5 -- true", {"--from"}},
        {"--from p.h5 run.h5", {"--from"}},    {"--from p.h5 --rerun", {"--from"}},
        {"--from p.h5 --delay 0", {"--from"}}, {"--from p.h5 --costs run.h5", {"run.h5"}},
        {"--from p.h5 -o p.h5", {"p.h5"}},     {"--from p.h5 --step a --find-step", {"--find-step"}},
    };
    expect(0, "mkdir $T/in $T/tmp; cp tests/data/format-1/run.h5 $T/in; cp " COSTS " $T/in/p.h5; "
              "head -c 9000 " COSTS " >$T/in/cut.h5");
    for (size_t i = 0; i < COUNT_OF(mistakes); i++)
        assert_told(&mistakes[i], expect(2, "cd $T/in; TMPDIR=$T/tmp $LT profile -o q.h5 %s", mistakes[i].input));
    assert_string_equal(expect(0, "ls -A $T/tmp; ls -A $T/in"), "cut.h5\np.h5\nrun.h5\n");
}

TEST(a_full_disk_is_not_taken_for_a_short_trace) {
    profile("", "2000( " STEP " )");
    assert_contains(expect(3, "ulimit -S -f 100; " FROM), "TMPDIR");
    expect(0, "! ls -A $T | grep 'q.h5\\|launchtax-'");
}
