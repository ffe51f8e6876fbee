// nvcc heat.cu -o heat-worker -arch=native $(pkg-config --cflags --libs launchtax)
#include <cooperative_groups.h>
#include <launchtax.cuh>

// Heat spreads over a square plate with insulated edges. These kernels know nothing of launchtax.
__device__ float next_temperature(const float *plate, int side, int x, int y, float rate) {
    const float *cell = plate + y * side + x;
    float around = cell[x > 0 ? -1 : 0] + cell[x < side - 1] + cell[y > 0 ? -side : 0] + cell[y < side - 1 ? side : 0];
    return *cell + rate * (around - 4 * *cell);
}

__global__ void one_step(const float *from, float *to, int side, float rate) {
#if __CUDA_ARCH__ >= 900 // only the PDL strategies need these
    cudaTriggerProgrammaticLaunchCompletion();
    cudaGridDependencySynchronize();
#endif
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < side && y < side)
        to[y * side + x] = next_temperature(from, side, x, y, rate);
}

__global__ void all_steps(const float *from, float *even, float *odd, int side, float rate, int steps) {
    cooperative_groups::grid_group grid = cooperative_groups::this_grid();
    for (int step = 0; step < steps; step++) {
        float *to = step % 2 ? odd : even;
        for (int cell = grid.thread_rank(); cell < side * side; cell += grid.size())
            to[cell] = next_temperature(from, side, cell % side, cell / side, rate);
        from = to;
        grid.sync();
    }
}

// The workload.
static void build(lt_job *job, bool fused) {
    int side = lt_value(job, "side"), steps = lt_value(job, "steps"), cells = side * side;
    for (int plate = 0; plate < lt_value(job, "plates"); plate++) {
        const float *start = (float *)lt_device_random(job, LT_FP32, cells, 0, 100, /* seed */ plate);
        float *turns[] = {(float *)lt_device_output(job, cells * sizeof(float)),
                          (float *)lt_device_output(job, cells * sizeof(float))};
        lt_begin_lane(job);
        if (fused) {
            lt_shape shape = {(cells + 255) / 256, 256, 0, LT_KERNEL_COOPERATIVE | LT_KERNEL_STRIDES};
            lt_add(job, all_steps, shape, start, turns[0], turns[1], side, 0.2f, steps);
        } else {
            lt_shape shape = {dim3((side + 31) / 32, (side + 7) / 8), dim3(32, 8), 0, LT_KERNEL_WAITS};
            for (int step = 0; step < steps; step++)
                lt_add(job, one_step, shape, step ? turns[(step - 1) % 2] : start, turns[step % 2], side, 0.2f);
        }
        lt_check_against_baseline(job, turns[(steps - 1) % 2], LT_FP32, cells, 1e-5);
    }
    lt_set_items(job, steps * lt_value(job, "plates"));
}

static lt_parameter parameters[] = {{"side", "cells along an edge", 256, 2, 8192},
                                    {"steps", "of time", 100, 1, 1000},
                                    {"plates", "that are solved side by side", 2, 1, 16},
                                    {}};
static lt_variant variants[] = {{"split", "a kernel for each step", LT_PDL, [](lt_job *job) { build(job, false); }},
                                {"fused", "one kernel for all steps", 0, [](lt_job *job) { build(job, true); }},
                                {}};
static lt_sweep sweeps[] = {{LT_QUICK, "split,fused", nullptr, "side=64,256,1024"}, {}};
static lt_workload heat = {.name = "heat",
                           .item = "step",
                           .size_parameter = "side",
                           .lanes_parameter = "plates",
                           .parameters = parameters,
                           .variants = variants,
                           .sweeps = sweeps};
LT_REGISTER(heat)
