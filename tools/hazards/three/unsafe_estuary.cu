/* The tide runs up an estuary that grows shallow inland. The shallow water equations give the flood. */
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cuda_runtime.h>

static void check(cudaError_t result) {
    if (result != cudaSuccess) {
        fprintf(stderr, "%s\n", cudaGetErrorString(result));
        exit(1);
    }
}

constexpr int LENGTH = 256, WIDTH = 64, CELLS = LENGTH * WIDTH;
constexpr float DX = 100, DT = 4, TIDAL_PERIOD = 44712;

struct Water {
    float *level, *along, *across, *highest;
};

__device__ float depth_at(int x) {
    return 12 - 9.0f * x / LENGTH;
}

__global__ void set_sea(float *level, float height) {
    level[threadIdx.x * LENGTH] = height;
}

__global__ void accelerate(Water w) {
    int x = threadIdx.x, y = blockIdx.x, i = y * LENGTH + x;
    if (x + 1 < LENGTH)
        w.along[i] = 0.998f * w.along[i] - 9.81f * DT / DX * depth_at(x) * (w.level[i + 1] - w.level[i]);
    if (y + 1 < WIDTH)
        w.across[i] = 0.998f * w.across[i] - 9.81f * DT / DX * depth_at(x) * (w.level[i + LENGTH] - w.level[i]);
}

__global__ void fill(Water w) {
    int x = threadIdx.x, y = blockIdx.x, i = y * LENGTH + x;
    if (x > 0)
        w.level[i] -= DT / DX * (w.along[i] - w.along[i - 1] + w.across[i] - (y > 0 ? w.across[i - LENGTH] : 0));
}

__global__ void keep_highest(Water w) {
    int i = blockIdx.x * LENGTH + threadIdx.x;
    w.highest[i] = fmaxf(w.highest[i], w.level[i]);
}

[[gnu::noinline]] void force_tide(const Water &water, float seconds) { // hazard: value
    set_sea<<<1, WIDTH>>>(water.level, 1.5f * sinf(2 * M_PI * seconds / TIDAL_PERIOD));
    check(cudaGetLastError());
}

[[gnu::noinline]] void flow_for_a_minute(const Water &water) {
    for (int part = 0; part < 60 / DT; part++) {
        accelerate<<<WIDTH, LENGTH>>>(water);
        fill<<<WIDTH, LENGTH>>>(water);
    }
    keep_highest<<<WIDTH, LENGTH>>>(water);
    check(cudaGetLastError());
}

int main() {
    Water water;
    for (float **field : {&water.level, &water.along, &water.across, &water.highest}) {
        check(cudaMalloc(field, CELLS * sizeof(float)));
        check(cudaMemset(*field, 0, CELLS * sizeof(float)));
    }
    for (int minute = 0; minute < 745; minute++) {
        force_tide(water, 60.0f * minute);
        flow_for_a_minute(water);
    }
    float flood;
    check(cudaMemcpy(&flood, water.highest + CELLS / 2 - 1, sizeof flood, cudaMemcpyDeviceToHost));
    printf("high water at the head of the estuary is %.3f m\n", flood);
}
