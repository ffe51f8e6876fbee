/* The step that `profile` finds: in recordings of real programs, and in scripts of many other kinds. */
#include "support/profiling.h"

#define TRACES "tests/data/traces/"
#define recorded(name) expect(0, "rm -f $T/p.h5; $LT profile -o $T/p.h5 --from " TRACES name)

enum { NAME, LAUNCHES, WAITS, RHYTHMS, LOOPS, SCRIPT, FIELDS };

static bool has_step(const Results *results, char *const *fields) {
    char *rest = NULL;
    double least = strtod(fields[LAUNCHES], &rest), most = *rest == '-' ? strtod(rest + 1, NULL) : least;
    double launches = sample_value(results, 0, "launches");
    return least == 0 ? isnan(launches)
                      : launches >= least && launches <= most &&
                            sample_value(results, 0, "waits") == strtod(fields[WAITS], NULL);
}

static bool has_rhythms_and_loops(const Results *results, char *const *fields) {
    char *rest = fields[RHYTHMS];
    bool same = true;
    for (int i = 1; i <= 3; i++) {
        AUTO_FREE char *rhythm = text_format("rhythm_%d_steps", i), *loop = text_format("loop_%d_share", i);
        long loops = strtol(fields[LOOPS], NULL, 10);
        same &= fmax(sample_value(results, 0, rhythm), 0) == strtod(rest, &rest) &&
                (!loops || (sample_value(results, 0, loop) > 0) == (i <= loops));
    }
    return same;
}

/* The names of those that come out wrong, each followed by a semicolon. */
static void assert_wrong(const char *path, size_t programs, bool in_detail, const char *expected) {
    skip_without_collector();
    AUTO_STRINGS Strings lines = strings_split(expect(0, "grep -v '^#' %s", path), "\n"), wrong = {0};
    assert_int_equal(lines.count, programs);
    FOR_EACH (line, lines) {
        AUTO_STRINGS Strings fields = strings_split(*line, "|");
        assert_int_equal(fields.count, FIELDS);
        expect(0, PROFILE "--worker false -- " SCRIPTED "'%s'", fields.items[SCRIPT]);
        const Results *results = load("p.h5");
        if (!has_step(results, fields.items) || (in_detail && !has_rhythms_and_loops(results, fields.items)))
            strings_add(&wrong, fields.items[NAME]);
    }
    AUTO_FREE char *names = strings_join(&wrong, "; ");
    assert_string_equal(names, expected);
}

TEST(the_programs_that_shaped_the_rule_get_their_steps_rhythms_and_loops) {
    assert_wrong("tests/data/loops/tuning.txt", 72, true, "");
}

/* The one miss takes five rounds and their test for a step, as it would five layers and a head. */
TEST(all_but_one_of_the_programs_that_played_no_part_get_their_steps) {
    assert_wrong("tests/data/loops/held-out.txt", 24, false, "PageRank with a test every fifth round ");
}

/* The one miss has no wait or copy in its step, and takes 250 steps and their dump for one. */
TEST(all_but_one_of_the_programs_with_work_in_the_middle_of_a_step_get_their_steps_and_rhythms) {
    assert_wrong("tests/data/loops/held-out-rhythms.txt", 20, true, "a field solver with dumps ");
}

TEST(a_step_of_generate_is_a_token) {
    assert_contains(recorded("llama-warm.h5"), "390 launches, 390 GPU operations and 2 waits");
    const char *text = recorded("llama-new-lengths.h5");
    assert_contains(text, "390 launches, 390 GPU operations and 2 waits");
    assert_contains(strstr(text, "pauses of 1 ms or more, in steps"), "cudnn_generated_fort_native_sdpa");
    assert_true(figure("step_host") > 20e6);
}

TEST(training_has_its_step_and_its_log) {
    const char *text = recorded("training.h5");
    assert_contains(text, "98 launches, 98 GPU operations and 0 waits");
    assert_contains(text, "Every 10 steps, the program adds 1 more GPU operation and 1 more wait");
}

static void assert_one_brief_log(const char *text) {
    assert_int_equal(count_of(text, "steps, the program adds"), 1);
    assert_contains(text, "adds 1 more GPU operation and 2 more waits");
    assert_lacks(text, " ms traced. A step's figures");
}

TEST(the_wait_of_a_log_does_not_end_a_step) {
    assert_one_brief_log(profile("", "100( host:3000000 pageable wait 8( a b ) every:10( read wait ) )"));
    assert_one_brief_log(profile("", "600( host:3000000 pageable wait 8( a b ) c every:100( read wait ) )"));
    assert_one_brief_log(profile("", "100( host:3000000 2( pageable wait ) 8( a b ) c every:10( read wait ) )"));
    assert_one_brief_log(profile("", "100( 8( a b ) every:10( read wait ) host:3000000 c wait )"));
}

