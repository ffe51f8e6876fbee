/* What a profile says to do, and that it says so only where the trace shows the cause. */
#include "profile/advice/framework.h"
#include "profile/show/summary.h"
#include "render/format.h"
#include "support/findings.h"
#include "support/importing.h"

/* PyTorch's kernels have its namespace in their names. */
#define ATEN "at::native::elementwise_kernel"

TEST(a_step_that_keeps_the_gpu_busy_has_nothing_to_do) {
    profile("", "20( pageable wait 4( big=900000 ) read )");
    assert_true(verdict() == GPU_BOUND && !actions()->list.count);
    const char *text = profile("", "20( 4( big=900000 ) wait )");
    assert_true(verdict() == GPU_BOUND && !actions()->list.count);
    assert_contains(text, "Nothing to do");
}

TEST(without_a_verdict_there_is_neither_an_action_nor_nothing_to_do) {
    static const char *const scripts[] = {"a=1000 b=2000 wait", "20( " STEP " call:cudaLaunchHostFunc hold:900000 )"};
    for (size_t i = 0; i < COUNT_OF(scripts); i++) {
        skip_without_collector();
        const char *text = expect(0, PROFILE "-- " SCRIPTED "'%s'", scripts[i]);
        assert_lacks(text, "Nothing to do");
        assert_true(verdict() == NO_VERDICT && !actions()->list.count);
    }
}

TEST(a_capture_gives_back_what_the_prediction_says_in_the_words_of_the_framework) {
    profile("", "20( " STEP " )");
    assert_near(action(TOPIC_CAPTURE)->ns, figure("predicted_untraced") - figure("predicted_replay"), 1);
    assert_contains(action(TOPIC_CAPTURE)->how, "cudaStreamBeginCapture");
    assert_names(action(TOPIC_CAPTURE)->how, "repeats", "compare the results", "No arguments");
    profile("", "20( push:train 16( " ATEN "=1000 ) pop wait )");
    assert_contains(action(TOPIC_CAPTURE)->how, "torch.cuda.graph");
    assert_contains(where_text(action(TOPIC_CAPTURE)->advice.where), "'train'");
}

TEST(what_blocks_a_capture_is_part_of_that_action) {
    profile("--step s", "20( push:s 99( a=1000 ) push:check read pop 99( b=1000 ) memset c=1000 pop )");
    assert_contains(where_text(need(TOPIC_READ)->where), "check");
    assert_true(need(TOPIC_STREAM) && !action(TOPIC_READ));
    profile("", "20( a=900000 read b=900000 memset c=900000 )");
    assert_int_equal(actions()->list.count + actions()->blockers.count, 0);
}

TEST(an_optimiser_that_only_a_range_shows_is_left_out_unless_it_counts_no_steps) {
    profile("", "20( 16( " ATEN "=1000 ) push:Optimizer.step#AdamW.step update=1000 pop wait )");
    assert_non_null(need(TOPIC_EAGER_OPTIMISER));
    profile("", "20( 16( " ATEN "=1000 ) push:Optimizer.step#SGD.step update=1000 pop wait )");
    assert_int_equal(actions()->blockers.count, 0);
}

/* Each pair of scripts differs by the remedy alone, so their steps differ by what it really gives. */
TEST(removing_a_wait_or_a_pause_gives_what_was_estimated) {
    static const struct {
        Topic id;
        const char *before, *after;
    } cases[] = {
        {TOPIC_UPLOAD, "pageable wait 8( host:40000 a=2000 ) b=900000", "upload 8( host:40000 a=2000 ) b=900000"},
        {TOPIC_READ, "8( host:40000 a=2000 ) b=900000 read", "8( host:40000 a=2000 ) b=900000"},
        {TOPIC_FEED, "host:700000 upload a=900000 wait", "upload a=900000 wait"},
        {TOPIC_HOST_CODE, "a=900000 wait host:2000000 b=900000 wait", "a=900000 wait b=900000 wait"},
        {TOPIC_PLANS, "a=2000 host:9000000 cudnn_sdpa=900000 wait", "a=2000 cudnn_sdpa=900000 wait"}};
    skip_without_collector();
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        expect(0, PROFILE "-- " SCRIPTED "'40( %s )'", cases[i].before);
        assert_non_null(action(cases[i].id));
        double estimate_ns = action(cases[i].id)->ns, before_ns = figure("step");
        expect(0, PROFILE "-- " SCRIPTED "'40( %s )'", cases[i].after);
        assert_near(estimate_ns / (before_ns - figure("step")), 1, 0.1);
        assert_null(action(cases[i].id));
    }
}

