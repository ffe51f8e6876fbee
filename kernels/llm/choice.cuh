/* The greedy choice of a token among the blocks' candidates, by a block's workers. Block 0 then looks up its embedding,
 * which is a row of the head. */
#pragma once

#include "llm/block.cuh"

template <bool POLLS> __device__ __forceinline__ int best_token(const Block &block, int of_token) {
    const LlmDecoder &decoder = block.decoder;
    uint64_t *of_warp = (uint64_t *)(block.memory + LLM_SQUARES_AT), best = 0;
    for (int i = block.thread; i < decoder.blocks; i += LLM_WORKER_THREADS)
        best = better(best, receive<POLLS>(decoder.candidates + of_token % 2 * decoder.blocks + i, of_token / 2));
    best = best_of_warp(best);
    if (block.lane == 0)
        of_warp[block.warp] = best;
    meet_workers();
    UNROLL
    for (int warp = 0; warp < LLM_WORKERS; warp++)
        best = better(best, of_warp[warp]);
    return token_of(best);
}

/* In the fused kernel every block waits for the candidates, and so sees the last token's cache rows from here on. */
template <bool POLLS> __device__ __forceinline__ void choose_token(const Block &block, LlmPlace place) {
    const LlmDecoder &decoder = block.decoder;
    const LlmProduct &head = decoder.products[LLM_HEAD];
    if (!POLLS && blockIdx.x)
        return;
    const int token = place.token ? best_token<POLLS>(block, place.token - 1) : LLM_FIRST_TOKEN;
    if (blockIdx.x == 0) {
        NO_UNROLL
        for (int column = 8 * block.thread; column < head.columns; column += 8 * LLM_WORKER_THREADS) {
            const uint16_t *from = head.weights + llm_weight_index(decoder.tiled, head.columns, token, column);
            const uint4 chunk = *(const uint4 *)from;
            const uint32_t pairs[] = {chunk.x, decoder.tiled ? chunk.z : chunk.y, decoder.tiled ? chunk.y : chunk.z,
                                      chunk.w};
            UNROLL
            for (int i = 0; i < 8; i++)
                publish(decoder.input + column + i, i % 2 ? second_of(pairs[i / 2]) : first_of(pairs[i / 2]),
                        block.use_at(place));
        }
        if (block.thread == 0) {
            decoder.tokens[place.token] = token;
            block.note_end(LLM_CHOICE, place);
        }
    }
    if (POLLS) {
        __threadfence();
        meet_workers();
    }
}

/* By the finisher. */
template <bool POLLS> __device__ __forceinline__ void accompany_choice(LlmPlace place) {
    if (POLLS || blockIdx.x == 0)
        accompany_workers((place.token > 0) + POLLS);
}
