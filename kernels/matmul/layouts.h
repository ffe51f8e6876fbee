/* The number types of the matrix kernels, and how their matrices lie in memory. */
#pragma once

#include <stddef.h>

typedef enum { MATMUL_FP32, MATMUL_BF16, MATMUL_FP16, MATMUL_TF32, MATMUL_FP64, MATMUL_INT8 } MatmulType;
#define MATMUL_TYPE_NAMES "fp32,bf16,fp16,tf32,fp64,int8"

enum {
    MATMUL_TILE = 16,
    MATMUL_MAX_TUNED_SIDE = 256,
    MATMUL_MAX_WIDE_SIDE = 512,
    MATMUL_MAX_SIDE = 1024,
    MATMUL_INT8_SHIFT =
        6, /* an int8 layer divides its sums by 2^6, rounding halves up, and keeps them within 0 to 127 */
};

static inline size_t matmul_element_bytes(MatmulType type) {
    return type == MATMUL_INT8 ? 1 : type == MATMUL_BF16 || type == MATMUL_FP16 ? 2 : type == MATMUL_FP64 ? 8 : 4;
}

/* Matrices are padded with zeros to this side: 16, 32, 48, 64, 96, 128, 192, 256, or a further multiple of 64. */
static inline size_t matmul_side(MatmulType type, size_t n) {
    size_t step = n > 128 ? 64 : n > 64 || type == MATMUL_INT8 ? 32 : MATMUL_TILE;
    return (n + step - 1) / step * step;
}

/* The last three are made of tiles, which go down one strip of columns and then the next. */
typedef enum {
    MATMUL_ROWS,
    MATMUL_COLUMNS,
    MATMUL_VECTORS,              /* each 16 bytes are successive terms of one column's dot product */
    MATMUL_QUADS,                /* as FmaTile reads them */
    MATMUL_FRAGMENTS,            /* as TensorTile reads them */
    MATMUL_TRANSPOSED_FRAGMENTS, /* 16-bit elements, as the A operand of an mma of the transposed product */
} MatmulLayout;

/* A lane has a run of terms for each of its columns. Where that is over 16 bytes, the warp's first vectors come first.
 */
static inline size_t matmul_index_in_fragment(size_t element_bytes, size_t width, size_t row, size_t column) {
    size_t run = width / 4, per_vector = element_bytes == 1 ? 16 : width * width / 32;
    size_t lane = (column / run * 2 + column % 2) * 4 + row / run, in_lane = column % run / 2 * run + row % run;
    return (in_lane / per_vector * 32 + lane) * per_vector + in_lane % per_vector;
}

static inline size_t matmul_index(MatmulLayout layout, size_t element_bytes, size_t side, size_t row, size_t column) {
    if (layout == MATMUL_ROWS || layout == MATMUL_COLUMNS)
        return layout == MATMUL_ROWS ? row * side + column : column * side + row;
    size_t per_vector = 16 / element_bytes;
    if (layout == MATMUL_VECTORS)
        return (row / per_vector * side + column) * per_vector + row % per_vector;
    size_t width = layout != MATMUL_FRAGMENTS || element_bytes == 2 ? MATMUL_TILE : element_bytes == 1 ? 32 : 8;
    size_t down = row % width, across = column % width, tile = (column - across) * side + (row - down) * width;
    if (layout == MATMUL_FRAGMENTS)
        return tile + matmul_index_in_fragment(element_bytes, width, down, across);
    if (layout == MATMUL_QUADS)
        return tile + (down % 2 * 8 + down / 2) * width + across;
    return tile + (across % 8 * 4 + down % 8 / 2) * 8 + down / 8 * 4 + across / 8 * 2 + down % 2;
}
