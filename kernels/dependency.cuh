/* Programmatic dependent launch. Both calls do nothing in an ordinary launch, or in a build for less than 9.0. */
#pragma once

/* Lets the next kernel start early. It orders no memory: that kernel still has to wait. */
__device__ __forceinline__ void release_successor() {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.launch_dependents;");
#endif
}

/* Returns when the previous kernel has finished and its writes are visible. Every thread of a kernel that declares
 * LT_KERNEL_WAITS must call it, even one that reads nothing, or the kernel after it could overtake that one too. */
__device__ __forceinline__ void wait_for_predecessor() {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}
