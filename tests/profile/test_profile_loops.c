/* The step that `profile` finds: in recordings of real programs, and in scripts of many other kinds. */
#include "support/findings.h"

TEST(threads_that_take_turns_make_one_step_and_threads_that_mix_do_not) {
    profile("", "60( thread:1 upload 6( gemm norm gelu ) loss thread:2 6( dgelu dnorm dgemm ) thread:1 adam read )");
    assert_counts(40, 40, 1);
    profile("", "50( thread:1 first 19( 1?( thread:2 a ) 1?( thread:3 a ) 1?( thread:4 a ) thread:1 a ) wait "
                "1?( thread:2 wait ) )");
    assert_counts(20, 20, 1);
}

TEST(another_loop_of_the_tree_can_be_the_step_without_a_second_run) {
    profile("", "30( embed 12( norm qkv attn out ) head read )");
    assert_counts(51, 51, 1);
    assert_figure("step_loop", 0);
    assert_figure("loop_2_parent", 0);
    expect(0, "cd $T; mv p.h5 first.h5; $LT profile --from first.h5 --loop 2 -o layers.h5 && "
              "$LT profile --from layers.h5 -o p.h5");
    assert_figure("step_loop", 1);
    assert_near(figure("launches"), 4, 0.26);
    expect(0, "cd $T; rm p.h5; $LT profile --from layers.h5 --find-step -o p.h5");
    assert_figure("step_loop", 0);
    assert_contains(expect(0, "cd $T; rm p.h5; $LT profile --from first.h5 --loop 9 -o p.h5"), "loop 9");
    assert_figure("step_loop", 0);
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

/* The first step is left out, and so is the work after the last. */
static void assert_rare_work(double every, double operations, double waits) {
    double steps = figure("steady_steps");
    assert_near(figure("periodic_operations") * steps, operations * (steps + 1) / every, operations + 1e-9);
    assert_near(figure("periodic_waits") * steps, waits * (steps + 1) / every, waits + 1e-9);
}

TEST(training_has_its_step_and_its_log) {
    recorded("training.h5");
    assert_counts(98, 98, 0);
    assert_rare_work(10, 1, 1);
}

static void assert_one_brief_log(double steps) {
    assert_rare_work(steps, 1, 2);
    assert_true((figure("mean_step") - figure("step")) * steps < 1000000);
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
TEST(work_in_the_middle_of_a_step_is_rare_work_and_takes_none_of_the_steps_time) {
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
        assert_rare_work(programs[i].steps, programs[i].operations, programs[i].waits);
        assert_true((figure("mean_step") - figure("step")) * programs[i].steps < 100000);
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
    assert_rare_work(10, 1, 1);
    const Results *results = load("p.h5");
    OutsideGraphs outside = outside_graphs(step_of_case(results, 0));
    assert_true(outside.nodes == 60 && outside.graphs == 2 && outside.operations == 28);
    assert_contains(strstr(text, "outside graphs"), "lpnorm_cleanup");
}

TEST(other_loops_are_named_and_a_small_one_gets_no_verdict) {
    assert_line(profile("", "100( " STEP " ) 100( w x y z wait )"), "4", "100", "20%");
    assert_figure("loop_3_operations", 4);
    assert_figure("loop_3_repeats", 100);
    assert_figure("loop_3_parent", -1);
    assert_near(figure("loop_3_share"), 0.2, 0.005);
    const char *text = profile("", "600( k? 1?( j? ) 1?( wait ) ) 90( a b c wait ) 600( k? 1?( j? ) 1?( wait ) )");
    assert_true(isnan(figure("step")) && verdict() == NO_VERDICT);
    assert_figure("loop_1_operations", 3);
    assert_figure("loop_1_repeats", 90);
    assert_near(figure("loop_1_share"), 0.13, 0.005);
    assert_line(text, "3", "90", "13%");
}

TEST(a_burst_between_an_upload_and_a_long_kernel_is_no_step) {
    profile("", "40( pageable wait 20( host:25000 a=1000 c=4000 ) b=2000000 )");
    assert_figure("launches", 42);
    profile("", "40( pageable wait 20( host:25000 a=1000 c=4000 ) b=200000 )");
    assert_int_not_equal(verdict(), NO_VERDICT);
    profile("", "200( upload 4( a=300000 ) every:10( read ) )");
    assert_int_equal(verdict(), GPU_BOUND);
}

TEST(the_layers_of_a_model_that_ran_twice_are_no_steps) {
    profile("", "9( upload ) 2( stem bias relu pool fft fft product ifft pool "
                "3( order order conv bias relu ) pool average 3( mask gemm epilogue act ) )");
    assert_figure("launches", 38);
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

/* The 199 steady steps have 9 reads, and then 19. */
TEST(more_work_between_steps_fails_a_comparison) {
    profile("", "200( upload a b c every:20( read ) )");
    expect(0, "mv $T/p.h5 $T/base.h5");
    profile("", "200( upload a b c every:10( read ) )");
    assert_line(expect(1, "$LT compare $T/base.h5 $T/p.h5 '*/periodic_waits'"), "periodic_waits", "0.045", "0.095",
                "0.05");
}

TEST(rare_work_that_ends_as_the_step_does_splits_no_step) {
    profile("", "300( upload hash probe every:37( rehash rehash read wait ) gather score top wait )");
    assert_figure("steps", 300);
}

TEST(a_step_whose_two_halves_are_alike_is_not_halved) {
    profile("", "300( 2( roll roll sub div mul ) add scale 2( roll roll sub div mul ) neg add scale )");
    assert_figure("steps", 300);
}

TEST(a_recorded_step_starts_at_its_first_line_although_an_evaluation_follows) {
    recorded("cable-sag.h5");
    assert_int_equal(figure("steps"), 250);
    assert_contains(expect(0, "$LT export $T/p.h5 --format csv --table typical | sed -n 2p"), "distribution");
}
