/* What a profile says to do, and that it says so only where the trace shows the cause. */
#include "profile/actions.h"
#include "support/importing.h"

/* PyTorch's kernels have its namespace in their names. */
#define ATEN "at::native::elementwise_kernel"

static Actions actions;

static size_t count_actions(void) {
    free(actions.list.items);
    actions = choose_actions(load("p.h5"), 0, readable_name);
    for (size_t i = 1; i < actions.list.count; i++)
        assert_true(actions.list.items[i].ns <= actions.list.items[i - 1].ns);
    return actions.list.count;
}

static const Action *action(const char *title) {
    count_actions();
    FOR_EACH (candidate, actions.list)
        if (strstr(candidate->title, title))
            return candidate;
    return NULL;
}

TEST(a_step_that_keeps_the_gpu_busy_has_nothing_to_do) {
    assert_contains(profile("", "20( 4( big=900000 ) wait )"), "Nothing to do");
    assert_int_equal(count_actions(), 0);
    assert_contains(profile("", "20( pageable wait 4( big=900000 ) read )"), "Nothing to do");
}

TEST(without_a_verdict_there_is_neither_an_action_nor_nothing_to_do) {
    static const char *const scripts[] = {"a=1000 b=2000 wait", "20( " STEP " call:cudaLaunchHostFunc hold:900000 )"};
    for (size_t i = 0; i < COUNT_OF(scripts); i++) {
        skip_without_collector();
        const char *text = expect(0, PROFILE "-- " SCRIPTED "'%s'", scripts[i]);
        assert_lacks(text, "Nothing to do");
        assert_lacks(text, "What to do");
    }
}

TEST(a_capture_gives_back_what_the_prediction_says_in_the_words_of_the_framework) {
    profile("", "20( " STEP " )");
    assert_near(action("Capture the step")->ns, figure("predicted_untraced") - figure("predicted_replay"), 1);
    assert_contains(action("Capture the step")->remedy, "cudaStreamBeginCapture");
    assert_null(action("optimiser"));
    profile("", "20( push:train 16( " ATEN "=1000 ) pop wait )");
    assert_contains(action("Capture the step")->remedy, "torch.cuda.graph");
    assert_string_equal(action("Capture the step")->place, "the range 'train'");
}

TEST(what_blocks_a_capture_is_listed_only_with_one) {
    profile("--step s", "20( push:s 99( a=1000 ) push:check read pop 99( b=1000 ) memset c=1000 pop )");
    assert_true(action("Stop reading a result")->for_capture);
    assert_string_equal(action("Stop reading a result")->place, "in check");
    assert_true(action("into the step's stream")->for_capture);
    profile("", "20( a=900000 read b=900000 memset c=900000 )");
    assert_int_equal(count_actions(), 0);
}

TEST(an_optimiser_must_be_made_capturable_unless_it_counts_no_steps) {
    profile("", "20( 16( " ATEN "=1000 ) push:Optimizer.step#AdamW.step update=1000 pop wait )");
    assert_true(action("Make the optimiser capturable")->for_capture);
    profile("", "20( 16( " ATEN "=1000 ) push:Optimizer.step#SGD.step update=1000 pop wait )");
    assert_null(action("optimiser"));
}

/* Each pair of scripts differs by the remedy alone, so their steps differ by what it really gives. */
TEST(removing_a_wait_or_a_pause_gives_what_was_estimated) {
    static const char *const cases[][3] = {
        {"Pin the memory", "pageable wait 8( host:40000 a=2000 ) b=900000", "upload 8( host:40000 a=2000 ) b=900000"},
        {"Stop reading a result", "8( host:40000 a=2000 ) b=900000 read", "8( host:40000 a=2000 ) b=900000"},
        {"Feed the GPU faster", "host:700000 upload a=900000 wait", "upload a=900000 wait"},
        {"Shorten the host code", "a=900000 wait host:2000000 b=900000 wait", "a=900000 wait b=900000 wait"},
        {"Stop cuDNN", "a=2000 host:9000000 cudnn_sdpa=900000 wait", "a=2000 cudnn_sdpa=900000 wait"}};
    skip_without_collector();
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        expect(0, PROFILE "-- " SCRIPTED "'40( %s )'", cases[i][1]);
        assert_non_null(action(cases[i][0]));
        double estimate_ns = action(cases[i][0])->ns, before_ns = figure("step");
        expect(0, PROFILE "-- " SCRIPTED "'40( %s )'", cases[i][2]);
        assert_near(estimate_ns / (before_ns - figure("step")), 1, 0.1);
        assert_null(action(cases[i][0]));
    }
}