/* Each step has 2 ms of host code just after that work. */
TEST(work_in_the_middle_of_a_step_is_one_rhythm_and_takes_none_of_the_steps_time) {
    static const struct {
        const char *script;
        double steps, operations, waits;
    } programs[] = {
        {"400( 9( p q ) every:90( read wait ) host:2000000 t wait )", 90, 1, 2},
        {"2000( a b c every:500( d wait ) host:2000000 e wait )", 500, 1, 1},
        {"200( 6( p q ) every:8( 10( s ) read ) host:2000000 t wait )", 8, 11, 1},
        {"72( upload a b c every:8( s read wait ) host:2000000 t read wait )", 8, 2, 2},
        {"810( upload 9( a b c ) every:90( 5( s read ) ) host:2000000 9( t ) )", 90, 10, 5},
    };
    skip_without_collector();
    for (size_t i = 0; i < COUNT_OF(programs); i++) {
        const char *text = expect(0, PROFILE "--no-stacks -- " SCRIPTED "'%s'", programs[i].script);
        assert_int_equal(count_of(text, "steps, the program adds"), 1);
        assert_near(figure("rhythm_1_steps"), programs[i].steps, 0);
        assert_near(figure("rhythm_1_operations"), programs[i].operations, 0);
        assert_near(figure("rhythm_1_waits"), programs[i].waits, 0);
        assert_true(figure("rhythm_1_time") < 100000);
        assert_near(figure("step_host"), 2000000, 10000);
    }
}

/* The trace starts and stops at a layer's wait, so that the head looks like work in the middle of a step. */
TEST(the_ends_of_a_trace_that_was_cut_off_say_nothing_of_the_step) {
#define LAYER "norm qkv attn route read expert down "
    skip_without_collector();
    expect(137, PROFILE "-- " SCRIPTED "'expert down head read 30( embed 12( " LAYER ") head read ) "
                        "embed 3( " LAYER ") norm qkv attn route read idle:600 kill'");
    assert_near(figure("launches"), 87, 0);
}

TEST(what_remains_outside_graphs_is_named) {
    const char *text = recorded("training-in-graphs.h5");
    assert_contains(text, "60 run in 2 graphs already. Outside remain 28");
    assert_contains(text, "Every 10 steps");
    assert_contains(strstr(text, "What remains outside graphs"), "lpnorm_cleanup");
}

TEST(other_loops_are_named_and_a_small_one_gets_no_verdict) {
    assert_contains(profile("", "100( " STEP " ) 100( w x y z wait )"),
                    "Another loop, of 4 GPU operations, runs 100 times and holds 20%");
    const char *text = profile("", "600( k? 1?( j? ) 1?( wait ) ) 90( a b c wait ) 600( k? 1?( j? ) 1?( wait ) )");
    assert_contains(text, "No repeating step was found that explains the trace");
    assert_contains(text, "The largest loop, of 3 GPU operations, runs 90 times and holds only 13%");
    assert_lacks(text, "aunch-bound");
}

TEST(steps_that_take_less_time_than_the_work_between_them_get_no_verdict) {
    const char *text = profile("", "40( pageable wait 20( host:25000 a=1000 c=4000 ) b=2000000 )");
    assert_contains(text, "No verdict: the work that comes every so many steps takes longer");
    assert_lacks(text, "aunch-bound");
    assert_contains(profile("", "40( pageable wait 20( host:25000 a=1000 c=4000 ) b=200000 )"), "aunch-bound");
    assert_contains(profile("", "200( upload 4( a=300000 ) every:10( read ) )"), "Not launch-bound");
}

TEST(the_layers_of_a_model_that_ran_twice_are_no_steps) {
    const char *text = profile("", "9( upload ) 2( stem bias relu pool fft fft product ifft pool "
                                   "3( order order conv bias relu ) pool average 3( mask gemm epilogue act ) )");
    assert_contains(text, "No repeating step was found that explains the trace");
    assert_lacks(text, "aunch-bound");
}

/* These files hold what release 1.0.0 counted: 8 launches for a token, or ten training steps for one. */
TEST(a_profile_of_the_first_release_is_counted_again_for_a_comparison) {
    static const char *const names[] = {"llama-warm", "llama-new-lengths", "training", "training-in-graphs"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        expect(0, "rm -f $T/p.h5; $LT profile -o $T/p.h5 --from " TRACES "%s.h5", names[i]);
        assert_contains(expect(0, "$LT compare " TRACES "%s.h5 $T/p.h5", names[i]), "5 same");
        assert_contains(expect(0, "$LT compare $T/p.h5 " TRACES "%s.h5", names[i]), "were counted again");
    }
    expect(0, "$LT gate -q --pairs 5 --new 'cp $T/p.h5 {}' --base 'cp " TRACES "training-in-graphs.h5 {}'");
    assert_contains(expect(1, "$LT compare $T/p.h5 " TRACES "training.h5"), "68 more a step");
}

TEST(more_work_between_steps_fails_a_comparison) {
    profile("", "200( upload a b c every:20( read ) )");
    expect(0, "mv $T/p.h5 $T/base.h5");
    profile("", "200( upload a b c every:10( read ) )");
    assert_contains(expect(1, "$LT compare $T/base.h5 $T/p.h5 '*/periodic_waits'"), "0.05 more a step");
}
