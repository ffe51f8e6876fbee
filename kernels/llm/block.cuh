/* What the phases of a block share. */
#pragma once

#include "llm/exchange.cuh"
#include "llm/numbers.cuh"
#include "llm/ring.cuh"

struct Block {
    const LlmDecoder &decoder;
    const LlmRoom &room;
    char *const memory = block_memory();
    char *const input = memory + held(room.input_at);
    Ring ring;
    int thread, lane;
    const int warp = __shfl_sync(~0U, (int)threadIdx.x / 32, 0); /* so the compiler knows that its lanes agree */

    __device__ __forceinline__ Block(const LlmDecoder &decoder, const LlmRoom &room)
        : decoder(decoder), room(room), ring(room, memory) {}

    /* Or the compiler would keep the addresses of all phases in registers throughout, and run out. */
    __device__ __forceinline__ void begin_phase() {
        thread = thread_index_anew();
        lane = thread & 31;
    }

    __device__ __forceinline__ bool is_worker() const {
        return warp < LLM_WORKERS;
    }

    __device__ __forceinline__ bool is_finisher() const {
        return warp == LLM_WORKERS;
    }

    /* Of a buffer that each layer writes once. */
    __device__ __forceinline__ uint32_t use_at(LlmPlace place) const {
        return place.token * decoder.model.layers + place.layer;
    }

    __device__ __forceinline__ void note_end(LlmPhase phase, LlmPlace place) const {
        decoder.phase_ends[llm_phase_number(&decoder.model, phase, place)] = lt_gpu_now_ns();
    }
};

__device__ __forceinline__ void meet_workers_and_finisher() {
    meet(LLM_WORKER_THREADS + 32);
}

/* A block that has a finisher brings it too. If that warp skips some of the workers' barriers, compute-sanitizer
 * reports races across those that it does attend. */
__device__ __forceinline__ void meet_workers() {
    meet(blockDim.x == LLM_WORKER_THREADS ? LLM_WORKER_THREADS : LLM_WORKER_THREADS + 32);
}

__device__ __forceinline__ void accompany_workers(int meetings) {
    NO_UNROLL
    for (int i = 0; i < meetings; i++)
        meet_workers_and_finisher();
}