TEST(short_kernels_in_a_graph_can_still_be_fused) {
    profile("", "20( graph:100 wait )");
    assert_true(action("Fuse the short kernels")->is_bound);
    assert_null(action("Capture"));
}

TEST(of_many_actions_five_are_kept_with_all_that_the_capture_needs) {
    profile("", "20( 300( a=1000 ) read host:3000000 b=1000 wait host:2500000 c=1000 wait host:2000000 d=1000 "
                "wait host:1500000 e=1000 memset 300( f=1000 ) wait )");
    assert_int_equal(count_actions(), MOST_ACTIONS);
    assert_near(actions.list.items[0].ns, 3000000, 10000);
    assert_non_null(action("Capture the step"));
    assert_non_null(action("into the step's stream"));
}

TEST(the_real_pause_before_cudnns_attention_comes_first) {
    skip_without_collector();
    expect(0, IMPORT "tests/data/traces/llama-new-lengths.h5");
    assert_contains(action("Stop cuDNN")->remedy, "enable_cudnn_sdp(False)");
    assert_contains(actions.list.items[0].title, "Stop cuDNN");
    expect(0, IMPORT "tests/data/traces/llama-warm.h5");
    assert_null(action("Stop cuDNN"));
}

TEST(real_stacks_lead_to_the_lines_whose_change_made_the_programs_faster) {
    expect(0, IMPORT "tests/data/traces/llama-with-stacks.h5");
    assert_int_equal(count_actions(), 2);
    assert_contains(action("Stop cuDNN")->place, "llama.py:9 (gen) > transformers/integrations/sdpa_attention.py");
    assert_contains(action("Fix the size of the cache")->place, "transformers/cache_utils.py");
    expect(0, IMPORT "tests/data/traces/training-with-stacks.h5");
    assert_string_equal(action("Capture the step")->place, "train.py:17");
    assert_string_equal(action("Feed the GPU faster")->place, "train.py:13");
    assert_string_equal(action("Make the optimiser capturable")->place, "train.py:12 (step)");
}

TEST(the_page_opens_with_the_verdict_and_actions_and_has_whole_names_and_the_ranges_on_its_timeline) {
#define LONG_NAME "a_kernel_whose_name_goes_on_and_on_for_much_longer_than_a_terminal_has_room_for_until_its_end"
    assert_lacks(profile("", "20( push:<model> 16( " LONG_NAME "=1000 ) pop wait )"), LONG_NAME);
    expect(0, "$LT report $T/p.h5 -o $T/page");
    const char *text = expect(0, "sed -n 3,7p $T/page/report.md");
    assert_true(text_starts(text, "Launch-bound: "));
    assert_contains(text, "\n**1. Capture the step as a CUDA graph. ");
    text = expect(0, "cat $T/page/report.html");
    assert_contains(text, "<td>" LONG_NAME "</td>");
    assert_contains(text, "<figure class=\"full\">");
    assert_contains(expect(0, "cat $T/page/step-0.svg"), "&lt;model");
}

TEST(actions_have_whole_names_on_the_page_and_short_ones_in_the_terminal) {
    const char *text = profile("", "20( 300( " LONG_NAME "<b>=1000 ) host:3000000 " LONG_NAME "<b>=1000 "
                                   "host:3000000 " LONG_NAME "<i>=1000 wait )");
    assert_contains(text, "Where  before a_kernel_whose_name");
    assert_contains(text, "in 2 pauses");
    assert_lacks(text, LONG_NAME);
    text = expect(0, "$LT report $T/p.h5 -o $T/page >/dev/null; cat $T/page/report.html");
    assert_contains(text, "Where: before " LONG_NAME "&#60;b&#62;</li>");
    assert_contains(text, "Where: at " LONG_NAME "&#60;b&#62;; at " LONG_NAME "&#60;i&#62;</li>");
    assert_contains(text, "in 2 pauses");
}
