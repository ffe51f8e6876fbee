/* The chain through our own kernels: the best that the type, the side, the path and the GPU allow. */
#include "matmul/chain.h"
#include "matmul/paths.h"

typedef struct {
    const char *name;
    lt_kernel kernel;
    MatmulLayout layout;
    size_t scratch_bytes; /* if it needs scratch memory of its own */
} Choice;

static lt_kernel tuned_launch(MatmulType type, int side, MatmulShape shape) {
    return shape == MATMUL_FUSED ? matmul_fused_launch(type, side)
                                 : matmul_layered_launch(type, side, shape == MATMUL_COOPERATIVE);
}

/* Only the GPUs made for computing centres have fast fp64. On the rest, tensor instructions are no faster than FMA, and
 * their 16 rows to a block would leave most SMs idle in a fused kernel. */
static bool has_fast_fp64(int architecture) {
    return architecture == 80 || architecture == 90 || architecture == 100;
}

static Choice choose(lt_job *job, MatmulShape shape) {
    MatmulType type = (MatmulType)lt_value(job, "type");
    int side = (int)matmul_side(type, (size_t)lt_value(job, "n")), architecture = lt_gpu(job).architecture;
    bool tuned = side <= MATMUL_MAX_TUNED_SIDE, fp32 = type == MATMUL_FP32;
    bool hopper = shape == MATMUL_FUSED && architecture == MATMUL_HOPPER_ARCHITECTURE;
    bool mma = !fp32 && (type != MATMUL_FP64 || shape != MATMUL_FUSED || has_fast_fp64(architecture));
    MatmulLayout tiles = fp32 ? MATMUL_QUADS : MATMUL_FRAGMENTS;
    Choice choices[3];
    size_t count = 0;
    if (tuned && hopper)
        choices[count++] = (Choice){"Hopper", matmul_hopper_launch(type, side), tiles};
    if (!tuned && hopper && side <= MATMUL_MAX_WIDE_SIDE && matmul_element_bytes(type) == 2)
        choices[count++] =
            (Choice){matmul_wide_uses_wgmma() ? "Hopper wgmma" : "Hopper mma", matmul_wide_launch(type, side),
                     MATMUL_TRANSPOSED_FRAGMENTS, matmul_wide_scratch_bytes(side)};
    if (tuned && (mma || fp32))
        choices[count++] = (Choice){fp32 ? "tuned FMA" : "tuned mma", tuned_launch(type, side, shape), tiles};
    if (mma)
        choices[count++] = (Choice){"general mma", matmul_general_launch(type, side, shape, true), tiles};
    for (size_t i = 0; i < count; i++)
        if (choices[i].kernel.function && path_allows(job, choices[i].kernel))
            return choices[i];
    return (Choice){"general FMA", matmul_general_launch(type, side, shape, false), MATMUL_VECTORS};
}

static void build(lt_job *job, MatmulShape shape) {
    Choice choice = choose(job, shape);
    const Chains *chains = chains_create(job, choice.layout);
    if (!chains)
        return;
    lt_label(job, "%s", choice.name);
    if (chains->side != chains->n)
        lt_label(job, "padded to %zu", chains->side);
    for (size_t chain = 0; chain < chains->chains; chain++) {
        lt_begin_lane(job);
        for (size_t layer = 0; layer < (shape == MATMUL_LAYER ? chains->layers : 1); layer++) {
            MatmulArguments arguments = chains_layer(chains, chain, layer);
            if (shape != MATMUL_LAYER) {
                arguments.output = chains->output + chain * chains->matrix_bytes;
                arguments.scratch = choice.scratch_bytes ? lt_device_output(job, choice.scratch_bytes)
                                                         : chains->scratch + chain * chains->matrix_bytes;
                arguments.layers = (int)chains->layers;
            }
            lt_add_kernel(job, choice.kernel, &arguments, sizeof arguments);
        }
    }
}

void chain_build_split(lt_job *job) {
    build(job, MATMUL_LAYER);
}

void chain_build_cooperative(lt_job *job) {
    build(job, MATMUL_COOPERATIVE);
}

void chain_build_fused(lt_job *job) {
    build(job, MATMUL_FUSED);
}
