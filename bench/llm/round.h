/* What all variants share: the model on the GPU, and the check of a round. A round decodes the same tokens each time.
 */
#pragma once

#include "llm/check.h"
#include "llm/launches.h"
#include "llm/layout.h"

typedef struct {
    LlmDecoder decoder;
    int shared_bytes; /* that one block may have */
    double read_bytes_a_second;
    LlmResults results;
    uint64_t *phase_ends;
} LlmRound;

/* NULL if the job has failed. A library gets row-major weights and a wider tolerance, and its phases are not timed. */
const LlmRound *llm_prepare_round(lt_job *job, bool for_library);

void llm_add_split_phase(lt_job *job, const LlmRound *round, LlmPhase phase, LlmPlace place);
