/* The language model's kernels, as steps of a plan. */
#pragma once

#include "launchtax.h"
#include "llm/decoder.h"

#ifdef __cplusplus
extern "C" {
#endif

void llm_add_phase(lt_job *job, const LlmDecoder *decoder, LlmRoom room, LlmPhase phase, LlmPlace place);

/* Each is a whole round. The fused kernel needs the decoder's exchange filled with 0xff bytes. */
void llm_add_cooperative(lt_job *job, const LlmDecoder *decoder, LlmRoom room);
void llm_add_fused(lt_job *job, const LlmDecoder *decoder, LlmRoom room);

/* The steps between a library's products. The first three write the next product's input, in bf16. */
void llm_add_norm(lt_job *job, const LlmDecoder *decoder, const uint16_t *gains, uint16_t *normed);
void llm_add_merge(lt_job *job, const LlmDecoder *decoder, uint16_t *merged);
void llm_add_activation(lt_job *job, const LlmDecoder *decoder, const float *gate_up, uint16_t *gated);
void llm_add_candidates(lt_job *job, const LlmDecoder *decoder, int token);

/* These launch at once, and give NULL or the name of the error. */
const char *llm_fill(const LlmFill *fill, lt_stream stream);
const char *llm_read_through(void *memory, size_t bytes, lt_stream stream);

#ifdef __cplusplus
}
#endif
