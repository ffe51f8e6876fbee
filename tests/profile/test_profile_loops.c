/* The step that `profile` finds: in recordings of real programs, and in scripts of many other kinds. */
#include "support/findings.h"

#include "profile/show/step_tables.h"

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

static void assert_all_right(const char *path, size_t programs, bool in_detail) {
    skip_without_collector();
    AUTO_STRINGS Strings lines = strings_split(expect(0, "grep -v '^#' %s", path), "\n"), wrong = {0};
    assert_int_equal(lines.count, programs);
    FOR_EACH (line, lines) {
        if (**line == '?')
            continue;
        AUTO_STRINGS Strings fields = strings_split(*line, "|");
        assert_int_equal(fields.count, FIELDS);
        expect(0, PROFILE "--worker false -- " SCRIPTED "'%s'", fields.items[SCRIPT]);
        const Results *results = load("p.h5");
        if (!has_step(results, fields.items) || (in_detail && !has_rhythms_and_loops(results, fields.items)))
            strings_add(&wrong, fields.items[NAME]);
    }
    AUTO_FREE char *names = strings_join(&wrong, "; ");
    assert_string_equal(names, "");
}

TEST(the_programs_that_shaped_the_rule_get_their_steps_rhythms_and_loops) {
    assert_all_right("tests/data/loops/tuning.txt", 72, true);
}

TEST(the_programs_that_played_no_part_get_their_steps) {
    assert_all_right("tests/data/loops/held-out.txt", 24, false);
}

TEST(the_programs_with_work_in_the_middle_of_a_step_get_their_steps_and_rhythms) {
    assert_all_right("tests/data/loops/held-out-rhythms.txt", 20, true);
}

TEST(a_step_of_generate_is_a_token) {
    recorded("llama-warm.h5");
    assert_counts(390, 390, 2);
    recorded("llama-new-lengths.h5");
    assert_counts(390, 390, 2);
    assert_true(figure("step_host") > 20e6);
    const Results *results = load("p.h5");
    bool before_attention = false;
    FOR_EACH (pause, results->pauses)
        before_attention |=
            pause->in_steps && strstr(results->names.items[pause->after], "cudnn_generated_fort_native_sdpa");
    assert_true(before_attention);
}

static void assert_one_rhythm(double steps, double operations, double waits) {
    assert_figure("rhythm_1_steps", steps);
    assert_figure("rhythm_1_operations", operations);
    assert_figure("rhythm_1_waits", waits);
    assert_true(isnan(figure("rhythm_2_steps")));
}

TEST(training_has_its_step_and_its_log) {
    const char *text = recorded("training.h5");
    assert_counts(98, 98, 0);
    assert_one_rhythm(10, 1, 1);
    assert_worded("a log in every tenth step", assert_line(text, "10 steps"));
}

static void assert_one_brief_log(double steps) {
    assert_one_rhythm(steps, 1, 2);
    assert_true(figure("rhythm_1_time") < 1000000);
}

TEST(the_wait_of_a_log_does_not_end_a_step) {
    profile("", "100( host:3000000 pageable wait 8( a b ) every:10( read wait ) )");
    assert_one_brief_log(10);
    profile("", "600( host:3000000 pageable wait 8( a b ) c every:100( read wait ) )");
    assert_one_brief_log(100);
    profile("", "100( host:3000000 2( pageable wait ) 8( a b ) c every:10( read wait ) )");
    assert_one_brief_log(10);
    profile("", "100( 8( a b ) every:10( read wait ) host:3000000 c wait )");
    assert_one_brief_log(10);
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
        expect(0, PROFILE "--no-stacks -- " SCRIPTED "'%s'", programs[i].script);
        assert_one_rhythm(programs[i].steps, programs[i].operations, programs[i].waits);
        assert_true(figure("rhythm_1_time") < 100000);
        assert_near(figure("step_host"), 2000000, 10000);
    }
}

/* The trace starts and stops at a layer's wait, so that the head looks like work in the middle of a step. */
TEST(the_ends_of_a_trace_that_was_cut_off_say_nothing_of_the_step) {
#define LAYER "norm qkv attn route read expert down "
    skip_without_collector();
    expect(137, PROFILE "-- " SCRIPTED "'expert down head read 30( embed 12( " LAYER ") head read ) "
                        "embed 3( " LAYER ") norm qkv attn route read saves:2 kill'");
    assert_near(figure("launches"), 87, 0);
}

