/* Grows an ice cap on a mountain with the shallow-ice equation, at the longest stable time step. */
#include <cstdio>
#include <cstdlib>
#include <cuda_runtime.h>

static void check(cudaError_t result) {
    if (result != cudaSuccess) {
        fprintf(stderr, "%s\n", cudaGetErrorString(result));
        exit(1);
    }
}

constexpr int SIDE = 192, CELLS = SIDE * SIDE;
constexpr float SPACING = 200, SOFTNESS = 2.8e-5f, SNOW_LINE = 1800;

struct Clock {
    float stiffest, dt, years;
};

struct Glacier {
    float *ice, *diffusivity, *change;
    Clock *clock;
};

__device__ float surface(const float *ice, int cell) {
    float x = cell % SIDE - SIDE / 2, y = cell / SIDE - SIDE / 2;
    return 2600 * expf(-(x * x + 2 * y * y) / 3000) + ice[cell];
}

__device__ bool inside(int cell) {
    return cell % SIDE > 0 && cell % SIDE < SIDE - 1 && cell > SIDE && cell < CELLS - SIDE;
}

__global__ void find_diffusivity(Glacier g) {
    int cell = blockIdx.x * SIDE + threadIdx.x;
    float diffusivity = 0;
    if (inside(cell)) {
        float east = (surface(g.ice, cell + 1) - surface(g.ice, cell - 1)) / (2 * SPACING);
        float north = (surface(g.ice, cell + SIDE) - surface(g.ice, cell - SIDE)) / (2 * SPACING);
        diffusivity = SOFTNESS * powf(g.ice[cell], 5) * (east * east + north * north);
        // Floats that are not negative sort as their bits do.
        atomicMax(reinterpret_cast<int *>(&g.clock->stiffest), __float_as_int(diffusivity));
    }
    g.diffusivity[cell] = diffusivity;
}

__global__ void choose_time_step(Clock *clock) {
    clock->dt = fminf(0.5f, 0.1f * SPACING * SPACING / (clock->stiffest + 1));
    clock->years += clock->dt;
}

__global__ void find_change(Glacier g) {
    int cell = blockIdx.x * SIDE + threadIdx.x;
    if (!inside(cell))
        return;
    const int neighbours[] = {cell - 1, cell + 1, cell - SIDE, cell + SIDE};
    float height = surface(g.ice, cell), inflow = 0;
    for (int other : neighbours)
        inflow += 0.5f * (g.diffusivity[cell] + g.diffusivity[other]) * (surface(g.ice, other) - height);
    g.change[cell] = inflow / (SPACING * SPACING) + fminf(0.004f * (height - SNOW_LINE), 1.5f);
}

__global__ void apply_change(Glacier g) {
    int cell = blockIdx.x * SIDE + threadIdx.x;
    g.ice[cell] = fmaxf(g.ice[cell] + g.clock->dt * g.change[cell], 0);
}

[[gnu::noinline]] void advance(const Glacier &glacier, cudaStream_t stream) {
    check(cudaMemsetAsync(&glacier.clock->stiffest, 0, sizeof(float), stream));
    find_diffusivity<<<SIDE, SIDE, 0, stream>>>(glacier);
    choose_time_step<<<1, 1, 0, stream>>>(glacier.clock);
    find_change<<<SIDE, SIDE, 0, stream>>>(glacier);
    apply_change<<<SIDE, SIDE, 0, stream>>>(glacier);
    check(cudaGetLastError());
}

template <typename T> static T *zeros(size_t count) {
    T *memory;
    check(cudaMalloc(&memory, count * sizeof(T)));
    check(cudaMemset(memory, 0, count * sizeof(T)));
    return memory;
}

int main() {
    cudaStream_t stream;
    check(cudaStreamCreate(&stream));
    Glacier glacier{zeros<float>(CELLS), zeros<float>(CELLS), zeros<float>(CELLS), zeros<Clock>(1)};
    for (int step = 1; step <= 900; step++) {
        advance(glacier, stream);
        if (step % 150 == 0) {
            Clock clock;
            check(cudaMemcpy(&clock, glacier.clock, sizeof clock, cudaMemcpyDeviceToHost));
            printf("year %.1f, in steps of %.4f\n", clock.years, clock.dt);
        }
    }
}
