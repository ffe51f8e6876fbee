/* What the kernels that run in clusters share. */
#pragma once

#include "hopper.cuh"

#if __CUDA_ARCH__ >= 900
#define CLUSTER_OF(blocks) __cluster_dims__(blocks)
#else
#define CLUSTER_OF(blocks)
#endif

/* In a cluster its address comes from a slow special register. The shuffle keeps the compiler from reading that again
 * at every use. */
template <bool IN_CLUSTER = true> __device__ __forceinline__ void *dynamic_shared_memory() {
    extern __shared__ __align__(128) uint4 shared[];
    return IN_CLUSTER ? __cvta_shared_to_generic(__shfl_sync(~0U, shared_address(shared), 0)) : shared;
}
