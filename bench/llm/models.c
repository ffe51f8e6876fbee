#include "llm/models.h"

#include "llm/decoder.h"

#include <math.h>

LlmModel llm_preset(LlmPreset preset) {
    static const LlmModel presets[] = {
        [LLM_SMOLLM2] = {30, 576, 1536, 9, 3, 64, 49152, .rope_base = 1e5F, .epsilon = 1e-5F},
        [LLM_QWEN3] = {28, 1024, 3072, 16, 8, 128, 151936, .norms_heads = true, .rope_base = 1e6F, .epsilon = 1e-6F},
        [LLM_LLAMA3] = {16, 2048, 8192, 32, 8, 64, 128256, .scales_rope = true, .rope_base = 5e5F, .epsilon = 1e-5F},
    };
    LlmModel model = presets[preset];
    model.embedding_deviation = 1;
    return model;
}

double llm_weight_count(const LlmModel *model) {
    double layer_rows = 2.0 * (model->heads + model->kv_heads) * model->head_size + 3.0 * model->mlp_width;
    return (model->layers * layer_rows + model->vocabulary) * model->width;
}

double llm_token_bytes(const LlmModel *model) {
    double positions = model->context + (model->tokens - 1) / 2.0;
    return sizeof(uint16_t) *
           (llm_weight_count(model) + positions * model->layers * 2 * model->kv_heads * model->head_size);
}

const char *llm_model_fault(const LlmModel *model) {
    if (model->width % 64 || model->mlp_width % 64)
        return "width and mlp_width must be multiples of 64";
    if (model->head_size != 64 && model->head_size != 128)
        return "head_size must be 64 or 128";
    if (model->heads % model->kv_heads || model->heads > LLM_MAX_GROUP * model->kv_heads)
        return "heads must be 1 to 8 times kv_heads";
    if (model->vocabulary % LLM_TILE_ROWS)
        return "vocabulary must be a multiple of 8";
    double attention = 2.0 * model->layers * model->heads * model->head_size * (model->context + model->tokens);
    if ((llm_weight_count(model) + attention) * model->tokens > 2e11)
        return "a round may have at most 200 billion multiplications, since the CPU must check it; set fewer tokens";
    return NULL;
}

static LlmTensor uniform(int rows, int columns, double deviation) {
    return (LlmTensor){
        .lowest = -32768, .step = (float)(deviation * sqrt(3) / 32768), .rows = rows, .columns = columns};
}

/* From half to one and a half times the mean, since gains of 1 would hide a missed gain. */
static LlmTensor gains(int columns, double mean) {
    return (LlmTensor){.lowest = 32768, .step = (float)(mean / 65536), .rows = 1, .columns = columns};
}

static LlmTensor weights(int rows, int columns, double output_deviation) {
    return uniform(rows, columns, output_deviation / sqrt(columns));
}

/* Attention's scores spread by 2, so that positions matter and yet errors do not grow from layer to layer. Each layer
 * adds a quarter of the embeddings' size, so that every one of them shows in the logits. */
static LlmTensor unseeded(const LlmModel *model, LlmTensorKind kind) {
    const int width = model->width, queries = model->heads * model->head_size,
              keys = model->kv_heads * model->head_size;
    const double of_keys = sqrt(2), of_residuals = 0.25;
    switch (kind) {
    case LLM_EMBEDDINGS:
        return uniform(model->vocabulary, width, model->embedding_deviation);
    case LLM_QUERY_WEIGHTS:
        return weights(queries, width, of_keys);
    case LLM_KEY_WEIGHTS:
        return weights(keys, width, of_keys);
    case LLM_VALUE_WEIGHTS:
        return weights(keys, width, 1);
    case LLM_QUERY_GAINS:
    case LLM_KEY_GAINS:
        return gains(model->head_size, of_keys);
    case LLM_CACHED_KEYS:
    case LLM_CACHED_VALUES:
        return uniform(model->kv_heads * model->context, model->head_size, kind == LLM_CACHED_KEYS ? of_keys : 1);
    case LLM_OUTPUT_WEIGHTS:
        return weights(width, queries, of_residuals);
    case LLM_GATE_WEIGHTS:
    case LLM_UP_WEIGHTS:
        return weights(model->mlp_width, width, 1);
    case LLM_DOWN_WEIGHTS:
        return weights(width, model->mlp_width, of_residuals);
    default:
        return gains(width, 1);
    }
}

LlmTensor llm_tensor(const LlmModel *model, LlmTensorKind kind, int layer) {
    LlmTensor tensor = unseeded(model, kind);
    tensor.seed = llm_hash(1 + (uint32_t)kind, layer);
    tensor.random_signs = kind == LLM_FINAL_GAINS; /* or the tied head would choose its input again and again */
    return tensor;
}

/* Llama 3.2 keeps wavelengths below 2,048 positions, stretches those above 8,192 by 32, and blends those between. */
double llm_rope_angle(const LlmModel *model, int position, int pair) {
    double frequency = pow(model->rope_base, -2.0 * pair / model->head_size);
    double kept = model->scales_rope ? fmin(1, fmax(0, (8192 * frequency / (2 * M_PI) - 1) / 3)) : 1;
    return position * frequency * (kept + (1 - kept) / 32);
}
