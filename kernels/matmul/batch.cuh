/* What the kernels for independent products share. */
#pragma once

#include "matmul/tiles.cuh"

template <bool TRANSPOSED> DEVICE uint4 load_matrices(const void *row) {
    uint4 fragment = {};
#if __CUDA_ARCH__ >= 800
    uint32_t address = (uint32_t)__cvta_generic_to_shared(row);
    if constexpr (TRANSPOSED)
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0,%1,%2,%3}, [%4];"
                     : "=r"(fragment.x), "=r"(fragment.y), "=r"(fragment.z), "=r"(fragment.w)
                     : "r"(address)
                     : "memory");
    else
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
                     : "=r"(fragment.x), "=r"(fragment.y), "=r"(fragment.z), "=r"(fragment.w)
                     : "r"(address)
                     : "memory");
#endif
    return fragment;
}

/* In vectors. The spare one spreads eight rows over all the banks. */
template <int TILES> constexpr int PITCH = 2 * TILES + 1;

/* Without tensor cores, a thread has ROWS rows of QUADS times four columns, and the operands come in slabs, DEPTH quads
 * deep. */
template <int SIDE_, int ROWS_, int QUADS_, int DEPTH_> struct SlabShape {
    static constexpr int SIDE = SIDE_, ROWS = ROWS_, QUADS = QUADS_, DEPTH = DEPTH_;
    static constexpr int ACROSS = SIDE / 4, SLABS = ACROSS / DEPTH;
    static constexpr int DOWN = SIDE / ROWS, ALONG = ACROSS / QUADS, THREADS = DOWN * ALONG;
    static constexpr int LOADS = SIDE * DEPTH / THREADS; /* of each operand, for each thread and slab */
    static_assert(ACROSS % DEPTH == 0 && SIDE * DEPTH % THREADS == 0);

    struct Slab {
        float4 input[SIDE][DEPTH + 1], weights[4 * DEPTH][ACROSS];
    };
};

DEVICE void add_multiple(float4 &sum, float factor, float4 terms) {
    sum = {fmaf(factor, terms.x, sum.x), fmaf(factor, terms.y, sum.y), fmaf(factor, terms.z, sum.z),
           fmaf(factor, terms.w, sum.w)};
}
