/* The shape of a Llama-style model, and its generated numbers. Each comes from a hash of its place, so the GPU fills
 * its own memory and the CPU needs no copy. */
#pragma once

#include "portable.h"

#include <string.h>

typedef struct {
    int layers, width, mlp_width, heads, kv_heads, head_size, vocabulary;
    bool norms_heads; /* of queries and keys, as Qwen3 does */
    bool scales_rope; /* as Llama 3.2 does */
    float rope_base, epsilon, embedding_deviation;
    int context; /* positions that are cached when a round starts */
    int tokens;  /* that a round decodes */
} LlmModel;

enum { LLM_FIRST_TOKEN = 1, LLM_MAX_TOKENS = 128 };

/* Its values are `step` times a whole number from `lowest` to `lowest` + 65,535, rounded to bf16. */
typedef struct {
    uint32_t seed;
    int lowest;
    float step;
    bool random_signs;
    int rows, columns;
} LlmTensor;

SHARED uint16_t llm_to_bf16(float finite) {
    uint32_t bits;
    memcpy(&bits, &finite, sizeof bits);
    return (uint16_t)((bits + 0x7fff + (bits >> 16 & 1)) >> 16);
}

SHARED float llm_from_bf16(uint16_t half) {
    uint32_t bits = (uint32_t)half << 16;
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

SHARED uint32_t llm_hash(uint32_t seed, int index) {
    uint32_t word = seed + (uint32_t)index * 0x9e3779b9U;
    word = (word ^ word >> 16) * 0x85ebca6bU;
    word = (word ^ word >> 13) * 0xc2b2ae35U;
    return word ^ word >> 16;
}

SHARED uint16_t llm_element(const LlmTensor *tensor, int row, int column) {
    uint32_t word = llm_hash(llm_hash(tensor->seed, row), column);
    uint32_t sign = (word & tensor->random_signs) << 15;
    return (uint16_t)(llm_to_bf16((float)(tensor->lowest + (int)(word >> 16)) * tensor->step) ^ sign);
}
