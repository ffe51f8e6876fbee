/* All the PTX that the decoder uses. It compiles for any GPU, and works from compute capability 8.0. */
#pragma once

#include "dependency.cuh"
#include "hopper.cuh"
#include "launchtax_stamp.cuh"

#define NO_UNROLL _Pragma("unroll 1")

/* A value that a whole warp shares stays in a register. The compiler would otherwise work it out again at each use,
 * which is slow. */
__device__ __forceinline__ int held(int value) {
    return __shfl_sync(~0U, value, 0);
}

__device__ __forceinline__ char *block_memory() {
    extern __shared__ __align__(128) char dynamic_memory[];
    return (char *)__cvta_shared_to_generic((uint32_t)held(shared_address(dynamic_memory)));
}

__device__ __forceinline__ int thread_index_anew() {
    int index;
    asm volatile("mov.u32 %0, %%tid.x;" : "=r"(index));
    __builtin_assume(index >= 0 && index < 1024);
    return index;
}

/* Not bar.sync, which would promise that all warps come to the same instruction. */
__device__ __forceinline__ void meet(int threads) {
    asm volatile("barrier.sync 1, %0;" ::"r"(threads) : "memory");
}

/* sums (16 by 8) += a (16 by 16) times b (16 by 8), in bf16. */
__device__ __forceinline__ void multiply_add(float4 &sums, uint4 a, uint2 b) {
#if __CUDA_ARCH__ >= 800
    asm("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
        : "+f"(sums.x), "+f"(sums.y), "+f"(sums.z), "+f"(sums.w)
        : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b.x), "r"(b.y));
#endif
}

__device__ __forceinline__ uint32_t pack_bf16(float first, float second) {
    uint32_t pair = 0;
#if __CUDA_ARCH__ >= 800
    asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(second), "f"(first));
#endif
    return pair;
}

__device__ __forceinline__ float power_of_two(float exponent) {
    float power;
    asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(power) : "f"(exponent));
    return power;
}

/* Unlike CUDA's own, these two spend no time on subnormal numbers. */

__device__ __forceinline__ float reciprocal(float value) {
    asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(value));
    return value;
}

__device__ __forceinline__ float reciprocal_root(float value) {
    asm("rsqrt.approx.ftz.f32 %0, %0;" : "+f"(value));
    return value;
}

/* These go to the L2 cache, where all SMs see the same. */

__device__ __forceinline__ float load_coherent(const float *from) {
    float value;
    asm volatile("ld.relaxed.gpu.global.f32 %0, [%1];" : "=f"(value) : "l"(from) : "memory");
    return value;
}

__device__ __forceinline__ float4 load_coherent(const float4 *from) {
    float4 quad;
    asm volatile("ld.relaxed.gpu.global.v4.f32 {%0,%1,%2,%3}, [%4];"
                 : "=f"(quad.x), "=f"(quad.y), "=f"(quad.z), "=f"(quad.w)
                 : "l"(from)
                 : "memory");
    return quad;
}

__device__ __forceinline__ uint64_t load_coherent(const uint64_t *from) {
    uint64_t value;
    asm volatile("ld.relaxed.gpu.global.u64 %0, [%1];" : "=l"(value) : "l"(from) : "memory");
    return value;
}

__device__ __forceinline__ void store_coherent(float *to, float value) {
    asm volatile("st.relaxed.gpu.global.f32 [%0], %1;" ::"l"(to), "f"(value) : "memory");
}

__device__ __forceinline__ void store_coherent(uint64_t *to, uint64_t value) {
    asm volatile("st.relaxed.gpu.global.u64 [%0], %1;" ::"l"(to), "l"(value) : "memory");
}

__device__ __forceinline__ void prefetch_to_l2(const void *from, uint32_t bytes) {
#if __CUDA_ARCH__ >= 900
    asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(from), "r"(bytes) : "memory");
#endif
}

/* A bulk copy takes another path to shared memory, and without this may overtake the thread's earlier accesses. */
__device__ __forceinline__ void order_before_copies() {
#if __CUDA_ARCH__ >= 900
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
#endif
}

/* A barrier in shared memory that ends a lap after so many arrivals, or after a copy. */
struct SlotBarrier {
    uint64_t state;

    __device__ __forceinline__ void expect_arrivals(uint32_t count) {
#if __CUDA_ARCH__ >= 800
        asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(shared_address(this)), "r"(count) : "memory");
#endif
    }

    __device__ __forceinline__ void expect_copies() {
#if __CUDA_ARCH__ >= 900
        expect_arrivals(1);
        order_before_copies();
#else
        expect_arrivals(32);
#endif
    }

    __device__ __forceinline__ void arrive() {
#if __CUDA_ARCH__ >= 800
        asm volatile("{ .reg .b64 state; mbarrier.arrive.shared.b64 state, [%0]; }" ::"r"(shared_address(this))
                     : "memory");
#endif
    }

    __device__ __forceinline__ bool has_ended(uint32_t parity) {
        uint32_t ended = 1;
#if __CUDA_ARCH__ >= 900
        ended = reinterpret_cast<Barrier *>(this)->has_ended<false>(parity);
#elif __CUDA_ARCH__ >= 800
        asm volatile("{ .reg .pred p; mbarrier.test_wait.parity.shared.b64 p, [%1], %2; selp.u32 %0, 1, 0, p; }"
                     : "=r"(ended)
                     : "r"(shared_address(this)), "r"(parity)
                     : "memory");
#endif
        return ended;
    }

    /* By a whole warp. The bytes are read once, so they are the first to leave the L2 cache. */
    __device__ __forceinline__ void copy(char *shared, const char *global, uint32_t bytes) {
#if __CUDA_ARCH__ >= 800
        uint64_t policy;
        asm("createpolicy.fractional.L2::evict_first.b64 %0, 1.0;" : "=l"(policy));
#endif
#if __CUDA_ARCH__ >= 900
        if (threadIdx.x % 32 == 0) {
            reinterpret_cast<Barrier *>(this)->arrive_expecting(bytes);
            asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.L2::cache_hint "
                         "[%0], [%1], %2, [%3], %4;" ::"r"(shared_address(shared)),
                         "l"(global), "r"(bytes), "r"(shared_address(this)), "l"(policy)
                         : "memory");
        }
        __syncwarp();
#elif __CUDA_ARCH__ >= 800
        for (uint32_t at = threadIdx.x % 32 * 16; at < bytes; at += 32 * 16)
            asm volatile(
                "cp.async.cg.shared.global.L2::cache_hint [%0], [%1], 16, %2;" ::"r"(shared_address(shared + at)),
                "l"(global + at), "l"(policy)
                : "memory");
        asm volatile("cp.async.mbarrier.arrive.noinc.shared.b64 [%0];" ::"r"(shared_address(this)) : "memory");
#endif
    }
};
