/* The variants that launch our own kernels. */
#include "matmul/chain.h"

void chain_build_split(lt_job *job) {
    const Chains *chains = chains_create(job, true);
    for (size_t chain = 0; chains && chain < chains->chains; chain++) {
        lt_begin_lane(job);
        for (size_t layer = 0; layer < chains->layers; layer++) {
            MatmulArguments arguments = chains_layer(chains, chain, layer);
            lt_add_kernel(job, matmul_layer_launch(chains->type, (int)chains->side), &arguments, sizeof arguments);
        }
    }
}

static void build_one_launch(lt_job *job, lt_kernel (*describe)(MatmulType type, int side)) {
    const Chains *chains = chains_create(job, true);
    for (size_t chain = 0; chains && chain < chains->chains; chain++) {
        MatmulArguments arguments = chains_layer(chains, chain, 0);
        arguments.output = chains->output + chain * chains->matrix_bytes;
        arguments.scratch = chains->scratch + chain * chains->matrix_bytes;
        arguments.layers = (int)chains->layers;
        lt_begin_lane(job);
        lt_add_kernel(job, describe(chains->type, (int)chains->side), &arguments, sizeof arguments);
    }
}

void chain_build_cooperative(lt_job *job) {
    build_one_launch(job, matmul_cooperative_launch);
}

void chain_build_fused(lt_job *job) {
    build_one_launch(job, matmul_fused_launch);
}
