/* Warm smoke stirs the air in a box. Each frame carries it into a second grid, and the two grids change places. */
#include <cstdio>
#include <cstdlib>
#include <cuda_runtime.h>
#include <utility>

static void check(cudaError_t result) {
    if (result != cudaSuccess) {
        fprintf(stderr, "%s\n", cudaGetErrorString(result));
        exit(1);
    }
}

constexpr int N = 128, CELLS = N * N;

/* The kernels leave out the walls. */
__device__ int inner_cell() {
    return (blockIdx.x + 1) * N + threadIdx.x + 1;
}

__global__ void lift(float *spin, const float *smoke) {
    int i = inner_cell();
    spin[i] = 0.95f * spin[i] + 0.002f * (smoke[i + 1] - smoke[i - 1]);
}

__global__ void relax(float *flow, const float *spin, int colour) {
    int i = inner_cell();
    if ((i / N + i % N) % 2 == colour)
        flow[i] = 0.25f * (flow[i - 1] + flow[i + 1] + flow[i - N] + flow[i + N] + spin[i]);
}

__global__ void advect(float *next, const float *smoke, const float *flow) {
    int i = inner_cell(), column = i % N, row = i / N;
    float x = fminf(fmaxf(column - (flow[i + N] - flow[i - N]), 0), N - 1.01f);
    float y = fminf(fmaxf(row + (flow[i + 1] - flow[i - 1]), 0), N - 1.01f);
    const float *from = smoke + int(y) * N + int(x);
    float s = x - int(x), t = y - int(y);
    float carried = (1 - t) * ((1 - s) * from[0] + s * from[1]) + t * ((1 - s) * from[N] + s * from[N + 1]);
    next[i] = abs(column - N / 2) < 6 && row < 8 ? 1 : 0.998f * carried;
}

[[gnu::noinline]] void add_buoyancy(float *spin, const float *smoke) { // hazard: address
    lift<<<N - 2, N - 2>>>(spin, smoke);
    check(cudaGetLastError());
}

[[gnu::noinline]] void solve_flow(float *flow, const float *spin) {
    for (int sweep = 0; sweep < 240; sweep++)
        relax<<<N - 2, N - 2>>>(flow, spin, sweep % 2);
    check(cudaGetLastError());
}

[[gnu::noinline]] void carry_smoke(float *&smoke, float *&next, const float *flow) { // hazard: address
    advect<<<N - 2, N - 2>>>(next, smoke, flow);
    check(cudaGetLastError());
    std::swap(smoke, next);
}

int main() {
    float *smoke, *next, *spin, *flow, probe;
    for (float **grid : {&smoke, &next, &spin, &flow}) {
        check(cudaMalloc(grid, CELLS * sizeof(float)));
        check(cudaMemset(*grid, 0, CELLS * sizeof(float)));
    }
    for (int frame = 0; frame < 900; frame++) {
        add_buoyancy(spin, smoke);
        solve_flow(flow, spin);
        carry_smoke(smoke, next, flow);
        check(cudaDeviceSynchronize());
    }
    check(cudaMemcpy(&probe, smoke + 12 * N + N / 2, sizeof probe, cudaMemcpyDeviceToHost));
    printf("the smoke above the source is %.4f\n", probe);
}
