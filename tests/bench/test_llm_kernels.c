/* The language model's device code on the CPU, under the sanitizers, held to the check that it gets on a GPU. */
#include "support/support.h"

#include "llm/check.h"
#include "llm/layout.h"
#include "llm/models.h"
#include "stand_in/llm_on_host/run.h"
#include "worker/job.h"

enum { HOPPER_BYTES = 227 << 10, SMALL_GPU_BYTES = 99 << 10, TIGHT_BYTES = 1 };
typedef enum { SPLIT, COOPERATIVE, FUSED } Variant;

static void *allocate_input(void *job, const void *contents, size_t bytes) {
    void *memory = lt_state(job, bytes);
    return contents ? memcpy(memory, contents, bytes) : memory;
}

static void *allocate_output(void *job, size_t bytes) {
    return memset(lt_state(job, bytes), 0xff, bytes);
}

static void fill(void *job, const LlmFill *tensor) {
    (void)job;
    for (int row = 0; row < tensor->tensor.rows; row++)
        for (int column = 0; column < tensor->tensor.columns; column++)
            llm_fill_element(tensor, row, column);
}

static void run_split(const LlmDecoder *decoder, int shared_bytes) {
    static const LlmPhase of_layer[] = {LLM_QKV, LLM_ATTENTION, LLM_OUTPUT, LLM_GATE_UP, LLM_DOWN};
    const int per_token = LLM_LAYER_PHASES * decoder->model.layers + 2;
    for (int number = 0; number < llm_phase_count(&decoder->model); number++) {
        const int in_layers = number % per_token - 1;
        const LlmPhase phase = in_layers < 0                ? LLM_CHOICE
                               : in_layers == per_token - 2 ? LLM_HEAD
                                                            : of_layer[in_layers % LLM_LAYER_PHASES];
        const LlmPlace place = {number / per_token, phase == LLM_HEAD ? 0 : in_layers / LLM_LAYER_PHASES};
        llm_phase_on_host(decoder, llm_phase_room(decoder, phase, shared_bytes), phase, place);
    }
}

/* Gives a sum of the logits, which tells whether two runs agree to the last bit. */
static double decode(LlmModel model, Variant variant, int blocks, int shared_bytes) {
    static unsigned seed;
    lt_job *job = allocate(1, sizeof *job);
    LlmDecoder decoder;
    assert_null(llm_model_fault(&model));
    assert_true(llm_lay_out(&decoder, &model, true,
                            &(LlmDevice){blocks, shared_bytes, job, allocate_input, allocate_output, fill}));
    if (variant == SPLIT)
        run_split(&decoder, shared_bytes);
    else
        llm_round_on_host(&decoder, llm_round_room(&decoder, shared_bytes), variant == FUSED, seed++);
    llm_check(job, &model, &(LlmResults){decoder.tokens, decoder.logits, decoder.new_rows}, 2e-5);
    assert_string_equal(lt_ok(job) ? "" : lt_error(job), "");
    for (int i = 0; i < llm_phase_count(&model); i++)
        assert_true(decoder.phase_ends[i] != UINT64_MAX);
    double sum = 0;
    for (int i = 0; i < model.tokens * model.vocabulary; i++)
        sum += decoder.logits[i];
    job_free(job);
    return sum;
}

static LlmModel small(LlmPreset family, int heads, int kv_heads, int context, int tokens) {
    LlmModel model = llm_preset(family);
    model.layers = 1;
    model.width = model.mlp_width = 64;
    model.vocabulary = 72;
    model.heads = heads;
    model.kv_heads = kv_heads;
    model.context = context;
    model.tokens = tokens;
    return model;
}

TEST(the_three_variants_are_right_and_agree_to_the_last_bit) {
    LlmModel model = small(LLM_SMOLLM2, 3, 1, 128, 2);
    model.layers = 2;
    double fused = decode(model, FUSED, 2, HOPPER_BYTES);
    assert_true(decode(model, SPLIT, 2, HOPPER_BYTES) == fused);
    assert_true(decode(model, COOPERATIVE, 2, HOPPER_BYTES) == fused);
}

TEST(heads_of_128_with_their_norms_are_right_with_fewer_blocks_than_kv_heads) {
    decode(small(LLM_QWEN3, 4, 2, 1, 3), FUSED, 1, SMALL_GPU_BYTES);
}

TEST(a_long_context_is_right_in_several_splits_and_passes) {
    decode(small(LLM_LLAMA3, 8, 1, 540, 2), FUSED, 4, HOPPER_BYTES);
}

TEST(tags_wrap_round_while_some_blocks_have_no_rows) {
    LlmModel model = small(LLM_SMOLLM2, 1, 1, 14, 9);
    model.vocabulary = 16;
    decode(model, FUSED, 5, HOPPER_BYTES);
}

TEST(long_rows_are_right_in_many_stages_and_in_a_ring_of_one_slot) {
    LlmModel model = small(LLM_SMOLLM2, 1, 1, 3, 1);
    model.mlp_width = 64 * 67;
    decode(model, FUSED, 1, TIGHT_BYTES);
    model.mlp_width = 64;
    model.width = 64 * 36;
    decode(model, FUSED, 2, HOPPER_BYTES);
}

/* QKV has two tiles in pieces of five units, and the down product has pieces of nine and two quads for some threads. */
TEST(short_products_are_right_in_long_pieces_and_several_tiles) {
    LlmModel model = small(LLM_SMOLLM2, 1, 1, 3, 1);
    model.width = 320;
    model.mlp_width = 1152;
    decode(model, FUSED, 20, HOPPER_BYTES);
}
