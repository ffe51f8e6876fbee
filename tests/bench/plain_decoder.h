/* The language model as a plain program would decode it: token by token in fp32, with a cache in bf16. It shares only
 * the generated numbers with the reference, and can be told to make a mistake. */
#pragma once

#include "llm/check.h"

typedef enum {
    NO_FAULT,
    BF16_INPUTS, /* to the products, as a library has them */
    DROPPED_LAYER,
    NEIGHBOURS_PAIRED, /* by RoPE */
    WRONG_ROPE_BASE,
    POSITION_OFF_BY_ONE,
    SKIPPED_POSITION,
    STALE_MLP_VALUES, /* 12, in one layer */
    STALE_CACHE_ROW,  /* in one head of one layer */
    MISSED_GAINS,
    WRONG_EPSILON,
    WRONG_KV_HEAD,
} LlmFault;

/* For the first family only. The job owns the results. */
LlmResults plain_llm_decode(lt_job *job, const LlmModel *model, LlmFault fault);
