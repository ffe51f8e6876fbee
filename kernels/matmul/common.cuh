#pragma once

#include "matmul/launches.h"

#include <cuda_bf16.h>
#include <type_traits>

/* Calls describe() with the number of tiles along a side as a compile-time constant, so that loops unroll fully. */
template <int TILES = 1, typename Describe> lt_kernel with_tiles(int side, Describe describe) {
    if constexpr (TILES * MATMUL_TILE < MATMUL_MAX_SIDE)
        if (side > TILES * MATMUL_TILE)
            return with_tiles<TILES + 1>(side, describe);
    return describe(std::integral_constant<int, TILES>());
}

/* Keeps a NaN, unlike fmaxf, so that poison read by mistake reaches the check. */
__device__ __forceinline__ float relu(float value) {
    return value < 0 ? 0 : value;
}

__device__ __forceinline__ float add_dot(float sum, float4 a, float4 b) {
    return fmaf(a.w, b.w, fmaf(a.z, b.z, fmaf(a.y, b.y, fmaf(a.x, b.x, sum))));
}

/* A warp's share of a 16 by 16 tile of bf16 activations, as the A operand of mma.m16n8k16: for lane 4g + t, the column
 * pairs 2t and 2t + 8 of rows g and g + 8. `corner` is the tile's first element. */
template <int SIDE> struct Fragment {
    static __device__ __forceinline__ int offset() {
        return threadIdx.x % 32 / 4 * (SIDE / 2) + threadIdx.x % 4;
    }

    static __device__ __forceinline__ uint4 load(const __nv_bfloat16 *corner) {
        const unsigned *pair = reinterpret_cast<const unsigned *>(corner) + offset();
        return {pair[0], pair[4 * SIDE], pair[4], pair[4 * SIDE + 4]};
    }

    static __device__ __forceinline__ void store(__nv_bfloat16 *corner, uint4 fragment) {
        unsigned *pair = reinterpret_cast<unsigned *>(corner) + offset();
        pair[0] = fragment.x;
        pair[4 * SIDE] = fragment.y;
        pair[4] = fragment.z;
        pair[4 * SIDE + 4] = fragment.w;
    }
};

/* A 16 by 16 tile of fp32 sums. Its layout is that of a Fragment, so one layer's result is the next one's operand. */
struct Accumulator {
    float sums[2][4] = {};

    __device__ __forceinline__ void add_product(uint4 activations, uint4 weights) {
        multiply(sums[0], activations, weights.x, weights.y);
        multiply(sums[1], activations, weights.z, weights.w);
    }

    __device__ __forceinline__ uint4 activate() const {
        return {pack(sums[0][0], sums[0][1]), pack(sums[0][2], sums[0][3]), pack(sums[1][0], sums[1][1]),
                pack(sums[1][2], sums[1][3])};
    }

  private:
    /* The harness skips these kernels in a build for less than MATMUL_BF16_ARCHITECTURE. */
    static __device__ __forceinline__ void multiply(float (&sum)[4], uint4 a, unsigned b0, unsigned b1) {
#if __CUDA_ARCH__ >= 800
        asm("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
            : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3])
            : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b0), "r"(b1));
#endif
    }

    static __device__ __forceinline__ unsigned pack(float low, float high) {
        unsigned packed = 0;
#if __CUDA_ARCH__ >= 800
        asm("cvt.rn.relu.bf16x2.f32 %0, %1, %2;" : "=r"(packed) : "f"(high), "f"(low));
#endif
        return packed;
    }
};
