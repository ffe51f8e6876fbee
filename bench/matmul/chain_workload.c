/* A chain of small dependent matrix products, as in a narrow neural network. */
#include "matmul/chain.h"
#include "matmul/paths.h"

static const lt_parameter parameters[] = {
    {"n", "the side of each matrix", .initial = 64, .min = 8, .max = MATMUL_MAX_SIDE},
    {"type", "of weights and activations", .initial = MATMUL_BF16, .choices = MATMUL_TYPE_NAMES},
    {"layers", "dependent products in a chain", .initial = 256, .min = 1, .max = 1024},
    {"chains", "independent chains", .initial = 1, .min = 1, .max = 16},
    PATH_PARAMETER,
    {0},
};

static const lt_variant variants[] = {
    {"cublas", "cuBLASLt with its ReLU epilogue, a call a layer", LT_THREAD_SAFE, LT_IF_CUDA(chain_build_cublas)},
    {"cublas-batched", "the same, one strided-batched call serving all chains", LT_ONE_LANE,
     LT_IF_CUDA(chain_build_cublas_batched)},
    {"split", "our kernel, a launch a layer", LT_PDL, LT_IF_CUDA(chain_build_split)},
    {"cooperative", "one launch, with a grid barrier between layers", LT_FUSED, LT_IF_CUDA(chain_build_cooperative)},
    {"fused", "one launch, with activations kept on the chip", 0, LT_IF_CUDA(chain_build_fused)},
    {0},
};

#define SIZES "n=16,32,64,128,256"

static const lt_sweep sweeps[] = {
    {LT_QUICK, "cublas", "sync,stream,streams,graph", "n=16,64"},
    {LT_QUICK, "split", "stream,streams,graph,graph-pdl", "n=16,64"},
    {LT_QUICK, "cooperative,fused", "stream,streams", "n=16,64"},
    {LT_DEFAULT, "cublas", "stream,graph", SIZES " type=fp32,bf16"},
    {LT_DEFAULT, "split", "graph,graph-pdl", SIZES " type=fp32,bf16"},
    {LT_DEFAULT, "fused", "stream", SIZES " type=fp32,bf16"},
    {LT_DEFAULT, "cublas", "sync", SIZES},
    {LT_DEFAULT, "cublas", "stream,graph", "type=fp64"},
    {LT_DEFAULT, "fused", "stream", "type=fp64"},
    {LT_DEFAULT, "cooperative", "stream", SIZES},
    {LT_DEFAULT, "cublas,split", NULL, "chains=4", .headline = true},
    {LT_DEFAULT, "fused", "streams,graph", "chains=4"},
    {LT_DEFAULT, "cublas-batched", "graph", "chains=4"},
    {LT_FULL, "cublas,split,cooperative,fused", NULL, "n=16,32,48,64,96,128,192,256 type=fp32,bf16"},
    {LT_FULL, "cublas,cublas-batched,split,cooperative,fused", NULL, "n=16,32,64,128 type=fp32,bf16 chains=4"},
    {LT_FULL, "cublas,split,cooperative,fused", "stream,graph", "n=16,32,64,128,256 type=fp16,tf32,fp64,int8"},
    {LT_FULL, "cublas,split,cooperative,fused", "stream,graph", "n=64,128,256,512,1024 type=fp32,bf16 layers=32"},
    {0},
};

static const lt_workload matmul_chain = {
    .name = "matmul-chain",
    .description = "dependent layers x = relu(x W), n by n, with new weights in each",
    .item = "layer",
    .baseline = "cublas",
    .size_parameter = "n",
    .lanes_parameter = "chains",
    .parameters = parameters,
    .variants = variants,
    .sweeps = sweeps,
    .size_axis = "rows of a matrix",
};

LT_REGISTER(matmul_chain)
