/* Kernels for small square matrix products. Each family is written for some types, sides and GPUs, and the workloads
 * choose among them. Activations are row-major; weights are in the family's layout. */
#pragma once

#include "launchtax.h"
#include "matmul/layouts.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { MATMUL_MMA_ARCHITECTURE = 80, MATMUL_HOPPER_ARCHITECTURE = 90, MATMUL_MAX_BATCH_SIDE = 128 };

/* The argument of every kernel. */
typedef struct {
    const void *input;
    const void *weights; /* layer after layer */
    void *output;
    void *scratch; /* for the cooperative kernels, as large as the output; and for the wide one */
    int layers, side;
    unsigned products; /* of a batch */
} MatmulArguments;

/* How a chain of layers x = relu(x W) is launched. */
typedef enum {
    MATMUL_LAYER,       /* one layer */
    MATMUL_COOPERATIVE, /* all layers, with a grid barrier after each */
    MATMUL_FUSED,       /* all layers, each block or cluster taking its rows through them */
} MatmulShape;

/* Up to MATMUL_MAX_TUNED_SIDE: fp32 from MATMUL_QUADS, and the rest on tensor cores from MATMUL_FRAGMENTS. */
lt_kernel matmul_layered_launch(MatmulType type, int side, bool cooperative);
lt_kernel matmul_fused_launch(MatmulType type, int side);
lt_kernel matmul_hopper_launch(MatmulType type, int side); /* fused; no function where the one above is faster */

/* Above that and up to MATMUL_MAX_WIDE_SIDE: fused bf16 and fp16 on Hopper, from MATMUL_TRANSPOSED_FRAGMENTS. */
lt_kernel matmul_wide_launch(MatmulType type, int side);
size_t matmul_wide_scratch_bytes(int side);
bool matmul_wide_uses_wgmma(void); /* only a build for 9.0a does */

/* Any side. On tensor cores from MATMUL_FRAGMENTS, for all but fp32; else from MATMUL_VECTORS, for any type. */
lt_kernel matmul_general_launch(MatmulType type, int side, MatmulShape shape, bool tensor_cores);

/* The activation alone, from the sums in `input`: int32 for int8, and otherwise of the type itself. */
lt_kernel matmul_activation_launch(MatmulType type, int side);

/* `count` plain products, input times weights, all row-major and one after another. For fp32, bf16 and fp16. */
lt_kernel matmul_batch_launch(MatmulType type, int side, unsigned count, bool tensor_cores);

/* The same at MATMUL_MAX_BATCH_SIDE, by blocks that are all on the GPU at once. */
lt_kernel matmul_resident_batch_launch(MatmulType type, unsigned count, unsigned sm_count);

#ifdef __cplusplus
}
#endif
