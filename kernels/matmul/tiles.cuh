/* Pieces of a product on row-major operands. */
#pragma once

#include "matmul/formats.cuh"

#include <type_traits>

/* Calls describe() with the number of tiles along a side from matmul_side(), as a constant, so that loops unroll. */
template <int MAX_SIDE, int TILES = 1, typename Describe> lt_kernel with_tiles(int side, Describe describe) {
    if constexpr (TILES * MATMUL_TILE < MAX_SIDE)
        if (side > TILES * MATMUL_TILE)
            return with_tiles<MAX_SIDE, TILES + (TILES < 4 ? 1 : TILES < 8 ? 2 : 4)>(side, describe);
    return describe(std::integral_constant<int, TILES>());
}

/* A warp's share of 16 rows of 32 bytes: for lane 4g + t, words t and t + 4 of rows g and g + 8. `pitch` is in
 * elements. */
template <typename Element> __device__ __forceinline__ void store_fragment(Element *corner, int pitch, uint4 fragment) {
    int words = pitch * sizeof(Element) / 4;
    unsigned *word = reinterpret_cast<unsigned *>(corner) + threadIdx.x % 32 / 4 * words + threadIdx.x % 4;
    word[0] = fragment.x;
    word[8 * words] = fragment.y;
    word[4] = fragment.z;
    word[8 * words + 4] = fragment.w;
}

/* A 16 by 16 tile of sums. For lane 4g + t, sums[h][2r + j] is at row g + 8r and column 8h + 2t + j. */
template <typename Format> struct Accumulator {
    typename Format::Sum sums[2][4] = {};

    __device__ __forceinline__ void add_product(uint4 activations, uint4 weights) {
        Format::multiply(sums[0], activations, weights.x, weights.y);
        Format::multiply(sums[1], activations, weights.z, weights.w);
    }

    /* Rounded to a 16-bit format. */
    __device__ __forceinline__ uint4 fragment() const {
        return {
            Format::template pack<false>(sums[0][0], sums[0][1]), Format::template pack<false>(sums[0][2], sums[0][3]),
            Format::template pack<false>(sums[1][0], sums[1][1]), Format::template pack<false>(sums[1][2], sums[1][3])};
    }
};
