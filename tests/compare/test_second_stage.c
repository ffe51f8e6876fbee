/* A case that looks slower on its own, but might by chance among many: `gate` settles it, and `compare` cannot. */
#include "support/verdicts.h"

/* Twenty cases. In the first 20 pairs, x is 10% slower but for two in which it is level. Its own interval then lies
 * beyond the margin, and Holm's correction does not let it be called slower. In later pairs it takes $LATER ns. */
#define GATE                                                                                                        \
    "cd $T; export N=1 bench=$OLDPWD/tests/stand_in/benchmark others=\"$(printf 'y%%s:100 ' {1..19})\"; rm -rf k; " \
    "$LT gate -q -o v.json --keep k --base '$bench {} $others x:100' --new 'p=$LAUNCHTAX_PAIR; echo >>runs; "       \
    "$bench {} $others x:$((p >= 20 ? LATER : p %% 10 ? 110 : 100)) $([ $p != 30 ] || echo $EXTRA)' "

static long runs(void) {
    return strtol(expect(0, "wc -l <$T/runs; rm $T/runs"), NULL, 10);
}

TEST(fresh_pairs_confirm_a_doubt_or_clear_it) {
    expect(1, "export LATER=110; " GATE);
    assert_int_equal(runs(), 60);
    assert_verdict("x", "slower");
    assert_true(judged_as("x", "retested") && !judged_as("y1", "retested"));
    assert_near(judged_figure_of("x", "new_samples"), 40, 0);
    assert_near(judged_figure_of("y1", "new_samples"), 20, 0);
    assert_int_equal(verdict_count("same"), 19);

    expect(0, "export LATER=100; " GATE);
    assert_verdict("x", "same");
    assert_near(judged_figure_of("x", "change_percent"), 0, 1e-9); /* the first pairs have no say */
}

TEST(a_gate_without_a_doubt_has_no_second_stage) {
    expect(0, "export LATER=110; " GATE "'y*'");
    assert_int_equal(runs(), 20);
}

TEST(a_case_that_goes_missing_in_the_second_stage_fails_the_gate) {
    expect(3, "export LATER=100 EXTRA=z:1; " GATE);
    assert_verdict("z", "not comparable");
}

TEST(compare_does_not_pass_a_doubt) {
    expect(0, "cd $T; mkdir a b; for p in {0..19}; do for side in a:100 b:$((p %% 10 ? 110 : 100)); do "
              "N=1 $OLDPWD/tests/stand_in/benchmark ${side%%:*}/$p.json y{1..19}:100 x:${side#*:}; done; done");
    expect(3, "cd $T; $LT compare --paired a b -o v.json -o v.xml");
    assert_verdict("x", "inconclusive");
    assert_true(judged_as("x", "in_doubt") && judged_figure_of("x", "low_percent") > 5);
    assert_contains(expect(0, "cat $T/v.xml"), "errors=\"1\"");
    expect(1, "cd $T; $LT compare --paired a b x");
}

/* Five pairs can show one case slower at 5%, but not at the half of it that a stage has. */
TEST(the_fewest_pairs_that_can_show_a_regression_still_do) {
    expect(1, "export N=1 bench=tests/stand_in/benchmark; $LT gate -q --pairs 5 --base '$bench {} x:1' --new '$bench "
              "{} x:2'");
}
