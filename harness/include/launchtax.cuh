/* The interface for workloads in CUDA C++: all of launchtax.h and launchtax_stamp.cuh, and a launch in one line.
 *
 *     scale<<<grid, block>>>(values, 2.0f);               // in a program
 *     lt_add(job, scale, {grid, block}, values, 2.0f);    // as a step of a plan
 *
 * The arguments are converted to the kernel's parameter types, or refused by the compiler, as in a call. Default
 * arguments must be written out, and so must those of a template, as in `scale<float>`. */
#ifndef LAUNCHTAX_CUH
#define LAUNCHTAX_CUH

#include "launchtax.h"
#include "launchtax_stamp.cuh"

#include <cuda_runtime.h>

/* What <<< >>> holds, less the stream, and then the rest of an lt_launch. */
struct lt_shape {
    dim3 grid, block;
    size_t shared_bytes = 0;
    unsigned flags = 0;
    dim3 cluster = dim3(0, 0, 0);
    int min_architecture = 0;
};

namespace lt_detail {

/* Keeps an argument from taking part in deduction, so that the kernel alone decides its type. */
template <typename Parameter> struct as_declared { using type = Parameter; };

template <typename... Parameters>
void add(lt_job *job, const void *kernel, const lt_shape &shape, unsigned flags, const Parameters &...values) {
    const lt_launch launch = {kernel,
                              {shape.grid.x, shape.grid.y, shape.grid.z},
                              {shape.block.x, shape.block.y, shape.block.z},
                              shape.shared_bytes,
                              shape.flags | flags,
                              {shape.cluster.x, shape.cluster.y, shape.cluster.z},
                              shape.min_architecture};
    const lt_argument arguments[] = {{__builtin_addressof(values), sizeof values}...,
                                     {} /* so that it is never empty */};
    lt_add_launch(job, launch, arguments, sizeof...(values));
}

} // namespace lt_detail

template <typename... Parameters>
void lt_add(lt_job *job, void (*kernel)(Parameters...), const lt_shape &shape,
            typename lt_detail::as_declared<Parameters>::type... arguments) {
    lt_detail::add(job, (const void *)kernel, shape, 0, arguments...);
}

/* For a kernel that takes stamps. The harness passes the first argument. */
template <typename... Parameters>
void lt_add(lt_job *job, void (*kernel)(lt_stamp *, Parameters...), const lt_shape &shape,
            typename lt_detail::as_declared<Parameters>::type... arguments) {
    lt_detail::add(job, (const void *)kernel, shape, LT_KERNEL_STAMPED, arguments...);
}

#endif