TEST(what_remains_outside_graphs_is_named) {
    const char *text = recorded("training-in-graphs.h5");
    assert_figure("rhythm_1_steps", 10);
    const Results *results = load("p.h5");
    OutsideGraphs outside = outside_graphs(step_of_case(results, 0));
    assert_true(outside.nodes == 60 && outside.graphs == 2 && outside.operations == 28);
    assert_contains(strstr(text, "outside graphs"), "lpnorm_cleanup");
}

TEST(other_loops_are_named_and_a_small_one_gets_no_verdict) {
    assert_line(profile("", "100( " STEP " ) 100( w x y z wait )"), "4", "100", "20%");
    assert_figure("loop_2_operations", 4);
    assert_figure("loop_2_repeats", 100);
    assert_near(figure("loop_2_share"), 0.2, 0.005);
    const char *text = profile("", "600( k? 1?( j? ) 1?( wait ) ) 90( a b c wait ) 600( k? 1?( j? ) 1?( wait ) )");
    assert_true(isnan(figure("step")) && verdict() == NO_VERDICT);
    assert_figure("loop_1_operations", 3);
    assert_figure("loop_1_repeats", 90);
    assert_near(figure("loop_1_share"), 0.13, 0.005);
    assert_line(text, "3", "90", "13%");
}

/* The right step is the outer one, of 42 launches. */
TEST(an_inner_loop_that_takes_less_time_than_the_work_around_it_gets_no_verdict) {
    const char *text = profile("", "40( pageable wait 20( host:25000 a=1000 c=4000 ) b=2000000 )");
    assert_true(figure("launches") == 42 || (verdict() == NO_VERDICT && strstr(text, MINOR_REASON)));
    profile("", "40( pageable wait 20( host:25000 a=1000 c=4000 ) b=200000 )");
    assert_int_not_equal(verdict(), NO_VERDICT);
    profile("", "200( upload 4( a=300000 ) every:10( read ) )");
    assert_int_equal(verdict(), GPU_BOUND);
}

/* The right step is a pass, of 38 launches. */
TEST(the_layers_of_a_model_that_ran_twice_are_no_steps) {
    profile("", "9( upload ) 2( stem bias relu pool fft fft product ifft pool "
                "3( order order conv bias relu ) pool average 3( mask gemm epilogue act ) )");
    assert_true(figure("launches") == 38 || (isnan(figure("step")) && verdict() == NO_VERDICT));
}

/* These files hold what release 1.0.0 counted: 8 launches for a token, or ten training steps for one. */
TEST(a_profile_of_the_first_release_is_counted_again_for_a_comparison) {
    static const char *const names[] = {"llama-warm", "llama-new-lengths", "training", "training-in-graphs"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        expect(0, "rm -f $T/p.h5; $LT profile -o $T/p.h5 --from " TRACES "%s.h5", names[i]);
        const char *verdicts = expect(0, "$LT compare " TRACES "%s.h5 $T/p.h5 --format json", names[i]);
        assert_int_equal(count_of(verdicts, "\"verdict\": \"same\""), 5);
        const char *text = expect(0, "$LT compare $T/p.h5 " TRACES "%s.h5", names[i]);
        assert_worded("a comparison with release 1.0.0", strrchr(assert_line(text, "release"), ':') + 2);
    }
    expect(0, "$LT gate -q --pairs 5 --new 'cp $T/p.h5 {}' --base 'cp " TRACES "training-in-graphs.h5 {}'");
    assert_line(expect(1, "$LT compare $T/p.h5 " TRACES "training.h5"), "launches", "68");
}

TEST(more_work_between_steps_fails_a_comparison) {
    profile("", "200( upload a b c every:20( read ) )");
    expect(0, "mv $T/p.h5 $T/base.h5");
    profile("", "200( upload a b c every:10( read ) )");
    assert_line(expect(1, "$LT compare $T/base.h5 $T/p.h5 '*/periodic_waits'"), "periodic_waits", "0.05", "0.1",
                "0.05");
}
