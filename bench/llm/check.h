/* Holds what a round wrote against the reference. */
#pragma once

#include "launchtax.h"
#include "llm/model.h"

/* Limits of the relative error. A library's products take their inputs in bf16. */
#define LLM_TOLERANCE 5e-5
#define LLM_BF16_TOLERANCE 2e-2

/* On the host, laid out as in an LlmDecoder. */
typedef struct {
    int *tokens;
    float *logits;
    uint16_t *new_rows;
} LlmResults;

/* Calls lt_wrong unless each token is the best of the logits before it, and all logits and new cache rows are within
 * the tolerance. Gives the largest error. */
double llm_check(lt_job *job, const LlmModel *model, const LlmResults *results, double tolerance);
