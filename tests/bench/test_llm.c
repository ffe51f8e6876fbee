/* The language model's reference, its check and its limits. */
#include "support/generated_run.h"
#include "support/words.h"

#include "bench/plain_decoder.h"
#include "llm/layout.h"
#include "llm/models.h"
#include "llm/reference.h"
#include "worker/job.h"

#include <jansson.h>

enum { VOCABULARY = 64, TOKENS = 3 };

/* The shape in tests/data/make_llm_logits.py. */
static LlmModel small(LlmPreset family, int context) {
    LlmModel model = llm_preset(family);
    model.layers = 2;
    model.width = 192;
    model.mlp_width = 256;
    model.heads = 6;
    model.kv_heads = 2;
    model.vocabulary = VOCABULARY;
    model.context = context;
    model.tokens = TOKENS;
    return model;
}

static double error_against_transformers(LlmPreset family, LlmModel model) {
    float logits[TOKENS * VOCABULARY];
    AUTO_FREE float *rows = allocate(llm_new_row_values(&model), sizeof *rows);
    model.embedding_deviation = 0.02F;
    assert_true(llm_reference(&model, (int[]){1, 40, 7}, NULL, logits, rows));
    json_t *file = json_load_file("tests/data/llm-logits.json", 0, NULL);
    const json_t *theirs = json_array_get(json_object_get(file, "logits"), family);
    assert_int_equal(json_array_size(theirs), COUNT_OF(logits));
    double errors = 0, squares = 0;
    for (size_t i = 0; i < COUNT_OF(logits); i++) {
        double wanted = json_number_value(json_array_get(theirs, i));
        errors += pow(logits[i] - wanted, 2);
        squares += wanted * wanted;
    }
    json_decref(file);
    return sqrt(errors / squares);
}

/* Transformers takes RoPE's angles in fp32, and at this position they are off by up to 6e-5. */
TEST(the_reference_gives_the_logits_of_transformers_in_each_family) {
    for (LlmPreset family = LLM_SMOLLM2; family <= LLM_LLAMA3; family++)
        assert_near(error_against_transformers(family, small(family, 1500)), 0, 1e-4);
}

TEST(that_comparison_sees_what_sets_the_families_apart) {
    LlmModel qwen = small(LLM_QWEN3, 1500), llama = small(LLM_LLAMA3, 1500), smollm = small(LLM_SMOLLM2, 1500);
    qwen.norms_heads = llama.scales_rope = false;
    smollm.epsilon = qwen.epsilon;
    assert_true(error_against_transformers(LLM_QWEN3, qwen) > 1e-2);
    assert_true(error_against_transformers(LLM_LLAMA3, llama) > 1e-2);
    assert_true(error_against_transformers(LLM_SMOLLM2, smollm) > 1e-2);
}

/* What the check says, which is nothing if it passes. */
static const char *verdict(LlmModel model, LlmFault fault, void (*spoil)(const LlmResults *), double tolerance) {
    static char message[256];
    lt_job *job = allocate(1, sizeof *job);
    const LlmResults results = plain_llm_decode(job, &model, fault);
    if (spoil)
        spoil(&results);
    llm_check(job, &model, &results, tolerance);
    assert_true(lt_ok(job) || job->error.status == STATUS_WRONG);
    snprintf(message, sizeof message, "%s", lt_ok(job) ? "" : lt_error(job));
    job_free(job);
    return message;
}

TEST(a_right_decoder_passes_with_room_to_spare) {
    static const int contexts[] = {1, 128, 2048};
    for (size_t i = 0; i < COUNT_OF(contexts); i++)
        assert_string_equal(verdict(small(LLM_SMOLLM2, contexts[i]), NO_FAULT, NULL, LLM_TOLERANCE / 10), "");
    assert_string_equal(verdict(small(LLM_SMOLLM2, 128), BF16_INPUTS, NULL, LLM_BF16_TOLERANCE / 2), "");
}

