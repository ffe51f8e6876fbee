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

DEVICE void add_multiple(float4 &sum, float factor, float4 terms) {
    sum = {fmaf(factor, terms.x, sum.x), fmaf(factor, terms.y, sum.y), fmaf(factor, terms.z, sum.z),
           fmaf(factor, terms.w, sum.w)};
}
