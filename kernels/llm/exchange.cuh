/* How values pass from one phase to the next.
 *
 * The two lowest bits of each value are a tag, which counts the uses of its buffer. In the fused kernel a reader polls
 * the values themselves until they bear the tag that it expects, so a hand-over costs one store and one load, with no
 * barrier or fence. One buffer is enough: whoever reads it reads every use, and nothing can write the next use until
 * that reader's own results have been taken. The other variants write the same bits, and do not look at the tags. */
#pragma once

#include "llm/decoder.h"
#include "llm/instructions.cuh"

constexpr uint32_t TAG_MASK = 3;

/* A poll takes some 300 ns, so after about 10 seconds the kernel fails, and never hangs the GPU. */
constexpr int MOST_POLLS = 1 << 25;

__device__ __forceinline__ void publish(float *to, float value, uint32_t use) {
    store_coherent(to, __uint_as_float((__float_as_uint(value) & ~TAG_MASK) | (use & TAG_MASK)));
}

__device__ __forceinline__ void publish(uint64_t *to, uint64_t candidate, uint32_t use) {
    store_coherent(to, candidate | (use & TAG_MASK));
}

/* Each gives bits within TAG_MASK unless the value is of this use. */

__device__ __forceinline__ uint32_t mismatch(float value, uint32_t use) {
    return __float_as_uint(value) ^ use;
}

__device__ __forceinline__ uint32_t mismatch(float4 quad, uint32_t use) {
    return mismatch(quad.x, use) | mismatch(quad.y, use) | mismatch(quad.z, use) | mismatch(quad.w, use);
}

__device__ __forceinline__ uint32_t mismatch(uint64_t candidate, uint32_t use) {
    return (uint32_t)candidate ^ use;
}

/* Sets values[i] = load(i) wherever wanted(i), with all the loads in flight together. */
template <bool POLLS, typename Value, int COUNT, typename Wanted, typename Load>
__device__ __forceinline__ void receive(Value (&values)[COUNT], uint32_t use, Wanted wanted, Load load) {
    bool missing[COUNT];
    UNROLL
    for (int i = 0; i < COUNT; i++)
        missing[i] = wanted(i);
    NO_UNROLL
    for (int polls = 0;; polls++) {
        UNROLL
        for (int i = 0; i < COUNT; i++)
            if (missing[i])
                values[i] = load(i);
        if (!POLLS)
            return;
        if (polls == MOST_POLLS)
            __trap();
        bool any = false;
        UNROLL
        for (int i = 0; i < COUNT; i++) {
            missing[i] = missing[i] && (mismatch(values[i], use) & TAG_MASK);
            any |= missing[i];
        }
        if (!any)
            return;
    }
}

/* For a few values, in fewer instructions: `load` loads them all, and gives their mismatch. */
template <bool POLLS, typename Load> __device__ __forceinline__ void poll(Load load) {
    NO_UNROLL
    for (int polls = 0;; polls++) {
        const uint32_t bits = load();
        if (POLLS && polls == MOST_POLLS)
            __trap();
        if (!POLLS || !(bits & TAG_MASK))
            return;
    }
}

template <bool POLLS, typename Value> __device__ __forceinline__ Value receive(const Value *from, uint32_t use) {
    Value value[1];
    receive<POLLS>(
        value, use, [](int) { return true; }, [&](int) { return load_coherent(from); });
    return value[0];
}
