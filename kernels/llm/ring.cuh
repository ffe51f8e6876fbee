/* The ring of slots in shared memory through which a block's weights stream. One warp fills it, and the workers empty
 * it. Weights depend on nothing, so the loader runs ahead of the workers for as far as the ring reaches. */
#pragma once

#include "llm/decoder.h"
#include "llm/instructions.cuh"

/* Each warp has its own copy, which tells where in the ring it is. */
class Ring {
    struct Cursor {
        int slot = 0;
        uint32_t parity = 0;

        __device__ __forceinline__ void advance(int slots) {
            if (++slot == slots) {
                slot = 0;
                parity ^= 1;
            }
        }
    };

    const LlmRoom &room;
    char *const memory;
    Cursor next, oldest; /* the second is the loader's: the first copy that it has not seen arrive */
    int in_flight = 0;

    __device__ __forceinline__ SlotBarrier &filled(int slot) const {
        return reinterpret_cast<SlotBarrier *>(memory)[slot];
    }

    __device__ __forceinline__ SlotBarrier &emptied(int slot) const {
        return filled(LLM_MAX_SLOTS + slot);
    }

    /* After some 20 seconds the kernel fails, and so never hangs the GPU. */
    __device__ __forceinline__ static void wait(SlotBarrier &barrier, uint32_t parity) {
        if (barrier.has_ended(parity))
            return;
        for (long long start = clock64(); !barrier.has_ended(parity);)
            if (clock64() - start > 1LL << 35)
                __trap();
    }

    __device__ __forceinline__ char *next_slot() const {
        return memory + room.ring_at + next.slot * room.slot_bytes;
    }

  public:
    __device__ __forceinline__ Ring(const LlmRoom &room, char *memory) : room(room), memory(memory) {}

    /* By the whole block. */
    __device__ __forceinline__ void open() {
        if ((int)threadIdx.x < room.slots) {
            emptied(threadIdx.x).expect_arrivals(LLM_WORKER_THREADS);
            filled(threadIdx.x).expect_copies();
        }
        __syncthreads();
    }

    /* Requests beyond those that keep the memory busy would only queue in front of the activations. */
    __device__ __forceinline__ void fill(const char *weights, int bytes, int most_in_flight) {
        NO_UNROLL
        for (; in_flight >= most_in_flight; in_flight--) {
            wait(filled(oldest.slot), oldest.parity);
            oldest.advance(room.slots);
        }
        in_flight++;
        wait(emptied(next.slot), next.parity ^ 1);
        filled(next.slot).copy(next_slot(), weights, bytes);
        next.advance(room.slots);
    }

    __device__ __forceinline__ const char *take() {
        wait(filled(next.slot), next.parity);
        return next_slot();
    }

    __device__ __forceinline__ void give_back() {
        order_before_copies();
        emptied(next.slot).arrive();
        next.advance(room.slots);
    }
};
