/* Small arithmetic that the phases share. */
#pragma once

#include "llm/decoder.h"
#include "llm/instructions.cuh"

constexpr float LOG2_E = 1.44269504f;

/* Stands for minus infinity in a softmax, where the difference of two infinities would be NaN. */
constexpr float NO_SCORE = -1e30f;

__device__ __forceinline__ float first_of(uint32_t bf16_pair) {
    return __uint_as_float(bf16_pair << 16);
}

__device__ __forceinline__ float second_of(uint32_t bf16_pair) {
    return __uint_as_float(bf16_pair & 0xffff0000);
}

/* Two floats, each as the sum of two bf16 terms. That keeps 17 bits, and a tensor instruction takes both at once. */
struct Terms {
    uint32_t high, low;

    __device__ __forceinline__ Terms(float first, float second)
        : high(pack_bf16(first, second)), low(pack_bf16(first - first_of(high), second - second_of(high))) {}
};

__device__ __forceinline__ float4 scaled(float4 quad, float factor) {
    return {quad.x * factor, quad.y * factor, quad.z * factor, quad.w * factor};
}

__device__ __forceinline__ float4 with_gains(float4 quad, uint2 gains) {
    return {quad.x * first_of(gains.x), quad.y * second_of(gains.x), quad.z * first_of(gains.y),
            quad.w * second_of(gains.y)};
}

__device__ __forceinline__ uint2 rounded(float4 quad) {
    return {pack_bf16(quad.x, quad.y), pack_bf16(quad.z, quad.w)};
}

__device__ __forceinline__ float sum_of(float4 quad) {
    return (quad.x + quad.y) + (quad.z + quad.w);
}

__device__ __forceinline__ float squares_of(float4 quad) {
    return fmaf(quad.x, quad.x, quad.y * quad.y) + fmaf(quad.z, quad.z, quad.w * quad.w);
}

/* Over each run of so many lanes. */
template <int LANES> __device__ __forceinline__ float sum_of_lanes(float value) {
    UNROLL
    for (int distance = 1; distance < LANES; distance *= 2)
        value += __shfl_xor_sync(~0U, value, distance);
    return value;
}

__device__ __forceinline__ float gated(float gate, float up) {
    return gate * up * reciprocal(1 + power_of_two(-LOG2_E * gate));
}

/* The mean of attention's splits, each weighed by two to the power of its log. */
struct WeightedMean {
    float4 sum = {};
    float largest = NO_SCORE, total = 0;

    __device__ __forceinline__ void add(float4 first, float first_log, float4 second, float second_log) {
        float next = fmaxf(largest, fmaxf(first_log, second_log));
        float old = power_of_two(largest - next), a = power_of_two(first_log - next),
              b = power_of_two(second_log - next);
        sum = {fmaf(sum.x, old, fmaf(first.x, a, second.x * b)), fmaf(sum.y, old, fmaf(first.y, a, second.y * b)),
               fmaf(sum.z, old, fmaf(first.z, a, second.z * b)), fmaf(sum.w, old, fmaf(first.w, a, second.w * b))};
        total = fmaf(total, old, a + b);
        largest = next;
    }

    __device__ __forceinline__ float4 mean() const {
        return scaled(sum, reciprocal(total));
    }
};

__device__ __forceinline__ float4 mean_of_two(float4 first, float first_log, float4 second, float second_log) {
    const float a = reciprocal(1 + power_of_two(second_log - first_log)),
                b = reciprocal(1 + power_of_two(first_log - second_log));
    return {fmaf(first.x, a, second.x * b), fmaf(first.y, a, second.y * b), fmaf(first.z, a, second.z * b),
            fmaf(first.w, a, second.w * b)};
}

/* A logit and its token in one word that is larger for the better, and for the earlier of two equals. Its two lowest
 * bits are free for a tag. */
__device__ __forceinline__ uint64_t candidate(float logit, int token) {
    uint32_t bits = __float_as_uint(logit);
    return (uint64_t)(bits >> 31 ? ~bits : bits | 1U << 31) << 32 | ~(uint32_t)token << 2;
}

__device__ __forceinline__ int token_of(uint64_t candidate) {
    return ~(uint32_t)candidate >> 2;
}

__device__ __forceinline__ uint64_t better(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

__device__ __forceinline__ uint64_t best_of_warp(uint64_t candidate) {
    UNROLL
    for (int distance = 1; distance < 32; distance *= 2)
        candidate = better(candidate, __shfl_xor_sync(~0U, candidate, distance));
    return candidate;
}