TEST(short_kernels_in_a_graph_can_still_be_fused) {
    profile("", "20( graph:100 wait )");
    assert_true(action(TOPIC_FUSE)->is_bound);
    assert_null(action(TOPIC_CAPTURE));
}

TEST(of_many_actions_five_are_kept_with_all_that_the_capture_needs) {
    profile("", "20( 300( a=1000 ) read host:3000000 b=1000 wait host:2500000 c=1000 wait host:2000000 d=1000 "
                "wait host:1500000 e=1000 memset 300( f=1000 ) wait )");
    assert_int_equal(actions()->list.count, MOST_ACTIONS);
    assert_near(actions()->list.items[0].ns, 3000000, 10000);
    assert_non_null(action(TOPIC_CAPTURE));
    assert_non_null(need(TOPIC_STREAM));
}

TEST(the_real_pause_before_cudnns_attention_comes_first) {
    skip_without_collector();
    expect(0, IMPORT "tests/data/traces/llama-new-lengths.h5");
    assert_contains(action(TOPIC_ATTENTION)->how, "enable_cudnn_sdp(False)");
    assert_true(comes_first(TOPIC_ATTENTION));
    expect(0, IMPORT "tests/data/traces/llama-warm.h5");
    assert_null(action(TOPIC_ATTENTION));
}

TEST(real_stacks_lead_to_the_lines_whose_change_made_the_programs_faster) {
    expect(0, IMPORT "tests/data/traces/llama-with-stacks.h5");
    assert_int_equal(actions()->list.count, 2);
    assert_contains(where_text(action(TOPIC_ATTENTION)->advice.where),
                    "llama.py:9 (gen) > transformers/integrations/sdpa_attention.py");
    assert_contains(where_text(action(TOPIC_GENERATE)->advice.where), "transformers/cache_utils.py");
    expect(0, IMPORT "tests/data/traces/training-with-stacks.h5");
    assert_string_equal(where_text(action(TOPIC_CAPTURE)->advice.where), "train.py:17");
    assert_string_equal(where_text(action(TOPIC_LOADER)->advice.where), "train.py:13");
    assert_string_equal(where_text(need(TOPIC_CAPTURABLE)->where), "train.py:12 (step)");
}

TEST(a_loaders_batch_is_a_new_input_though_it_always_lies_in_one_place) {
    expect(0, IMPORT "tests/data/traces/pinned-loader.h5");
    assert_contains(where_text(hazard(HAZARD_ADDRESS)->where), "unsafe_churn.py:19");
}

TEST(what_jax_would_compile_is_promised_only_at_best) {
    const char *text = expect(0, IMPORT "tests/data/traces/jax-eager.h5");
    assert_string_equal(action(TOPIC_CAPTURE)->advice.remedy->pair, "jax/jit");
    assert_true(action(TOPIC_CAPTURE)->is_bound && findings()->speedup.low == 1);
    assert_line(text, "a step takes", "at best");
}

TEST(a_graph_that_would_replace_one_launch_is_not_advised) {
    const char *text = profile("", "200( host:12000 take=2500 wait )");
    assert_null(action(TOPIC_CAPTURE));
    assert_lacks(text, "as a graph it would");
    assert_true(findings()->speedup.centre == 1);
}

TEST(the_headline_is_what_the_actions_give_together) {
    const char *text = expect(0, IMPORT "tests/data/traces/llama-with-stacks.h5");
    const Findings *found = findings();
    double after_ns = found->actions.step_ns - found->actions.list.items[0].ns - found->actions.list.items[1].ns;
    assert_near(found->prospect.ns.centre, after_ns, 1);
    assert_near(found->speedup.centre, found->actions.step_ns / after_ns, 1e-6);
    assert_line(text, "a step takes", time_phrase(after_ns));
    assert_line(text, "graph alone", figure_text(found->prediction.speedup.high)); /* which decides the verdict */
    assert_true(action(TOPIC_GENERATE)->setup_ns > 10e9);
    assert_line(text, "generate()", "compiling", "repay");
}

