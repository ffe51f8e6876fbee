/* Sends a Ricker pulse into two layers of rock, and maps the strongest shaking. */
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cuda_runtime.h>
#include <vector>

static void check(cudaError_t result) {
    if (result != cudaSuccess) {
        fprintf(stderr, "%s\n", cudaGetErrorString(result));
        exit(1);
    }
}

constexpr int SIDE = 256, CELLS = SIDE * SIDE, SOURCE = 40 * SIDE + SIDE / 2;
constexpr float SPACING = 10, DT = 0.001f, FREQUENCY = 6, DELAY = 0.2f;

struct Field {
    float *pressure, *east, *down, *peak;
};

__device__ float damping(int x, int z) {
    int depth = max(24 - min(min(x, SIDE - 1 - x), min(z, SIDE - 1 - z)), 0);
    return 1 - 1e-4f * depth * depth;
}

__global__ void update_velocity(Field f) {
    int x = threadIdx.x, z = blockIdx.x, cell = z * SIDE + x;
    if (x == SIDE - 1 || z == SIDE - 1)
        return;
    f.east[cell] = damping(x, z) * (f.east[cell] - DT / SPACING * (f.pressure[cell + 1] - f.pressure[cell]));
    f.down[cell] = damping(x, z) * (f.down[cell] - DT / SPACING * (f.pressure[cell + SIDE] - f.pressure[cell]));
}

__global__ void update_pressure(Field f) {
    int x = threadIdx.x, z = blockIdx.x, cell = z * SIDE + x;
    if (x == 0 || z == 0)
        return;
    float speed = z < 120 ? 1800 : 3200;
    float outflow = f.east[cell] - f.east[cell - 1] + f.down[cell] - f.down[cell - SIDE];
    f.pressure[cell] = damping(x, z) * (f.pressure[cell] - speed * speed * DT / SPACING * outflow);
}

__global__ void add_source(float *pressure, int cell, float amplitude) {
    pressure[cell] += amplitude;
}

__global__ void keep_peak(Field f) {
    int cell = blockIdx.x * SIDE + threadIdx.x;
    f.peak[cell] = fmaxf(f.peak[cell], fabsf(f.pressure[cell]));
}

[[gnu::noinline]] void propagate(const Field &field) {
    update_velocity<<<SIDE, SIDE>>>(field);
    update_pressure<<<SIDE, SIDE>>>(field);
    keep_peak<<<SIDE, SIDE>>>(field);
    check(cudaGetLastError());
}

[[gnu::noinline]] void inject(const Field &field, float time) { // hazard: value
    float phase = float(M_PI) * FREQUENCY * (time - DELAY);
    add_source<<<1, 1>>>(field.pressure, SOURCE, (1 - 2 * phase * phase) * std::exp(-phase * phase));
    check(cudaGetLastError());
}

int main() {
    Field field;
    for (float **plane : {&field.pressure, &field.east, &field.down, &field.peak}) {
        check(cudaMalloc(plane, CELLS * sizeof(float)));
        check(cudaMemset(*plane, 0, CELLS * sizeof(float)));
    }
    for (int step = 0; step < 700; step++) {
        inject(field, step * DT);
        propagate(field);
    }
    std::vector<float> row(SIDE);
    check(cudaMemcpy(row.data(), field.peak + 130 * SIDE, SIDE * sizeof(float), cudaMemcpyDeviceToHost));
    printf("the strongest shaking under the boundary is %g\n", *std::max_element(row.begin(), row.end()));
}
