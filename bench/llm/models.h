/* The models' shapes, the limits of a user's own, and the tensors that are generated for them. */
#pragma once

#include "llm/model.h"

#define LLM_MODEL_NAMES "smollm2-135m,qwen3-0.6b,llama-3.2-1b"
typedef enum { LLM_SMOLLM2, LLM_QWEN3, LLM_LLAMA3 } LlmPreset;

LlmModel llm_preset(LlmPreset preset); /* with no context and no tokens */

/* Why this model cannot be run, or NULL. The parameters' own ranges are not tested again. */
const char *llm_model_fault(const LlmModel *model);

/* Those of all matrices. A token reads each once. */
double llm_weight_count(const LlmModel *model);

/* What a token must read, on average over a round: the matrices, and the cache up to its position. */
double llm_token_bytes(const LlmModel *model);

typedef enum {
    LLM_EMBEDDINGS, /* also the head */
    LLM_FINAL_GAINS,
    LLM_ATTENTION_GAINS,
    LLM_QUERY_WEIGHTS,
    LLM_KEY_WEIGHTS,
    LLM_VALUE_WEIGHTS,
    LLM_QUERY_GAINS,
    LLM_KEY_GAINS,
    LLM_CACHED_KEYS, /* a row for each KV head and position, after RoPE */
    LLM_CACHED_VALUES,
    LLM_OUTPUT_WEIGHTS,
    LLM_MLP_GAINS,
    LLM_GATE_WEIGHTS,
    LLM_UP_WEIGHTS,
    LLM_DOWN_WEIGHTS,
} LlmTensorKind;

LlmTensor llm_tensor(const LlmModel *model, LlmTensorKind kind, int layer); /* the first two have layer 0 */

/* The angle by which RoPE turns elements `pair` and `pair` + head_size / 2 of a head. */
double llm_rope_angle(const LlmModel *model, int position, int pair);
