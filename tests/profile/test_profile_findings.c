/* That every steady step counts, in the findings and in a comparison, and that whatever shows them says the same. */
#include "support/findings.h"
#include "support/importing.h"

#include "common/json.h"
#include "render/format.h"

/* The findings of the first process, as JSON. Valid until the next call. */
static json_t *exported(const char *path) {
    static json_t *all;
    json_decref(all);
    all = json_loads(expect(0, "$LT export %s --format findings", path), 0, NULL);
    return json_array_get(json_object_get(all, "processes"), 0);
}

static double number_in(json_t *object, const char *part, const char *field) {
    json_t *number = json_object_get(part ? json_object_get(object, part) : object, field);
    assert_true(json_is_number(number));
    return json_number_value(number);
}

TEST(the_json_has_the_tree_the_means_and_the_actions) {
    profile("", "20( 10( upload a b c wait ) read )");
    json_t *process = exported("$T/p.h5"), *outer = json_array_get(json_object_get(process, "loops"), 0);
    assert_near(number_in(outer, NULL, "count"), 20, 1);
    assert_near(number_in(json_array_get(json_object_get(outer, "inner"), 0), NULL, "count"), 10, 0.6);
    assert_near(number_in(process, "step", "count"), 200, 0);
    assert_near(number_in(process, "step", "waits"), 1.1, 0.01);
    assert_near(number_in(process, "step", "launches"), 4.1, 0.01);
    assert_near(number_in(process, "speedup", "likely"), figure("predicted_speedup"), 1e-9);
    assert_true(json_is_array(json_object_get(process, "hazards")));
    expect(0, IMPORT TRACES "training-with-stacks.h5");
    process = exported("$T/p.h5");
    json_t *first = json_array_get(json_object_get(process, "actions"), 0);
    assert_string_equal(json_field_text(process, "verdict"), "launch-bound");
    assert_string_equal(json_field_text(first, "id"), "capture");
    assert_string_equal(json_string_value(json_array_get(json_object_get(first, "where"), 0)), "train.py:17");
    assert_near(number_in(first, NULL, "gain_ns"), action(TOPIC_CAPTURE)->ns, 1);
}

TEST(without_a_step_the_json_has_nulls_and_a_run_has_no_findings) {
    profile("", "a=1000 b=2000 wait");
    json_t *process = exported("$T/p.h5");
    assert_string_equal(json_field_text(process, "verdict"), "none");
    assert_string_equal(json_field_text(process, "reason"), "no-step");
    assert_true(json_is_null(json_object_get(process, "step")) && json_is_null(json_object_get(process, "speedup")));
    assert_contains(expect(2, "$LT export " H200_RUN " --format findings"), H200_RUN);
}

TEST(a_process_takes_one_screen_unless_details_are_asked_for) {
    static const char *const names[] = {"training-with-stacks", "llama-with-stacks", "server"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        assert_between(count_of(expect(0, "$LT report --no-charts " TRACES "%s.h5", names[i]), "\n"), 15, 36);
        assert_true(count_of(expect(0, "$LT report --no-charts --details " TRACES "%s.h5", names[i]), "\n") > 60);
    }
}

/* Release 1.0.0 took 8 launches for a token. */
TEST(an_earlier_profile_is_analysed_again_by_whatever_shows_its_figures) {
    expect(0, IMPORT TRACES "llama-warm.h5");
    const char *speedup = figure_text(figure("predicted_speedup"));
    assert_near(number_in(exported(TRACES "llama-warm.h5"), "step", "launches"), 390, 0);
    assert_near(number_in(exported(TRACES "llama-warm.h5"), "speedup", "likely"), figure("predicted_speedup"), 1e-9);
    assert_contains(expect(0, "$LT export " TRACES "llama-warm.h5 --format gbench"), "\"launches\": 390");
    assert_names(expect(0, "mkdir $T/tmp; TMPDIR=$T/tmp $LT report " TRACES "llama-warm.h5 -o $T/page"), speedup,
                 "390");
    assert_names(expect(0, "cat $T/page/report.md"), speedup, "390", "steps-0.svg", "step-0.svg");
    assert_contains(expect(0, "cat $T/page/step-0.gp"), "390 operations");
    assert_string_equal(expect(0, "ls -A $T/tmp"), "");
}

TEST(slow_steps_are_in_the_mean_the_verdict_and_the_gains) {
    profile("--step s", "201( push:s every:10( host:20000000 ) " STEP " pop )");
    StepFigures step = findings()->step;
    assert_near(step.mean_ns, 2100000, 0);
    assert_near(step.median_ns, 100000, 0);
    assert_near(step.p95_ns, 20100000, 0);
    assert_int_equal(verdict(), HOST_BOUND);
    assert_true(comes_first(TOPIC_HOST_CODE));
    assert_near(action(TOPIC_HOST_CODE)->ns, 2000000, 2000);
    profile("--step s --rerun", "201( push:s every:10( host:20000000 ) " STEP " pop )");
    assert_figure("step_untraced", 2068000);
    profile("--step s --untraced-step 68us", "201( push:s every:10( host:20000000 ) " STEP " pop )");
    assert_true(isnan(figure("step_untraced")));
}

/* Other work lies between the steps, so the pause follows a kernel that is not theirs. */
TEST(a_pause_in_every_step_counts_once) {
    profile("--step s", "20( other=1000 push:s host:5000000 wait " STEP " pop )");
    double ns = 0;
    const Actions *all = actions();
    FOR_EACH (each, all->list)
        ns += each->advice.topic == TOPIC_HOST_CODE ? each->ns : 0;
    assert_near(ns, 5000000, 10000);
}