/* One row among 2,048 may have so little weight that no check of the results could see it. */
TEST(every_planted_fault_is_caught_at_a_short_and_a_long_context) {
    for (LlmFault fault = BF16_INPUTS; fault <= WRONG_KV_HEAD; fault++) {
        for (int context = 128; context <= (fault == STALE_CACHE_ROW ? 128 : 2048); context *= 16) {
            LlmModel model = small(LLM_SMOLLM2, context);
            model.embedding_deviation = fault == WRONG_EPSILON ? 0.02F : 1;
            if (!strstr(verdict(model, fault, NULL, LLM_TOLERANCE), "relative error"))
                fail_msg("fault %d passes at a context of %d", fault, context);
        }
    }
}

TEST(the_wider_limit_of_a_library_still_catches_faults_of_structure) {
    static const LlmFault faults[] = {DROPPED_LAYER,       NEIGHBOURS_PAIRED, WRONG_ROPE_BASE,
                                      POSITION_OFF_BY_ONE, MISSED_GAINS,      WRONG_KV_HEAD};
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        assert_contains(verdict(small(LLM_SMOLLM2, 128), faults[i], NULL, LLM_BF16_TOLERANCE), "relative error");
}

static void leave_a_logit_unwritten(const LlmResults *results) {
    memset(&results->logits[2 * VOCABULARY + 5], 0xff, sizeof(float));
}

static void leave_a_value_unwritten(const LlmResults *results) {
    results->new_rows[64] = 0xffff;
}

static void move_a_key_by_two_steps(const LlmResults *results) {
    results->new_rows[0] += 2;
}

static void choose_another_last_token(const LlmResults *results) {
    results->tokens[TOKENS] ^= 1;
}

static void leave_the_tokens_unwritten(const LlmResults *results) {
    memset(results->tokens, 0xff, (TOKENS + 1) * sizeof(int));
}

TEST(one_spoilt_result_is_caught_and_named) {
    const LlmModel model = small(LLM_SMOLLM2, 5);
    assert_names(verdict(model, NO_FAULT, leave_a_logit_unwritten, LLM_BF16_TOLERANCE), "logit 5", "token 2");
    assert_names(verdict(model, NO_FAULT, leave_a_value_unwritten, LLM_BF16_TOLERANCE), "value", "token 0", "layer 0",
                 "head 0");
    assert_names(verdict(model, NO_FAULT, move_a_key_by_two_steps, LLM_TOLERANCE), "key", "token 0");
    assert_names(verdict(model, NO_FAULT, choose_another_last_token, LLM_TOLERANCE), "chosen", "token 2");
    assert_names(verdict(model, NO_FAULT, leave_the_tokens_unwritten, LLM_TOLERANCE), "token", "-1");
}

TEST(the_models_have_their_published_sizes) {
    static const double millions[] = {134.5, 596.0, 1235.8};
    for (LlmPreset preset = LLM_SMOLLM2; preset <= LLM_LLAMA3; preset++) {
        LlmModel model = llm_preset(preset);
        assert_near(llm_weight_count(&model) / 1e6, millions[preset], 0.1);
        model.context = 4096;
        model.tokens = LLM_MAX_TOKENS;
        assert_null(llm_model_fault(&model));
    }
    LlmModel model = llm_preset(LLM_SMOLLM2);
    model.context = 100;
    model.tokens = 3;
    assert_near(llm_token_bytes(&model) - 2 * llm_weight_count(&model), 101 * 23040, 0);
}

static const char *fault_of(int layers, int width, int heads, int head_size, int vocabulary) {
    const LlmModel model = {layers, width, 8192, heads, 3, head_size, vocabulary, .context = 128, .tokens = 8};
    return llm_model_fault(&model) ? llm_model_fault(&model) : "";
}

