/* Lets a C++ compiler build the documented workloads for the stand-in, once make has rewritten their launches. */
#pragma once

#include <cuda_runtime.h>
#include <deque>
#include <functional>
#include <type_traits>
#include <utility>

extern "C" {
#include "stand_in/stand_in.h"
}

#undef __global__
#define __global__
#define LT_STAMP(stamp) (void)(stamp)

static uint3 threadIdx, blockIdx;
static dim3 blockDim, gridDim;

/* A cooperative kernel runs as a grid of one thread, which has no other to wait for. So it must stride over its work.
 */
namespace cooperative_groups {
struct grid_group {
    void sync() const {}
    unsigned thread_rank() const {
        return 0;
    }
    unsigned size() const {
        return 1;
    }
};

static inline grid_group this_grid() {
    return {};
}
} // namespace cooperative_groups

template <typename Body> void for_each_index(uint3 &index, dim3 extent, Body body) {
    for (index.z = 0; index.z < extent.z; index.z++)
        for (index.y = 0; index.y < extent.y; index.y++)
            for (index.x = 0; index.x < extent.x; index.x++)
                body();
}

template <typename... Parameters, size_t... At>
void call_with(void (*kernel)(Parameters...), void *const *arguments, std::index_sequence<At...>) {
    kernel(*(Parameters *)arguments[At]...);
}

template <auto Kernel, typename First, typename... Rest>
const StandInKernel *pose(const char *name, void (*)(First, Rest...)) {
    auto run_grid = [](void *const *arguments, const StandInShape *shape) {
        gridDim = shape->cooperative ? dim3() : shape->grid;
        blockDim = shape->cooperative ? dim3() : shape->block;
        for_each_index(blockIdx, gridDim, [&] {
            for_each_index(threadIdx, blockDim,
                           [&] { call_with(Kernel, arguments, std::index_sequence_for<First, Rest...>()); });
        });
    };
    static const StandInKernel posed = {name, nullptr,  !std::is_same_v<First, lt_stamp *>,
                                        0,    run_grid, {sizeof(First), sizeof(Rest)...}};
    return &posed;
}

/* In place of a kernel's address. */
#define ON_HOST(kernel) pose<kernel>(#kernel, kernel)

#include "launchtax.cuh"
#define lt_add(job, kernel, ...) lt_add(job, (decltype(&kernel))ON_HOST(kernel), __VA_ARGS__)

/* In place of <<<1, threads, 0, stream>>>. A graph may replay the launch at any later time, so it is kept. */
static inline void launch_on_host(unsigned threads, cudaStream_t stream, std::function<void()> thread) {
    static std::deque<std::function<void()>> launches;
    static StandInKernel posed = {"kernel", [](const void *launch, unsigned) { (*(std::function<void()> *)launch)(); }};
    launches.push_back([=] {
        for (threadIdx.x = 0; threadIdx.x < threads; threadIdx.x++)
            thread();
    });
    void *arguments[] = {nullptr, &launches.back()};
    cudaLaunchConfig_t config = {dim3(1), dim3(threads), 0, stream};
    cudaLaunchKernelExC(&config, &posed, arguments);
}