TEST(a_trainer_gets_its_own_switches_and_nobody_is_told_to_edit_it) {
    const char *text = expect(0, IMPORT "tests/data/traces/lightning.h5");
    assert_true(comes_first(TOPIC_MODEL));
    assert_contains(where_text(action(TOPIC_MODEL)->advice.where), "TransformerEncoder");
    assert_contains(action(TOPIC_SWITCH)->how, "enable_progress_bar=False");
    assert_lacks(text, ".item()");
    assert_lacks(text, "fused");
    assert_lacks(text, "torch.cuda.graph");
}

TEST(a_server_is_told_of_its_threads_and_its_shapes) {
    expect(0, IMPORT "tests/data/traces/server.h5");
    assert_names(need(TOPIC_THREADS)->evidence, "4");
    assert_non_null(need(TOPIC_BUCKETS));
    assert_non_null(action(TOPIC_CAPTURE));
}

TEST(cupy_is_not_told_to_capture_or_fuse_what_it_refuses) {
    const char *text = profile("", "50( cupy_add=1000 10( sgemm_nn=1000 ) cupy_sum=1000 read )");
    assert_true(!listed_capture(actions()) && !action(TOPIC_FUSE));
    assert_lacks(text, "with cudaMemcpyAsync");
    profile("", "50( 20( cupy_add=1000 ) sgemm_nn=1000 20( cupy_sum=1000 ) wait )");
    assert_true(action(TOPIC_PIECES)->is_bound);
    assert_contains(action(TOPIC_FUSE)->how, "cupy.fuse");
}

TEST(each_remedy_has_its_pair_of_programs_and_each_pair_its_remedy) {
    size_t remedies = 0;
    for (const Framework *const *framework = frameworks; *framework; framework++) {
        for (const Remedy *remedy = (*framework)->remedies; remedy < (*framework)->remedies + TOPIC_COUNT; remedy++) {
            if (remedy->pair)
                expect(0, "cd examples/advice; test -s %s_before.* && test -s %s_after.*", remedy->pair, remedy->pair);
            remedies += remedy->pair != NULL;
        }
    }
    assert_int_equal(count_of(expect(0, "ls examples/advice/*/*_before.* examples/advice/*/*_after.*"), "\n"),
                     2 * remedies);
}

TEST(the_page_opens_with_the_verdict_and_actions_and_has_whole_names_and_the_ranges_on_its_timeline) {
#define LONG_NAME "a_kernel_whose_name_goes_on_and_on_for_much_longer_than_a_terminal_has_room_for_until_its_end"
    assert_lacks(profile("", "20( push:<model> 16( " LONG_NAME "=1000 ) pop wait )"), LONG_NAME);
    expect(0, "$LT report $T/p.h5 -o $T/page");
    const char *text = expect(0, "sed -n 3,9p $T/page/report.md");
    assert_true(text_starts(text, "Launch-bound: "));
    assert_names(text, "1. ", action(TOPIC_CAPTURE)->title);
    text = expect(0, "cat $T/page/report.html");
    assert_contains(text, "<td>" LONG_NAME "</td>");
    assert_contains(text, "<figure class=\"full\">");
    assert_contains(expect(0, "cat $T/page/step-0.svg"), "&lt;model");
}

TEST(actions_have_whole_names_on_the_page_and_short_ones_in_the_terminal) {
    const char *text = profile("", "20( 300( " LONG_NAME "<b>=1000 ) host:3000000 " LONG_NAME "<b>=1000 "
                                   "host:3000000 " LONG_NAME "<i>=1000 wait )");
    assert_lacks(text, LONG_NAME);
    const Action *pauses = action(TOPIC_HOST_CODE);
    assert_contains(where_text(pauses->advice.where), "a_kernel_whose_name");
    assert_names(pauses->advice.evidence, "2");
    assert_contains(text, where_text(pauses->advice.where));
    text = expect(0, "$LT report $T/p.h5 -o $T/page >/dev/null; cat $T/page/report.html");
    assert_line(text, "<p>Where", LONG_NAME "&#60;b&#62;</p>");
    assert_line(text, "<p>Where", LONG_NAME "&#60;b&#62;", LONG_NAME "&#60;i&#62;</p>");
    assert_contains(text, pauses->advice.evidence);
}
