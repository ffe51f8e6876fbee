/* Lets the `stamps` observer time a kernel from inside, at a fraction of a tracer's cost:
 *
 *     __global__ void scale(lt_stamp *stamp, float *values, float factor) {
 *         LT_STAMP(stamp);
 *         ...
 *
 * The pointer is null when nobody watches, and the kernel then only tests it. Grid and block may have any shape. Stamps
 * are optional: a plan with a kernel that takes none is traced by CUPTI alone. */
#ifndef LAUNCHTAX_STAMP_CUH
#define LAUNCHTAX_STAMP_CUH

#include "launchtax.h"

/* Each block has its own, since atomics on a shared one would slow a large grid down. */
struct lt_stamp {
    uint64_t start_ns, end_ns;
};

#ifdef __CUDACC__

/* One clock for all SMs. It moves in steps: 32 ns on Hopper, and about a microsecond before that. */
__device__ __forceinline__ uint64_t lt_gpu_now_ns() {
    uint64_t ns;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(ns)::"memory");
    return ns;
}

template <bool ANY_SHAPE> class lt_stamp_writer {
    lt_stamp *stamps;

    __device__ __forceinline__ static unsigned block() {
        return ANY_SHAPE ? (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x : blockIdx.x;
    }

  public:
    __device__ __forceinline__ explicit lt_stamp_writer(lt_stamp *stamp) : stamps(stamp) {
        if (stamps && (ANY_SHAPE ? threadIdx.x | threadIdx.y | threadIdx.z : threadIdx.x) == 0)
            stamps[block()].start_ns = lt_gpu_now_ns();
    }

    /* Every warp stores as it leaves, so the last one's time stays. That needs no barrier, and allows early returns. */
    __device__ __forceinline__ ~lt_stamp_writer() {
        if (stamps)
            stamps[block()].end_ns = lt_gpu_now_ns();
    }
};

typedef lt_stamp_writer<true> lt_stamp_scope;

#define LT_STAMP(stamp) const lt_stamp_scope lt_stamp_scope_(stamp)

/* The same in fewer instructions, for a kernel whose grid and block have one dimension. */
#define LT_STAMP_1D(stamp) const lt_stamp_writer<false> lt_stamp_scope_(stamp)

#endif
#endif