TEST(a_shape_past_the_limits_is_refused_with_the_reason) {
    assert_string_equal(fault_of(2, 576, 24, 128, 8), "");
    assert_names(fault_of(2, 100, 9, 64, 8), "width", "64");
    assert_names(fault_of(2, 576, 10, 64, 8), "1", "8", "kv_heads");
    assert_names(fault_of(2, 576, 27, 64, 8), "1", "8", "kv_heads");
    assert_names(fault_of(2, 576, 9, 96, 8), "64", "128");
    assert_names(fault_of(2, 576, 9, 64, 50257), "vocabulary", "8");
    assert_names(fault_of(128, 8192, 9, 64, 8), "tokens");
}

TEST(each_phase_gets_the_time_since_the_one_before) {
    static const uint64_t of_token[] = {1, 2, 3, 4, 5, 10, 20, 30, 40, 50, 700, 9};
    LlmModel model = small(LLM_SMOLLM2, 1);
    uint64_t ends[1 + TOKENS * COUNT_OF(of_token)] = {1000};
    assert_int_equal(llm_phase_count(&model), COUNT_OF(ends));
    for (size_t i = 1; i < COUNT_OF(ends); i++)
        ends[i] = ends[i - 1] + of_token[(i - 1) % COUNT_OF(of_token)];
    const double wanted[LLM_PHASES] = {[LLM_QKV] = 11,  [LLM_ATTENTION] = 22, [LLM_OUTPUT] = 33, [LLM_GATE_UP] = 44,
                                       [LLM_DOWN] = 55, [LLM_HEAD] = 700,     [LLM_CHOICE] = 9};
    double ns[LLM_PHASES];
    llm_phase_times(&model, ends, ns);
    for (LlmPhase phase = 0; phase < LLM_PHASES; phase++)
        assert_near(ns[phase], wanted[phase], 0);
}

static void add_figures(Results *results, const char *key, long token_us, double attention_us) {
    const int32_t row = (int32_t)case_row(results, key);
    FOR_EACH (summary, results->summary) {
        if (summary->case_row != row)
            continue;
        summary->median_ns = 1000 * token_us * results->cases.items[row].items;
        const SampleRow samples[] = {
            {row, summary->process, text_copy("token_bytes"), 3e8, text_copy("bytes")},
            {row, summary->process, text_copy("read_bandwidth"), 3e12, text_copy("bytes/s")},
            {row, summary->process, text_copy("phase_attention"), 1000 * attention_us, text_copy("ns")}};
        for (size_t i = 0; i < COUNT_OF(samples); i++)
            PUSH(results->samples, samples[i]);
    }
}

TEST(the_report_gives_the_rate_the_share_of_bandwidth_and_the_phases) {
    Results results = generate_suite(LT_FULL);
    FOR_EACH (row, results.cases) {
        if (!text_equal(row->workload, "llm") || !strstr(row->key, "135m,context=128"))
            text_replace(&row->status, text_copy("skipped"));
        else
            add_figures(&results, row->key,
                        strstr(row->key, "fused")             ? 200
                        : strstr(row->key, "split/graph-pdl") ? 400
                                                              : 900,
                        55);
    }
    save(&results, "llm.h5");
    results_free(&results);
    const char *table = expect(0, "$LT report $T/llm.h5 --no-charts | tr -s ' '");
    assert_contains(table, "\n fused/stream 200 5000 50% - 55.0 - - - - -\n");
    assert_contains(table, "\n split/graph-pdl 400 2500 25% - 55.0 ");
    assert_lacks(table, "\n split/stream 900 1111");
    assert_contains(table, " 3.00 TB/s");
    skip_without_program("gnuplot");
    const char *page = expect(0, "$LT report $T/llm.h5 -o $T/page >/dev/null && cat $T/page/report.md");
    assert_line(page, "fused/stream", "5000", "2.00");
    assert_contains(page, "| fused/stream | 200 | 5000 | 50% |");
}
