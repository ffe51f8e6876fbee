/* Heat spreads from a chip through a plate. A frame is 100 pairs of sweeps between two grids. */
#include <cstdio>
#include <cstdlib>
#include <cuda_runtime.h>
#include <initializer_list>

static void check(cudaError_t result) {
    if (result != cudaSuccess) {
        fprintf(stderr, "%s\n", cudaGetErrorString(result));
        exit(1);
    }
}

constexpr int N = 128;

__global__ void diffuse(float *to, const float *from, float rate) {
    int x = threadIdx.x, y = blockIdx.x, i = y * N + x;
    if (x > 0 && y > 0 && x < N - 1 && y < N - 1)
        to[i] = from[i] + rate * (from[i - 1] + from[i + 1] + from[i - N] + from[i + N] - 4 * from[i]);
}

__global__ void heat(float *plate, const float *power) {
    plate[(N / 2 - 8 + blockIdx.x) * N + N / 2 - 8 + threadIdx.x] += *power;
}

__global__ void regulate(float *power, const float *plate) {
    *power = plate[N / 2 * N + N / 2] > 70 ? 0.1f : 0.5f;
}

[[gnu::noinline]] void sweep(float *to, const float *from, cudaStream_t stream) {
    diffuse<<<N, N, 0, stream>>>(to, from, 0.2f);
    check(cudaGetLastError());
}

[[gnu::noinline]] void run_chip(float *plate, const float *power, cudaStream_t stream) {
    heat<<<16, 16, 0, stream>>>(plate, power);
    check(cudaGetLastError());
}

[[gnu::noinline]] void throttle(float *power, const float *plate, cudaStream_t stream) {
    regulate<<<1, 1, 0, stream>>>(power, plate);
    check(cudaGetLastError());
}

int main() {
    float *plate, *spare, *power, centre;
    cudaStream_t stream;
    check(cudaStreamCreate(&stream));
    for (float **grid : {&plate, &spare}) {
        check(cudaMalloc(grid, N * N * sizeof(float)));
        check(cudaMemset(*grid, 0, N * N * sizeof(float)));
    }
    check(cudaMalloc(&power, sizeof(float)));
    for (int frame = 0; frame < 600; frame++) {
        throttle(power, plate, stream);
        for (int pair = 0; pair < 100; pair++) {
            run_chip(plate, power, stream);
            sweep(spare, plate, stream);
            sweep(plate, spare, stream);
        }
        check(cudaStreamSynchronize(stream));
        if (frame % 75 == 0) {
            check(cudaMemcpy(&centre, plate + N / 2 * N + N / 2, sizeof centre, cudaMemcpyDeviceToHost));
            printf("frame %d: %.1f degrees\n", frame, centre);
        }
    }
}