TEST(rare_work_on_the_gpu_is_in_the_verdict) {
    profile("--step s", "201( push:s every:50( big=90000000 ) " STEP " pop )");
    assert_int_equal(verdict(), GPU_BOUND);
    assert_near(figure("predicted_graph"), 1800000 + 45000, 5000);
}

TEST(slowness_that_does_not_come_back_is_warm_up) {
    profile("--step s", "3( push:s host:90000000 " STEP " pop ) 40( push:s " STEP " pop )");
    assert_true(findings()->step.count == 43 && findings()->step.steady == 40);
    assert_near(findings()->step.mean_ns, 100000, 0);
    assert_null(action(TOPIC_HOST_CODE));
}

TEST(the_choice_of_the_step_changes_only_the_unit) {
    profile("--step inner",
            "41( push:outer 10( push:inner 50( a=1000 ) every:10( host:3000000 b=900000 wait ) pop ) pop )");
    double speedup = figure("predicted_speedup"), gain_ns = action(TOPIC_HOST_CODE)->ns;
    StepVerdict inner = verdict();
    expect(0, "mv $T/p.h5 $T/inner.h5; " IMPORT "$T/inner.h5 --step outer");
    assert_int_equal(verdict(), inner);
    assert_near(figure("predicted_speedup") / speedup, 1, 0.01);
    assert_near(action(TOPIC_HOST_CODE)->ns / gain_ns, 10, 0.1);
}

/* A minority of its requests have a length that is new to cuDNN. */
TEST(a_servers_plans_are_its_first_action_and_its_true_mean_is_accepted) {
    expect(0, IMPORT TRACES "server.h5 --untraced-step 14ms");
    assert_figure("step_untraced", 14e6);
    assert_true(comes_first(TOPIC_ATTENTION));
    assert_contains(action(TOPIC_ATTENTION)->how, "enable_cudnn_sdp(False)");
    assert_between(action(TOPIC_ATTENTION)->ns / findings()->step.mean_ns, 0.5, 0.75);
    assert_true(findings()->step.p95_ns > 5 * findings()->step.median_ns);
}

/* The GPU is busy for 57% of the time. With four workers, every fourth batch is late. */
TEST(a_loader_that_leaves_the_gpu_idle_sets_the_pace) {
    profile("", "60( host:7500000 upload 10( conv=1000000 ) read )");
    assert_int_equal(verdict(), INPUT_BOUND);
    profile("", "61( every:4( host:30000000 ) upload 10( conv=1000000 ) read )");
    assert_int_equal(verdict(), INPUT_BOUND);
    assert_near(action(TOPIC_FEED)->ns, 7500000, 20000);
    profile("", "60( host:300000 upload 10( conv=1000000 ) read )");
    assert_int_equal(verdict(), GPU_BOUND);
}

static void profile_as_base(const char *options, const char *script) {
    skip_without_collector();
    expect(0, PROFILE "%s -- " SCRIPTED "'%s' && mv $T/p.h5 $T/base.h5", options, script);
}

#define COMPARE "$LT compare $T/base.h5 $T/p.h5"

TEST(more_work_in_only_some_steps_fails_a_comparison) {
    static const char *const changes[] = {"grow:3( more )", "every:5( 9( more ) ) every:7( 30( more ) )",
                                          "every:5( wait ) every:7( 4( wait ) )", "every:12( more )"};
    profile_as_base("--step s", "12( push:s " STEP " pop )");
    for (size_t i = 0; i < COUNT_OF(changes); i++) {
        expect(0, PROFILE "--step s -- " SCRIPTED "'12( push:s %s " STEP " pop )'", changes[i]);
        expect(1, COMPARE);
        expect(0, "$LT compare $T/p.h5 $T/base.h5");
    }
}

TEST(runs_that_differ_only_in_length_compare_as_the_same) {
#define LOGGING "( upload a b c wait every:10( read ) every:64( 9( check ) read ) )"
    static const int lengths[] = {41, 64, 66, 129, 1000};
    profile_as_base("", "200" LOGGING);
    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
        expect(0, PROFILE "-- " SCRIPTED "'%d" LOGGING "'", lengths[i]);
        assert_int_equal(count_of(expect(0, COMPARE " --format json"), "\"verdict\": \"same\""), 5);
        expect(0, "$LT compare $T/p.h5 $T/base.h5");
    }
}

TEST(different_loops_are_not_compared) {
    profile_as_base("", "30( embed push:forward 12( norm qkv attn out ) pop head read )");
    expect(0, IMPORT "$T/base.h5 --step forward");
    assert_contains(expect(3, COMPARE), "--step");
    expect(0, IMPORT "$T/base.h5 --loop 2");
    assert_contains(expect(3, COMPARE), "--loop 1");
    profile("", "30( x y z read )");
    assert_worded("profiles that share no loop", strstr(assert_line(expect(3, COMPARE), "launches"), "the profiles"));
}

TEST(a_lone_process_is_compared_with_a_lone_rank) {
    profile_as_base("", "20( " STEP " )");
    expect(0, "export RANK=0; " PROFILE "-- " SCRIPTED "'20( " STEP " )' && " COMPARE);
    expect(1, "export RANK=0; " PROFILE "-- " SCRIPTED "'20( more " STEP " )' && " COMPARE);
}
