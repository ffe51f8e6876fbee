/* Lays a model out in a GPU's memory and shares its work among blocks. It calls no CUDA itself. */
#pragma once

#include "llm/decoder.h"

typedef struct {
    int blocks;
    int shared_bytes; /* that one block may have */
    void *context;
    void *(*input)(void *context, const void *contents, size_t bytes); /* `contents` may be NULL */
    void *(*output)(void *context, size_t bytes);
    void (*fill)(void *context, const LlmFill *fill);
} LlmDevice;

/* False if an allocation fails. Without tiles, the weights are row-major, for a library. */
bool llm_lay_out(LlmDecoder *decoder, const LlmModel *model, bool tiled, const LlmDevice *device);

/* The shared memory of a kernel for one phase, which leaves room for the next, and of one that runs them all. Either
 * may come to more than a block can have, if the shape needs it. */
LlmRoom llm_phase_room(const LlmDecoder *decoder, LlmPhase phase, int shared_bytes);
LlmRoom llm_round_room(const LlmDecoder *decoder, int shared_bytes);

int llm_phase_count(const LlmModel *model); /* in a round */

/* From the clock after each phase of a round: the nanoseconds that a token spends in each kind. */
void llm_phase_times(const LlmModel *model, const uint64_t *phase_ends, double ns[LLM_PHASES]);
