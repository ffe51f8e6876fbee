/* Takes the place of kernels/llm/instructions.cuh, and of the CUDA built-ins that the phases use. */
#pragma once

#include "llm/decoder.h"
#include "threads.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>

#define NO_UNROLL
#define __builtin_assume(condition) ((condition) ? (void)0 : abort())
#define __device__
#define __forceinline__ inline

using std::max, std::min;

struct alignas(8) uint2 {
    uint32_t x, y;
};
struct alignas(16) uint4 {
    uint32_t x, y, z, w;
};
struct alignas(8) float2 {
    float x, y;
};
struct alignas(16) float4 {
    float x, y, z, w;
};

inline uint32_t __float_as_uint(float value) {
    return __builtin_bit_cast(uint32_t, value);
}
inline float __uint_as_float(uint32_t bits) {
    return __builtin_bit_cast(float, bits);
}
inline float __fdividef(float a, float b) {
    return a / b;
}
inline float reciprocal(float value) {
    return 1 / value;
}
inline float reciprocal_root(float value) {
    return 1 / sqrtf(value);
}
#define __log2f log2f
inline float power_of_two(float exponent) {
    return exp2f(exponent);
}
inline uint32_t pack_bf16(float first, float second) {
    return llm_to_bf16(first) | (uint32_t)llm_to_bf16(second) << 16;
}

inline uint32_t __byte_perm(uint32_t low, uint32_t high, uint32_t selectors) {
    uint32_t word = 0;
    for (int i = 0; i < 4; i++)
        word |= (uint32_t)(((uint64_t)high << 32 | low) >> 8 * (selectors >> 4 * i & 7) & 0xff) << 8 * i;
    return word;
}

inline int held(int value) {
    return value;
}
inline int thread_index_anew() {
    return threadIdx.x;
}
inline long long clock64() {
    return 0;
}
inline uint64_t lt_gpu_now_ns() {
    static uint64_t ticks;
    return ticks++;
}
inline void __trap() {
    abort();
}
inline void __threadfence() {}
inline void __syncthreads() {
    meet_in_block(0, 0);
}
inline void __syncwarp() {
    share_in_warp({});
}
inline void meet(int threads) {
    meet_in_block(1, threads);
}

template <typename Value> Value __shfl_sync(unsigned, Value value, int lane) {
    LaneValue own = {};
    memcpy(own.words, &value, sizeof value);
    memcpy(&value, share_in_warp(own)[lane].words, sizeof value);
    return value;
}

template <typename Value> Value __shfl_xor_sync(unsigned mask, Value value, int distance) {
    return __shfl_sync(mask, value, threadIdx.x % 32 ^ distance);
}

/* The operands of mma.m16n8k16, as the PTX manual lays them out. */
inline void multiply_add(float4 &sums, uint4 a, uint2 b) {
    const LaneValue *lanes = share_in_warp({a.x, a.y, a.z, a.w, b.x, b.y});
    float *results[] = {&sums.x, &sums.y, &sums.z, &sums.w};
    for (int i = 0; i < 4; i++) {
        const int row = threadIdx.x % 32 / 4, column = threadIdx.x % 4 * 2 + i % 2;
        for (int k = 0; k < 16; k++)
            *results[i] += llm_from_bf16(lanes[4 * row + k % 8 / 2].words[k / 8 * 2 + i / 2] >> k % 2 * 16) *
                           llm_from_bf16(lanes[4 * column + k % 8 / 2].words[4 + k / 8] >> k % 2 * 16);
    }
}

template <typename Value> Value load_coherent(const Value *from) {
    let_others_run();
    return *from;
}

template <typename Value> void store_coherent(Value *to, Value value) {
    let_others_run();
    *to = value;
}

inline void prefetch_to_l2(const void *from, uint32_t bytes) {
    (void)((const volatile char *)from)[0], (void)((const volatile char *)from)[bytes - 1];
}

inline void order_before_copies() {}

struct SlotBarrier {
    uint32_t lap;
    uint16_t expected, arrived;

    void expect_arrivals(uint16_t count) {
        *this = {0, count, 0};
    }
    void expect_copies() {
        expect_arrivals(1);
    }

    void arrive() {
        arrived = (arrived + 1) % expected;
        lap += arrived == 0;
    }

    bool has_ended(uint32_t parity) {
        if (lap % 2 == parity)
            sleep_while(lap, lap);
        return lap % 2 != parity;
    }

    void copy(char *shared, const char *global, uint32_t bytes) {
        __syncwarp();
        if (threadIdx.x % 32 == 0) {
            memcpy(shared, global, bytes);
            arrive();
        }
    }
};
