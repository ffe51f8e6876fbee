/* Runs the language model's real device code on the CPU, with a coroutine for each of the GPU's threads. */
#pragma once

#include "llm/decoder.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The decoder's memory is the host's. Warps take turns in an order that follows from the seed. */
void llm_phase_on_host(const LlmDecoder *decoder, LlmRoom room, LlmPhase phase, LlmPlace place);
void llm_round_on_host(const LlmDecoder *decoder, LlmRoom room, bool fused, unsigned seed);

#ifdef __cplusplus
}
#endif
