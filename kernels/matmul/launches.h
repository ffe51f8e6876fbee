/* Kernels for a chain of layers x = relu(x W), on square matrices whose side is padded with zeros to a multiple of 16.
 * Activations are row-major. Weights are repacked once, before any timing, into the order in which threads read them.
 */
#pragma once

#include "launchtax.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum { MATMUL_FP32, MATMUL_BF16 } MatmulType;

enum { MATMUL_TILE = 16, MATMUL_MAX_SIDE = 256, MATMUL_BF16_ARCHITECTURE = 80 };

/* The argument of every kernel. */
typedef struct {
    const void *input;
    const void *weights; /* repacked, layer after layer */
    void *output;
    void *scratch; /* as large as the output; for the cooperative kernel */
    int layers;
} MatmulArguments;

/* Where element (row, column) of a layer's weights lies after repacking. */
static inline size_t matmul_packed_index(MatmulType type, size_t side, size_t row, size_t column) {
    if (type == MATMUL_FP32) /* four rows at a time, so that one 16-byte load is four terms of a dot product */
        return (row / 4 * side + column) * 4 + row % 4;
    /* 16 by 16 tiles, in which each lane's 16 bytes are its B operands of two mma.m16n8k16 */
    size_t tile = row / 16 * (side / 16) + column / 16, lane = column % 8 * 4 + row % 8 / 2;
    return (tile * 32 + lane) * 8 + column % 16 / 8 * 4 + row % 16 / 8 * 2 + row % 2;
}

lt_kernel matmul_layer_launch(MatmulType type, int side);       /* one layer */
lt_kernel matmul_cooperative_launch(MatmulType type, int side); /* all layers, with a grid barrier after each */
lt_kernel matmul_fused_launch(MatmulType type, int side);       /* all layers, a block taking its rows through them */

#ifdef __cplusplus
}
#endif
