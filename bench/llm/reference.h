/* The model on the CPU, in double precision. It is given the tokens, so it takes them all in one pass over the
 * weights, and a near tie between two logits cannot send it another way than the GPU. */
#pragma once

#include "llm/model.h"

/* The keys and values that a round adds to the cache: [layer][KV head][token][key, value][head_size]. */
size_t llm_new_row_values(const LlmModel *model);

/* Writes each token's logits, and the new rows before any rounding. Attention reads `stored_rows` in their place,
 * unless that is NULL: where a value lies between two of bf16, either is right, and the choice would hide small faults.
 * False if there is too little memory. */
bool llm_reference(const LlmModel *model, const int *tokens, const uint16_t *stored_rows, float *logits,
                   float *new_rows);
