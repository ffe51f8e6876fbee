/* Samples the Ising model near its critical temperature, and averages the magnetisation on the device. */
#include <cstdio>
#include <cstdlib>
#include <cuda_runtime.h>
#include <curand_kernel.h>

static void check(cudaError_t result) {
    if (result != cudaSuccess) {
        fprintf(stderr, "%s\n", cudaGetErrorString(result));
        exit(1);
    }
}

constexpr int N = 128, SITES = N * N, SAMPLES = 600;

__global__ void start(signed char *spins, curandStatePhilox4_32_10_t *generators) {
    int i = blockIdx.x * N + threadIdx.x;
    curand_init(7, i, 0, &generators[i]);
    spins[i] = 1;
}

__global__ void flip(signed char *spins, curandStatePhilox4_32_10_t *generators, float beta, int parity) {
    int y = blockIdx.x, x = 2 * threadIdx.x + (y + parity) % 2, i = y * N + x;
    int around = spins[y * N + (x + 1) % N] + spins[y * N + (x + N - 1) % N] + spins[(i + N) % SITES] +
                 spins[(i + SITES - N) % SITES];
    if (curand_uniform(&generators[i]) < expf(-2 * beta * spins[i] * around))
        spins[i] = -spins[i];
}

__global__ void add_spins(int *total, const signed char *spins) {
    int up = __syncthreads_count(spins[blockIdx.x * N + threadIdx.x] > 0);
    if (threadIdx.x == 0)
        atomicAdd(total, 2 * up - N);
}

__global__ void record(double *mean, const int *total) {
    *mean += fabs(double(*total)) / SITES / SAMPLES;
}

[[gnu::noinline]] void decorrelate(signed char *spins, curandStatePhilox4_32_10_t *generators, cudaStream_t stream) {
    for (int half = 0; half < 40; half++)
        flip<<<N, N / 2, 0, stream>>>(spins, generators, 0.45f, half % 2);
    check(cudaGetLastError());
}

[[gnu::noinline]] void measure(double *mean, int *total, const signed char *spins, cudaStream_t stream) {
    check(cudaMemsetAsync(total, 0, sizeof *total, stream));
    add_spins<<<N, N, 0, stream>>>(total, spins);
    record<<<1, 1, 0, stream>>>(mean, total);
    check(cudaGetLastError());
}

int main() {
    signed char *spins;
    curandStatePhilox4_32_10_t *generators;
    int *total;
    double *mean, result;
    cudaStream_t stream;
    check(cudaStreamCreate(&stream));
    check(cudaMalloc(&spins, SITES));
    check(cudaMalloc(&generators, SITES * sizeof *generators));
    check(cudaMalloc(&total, sizeof *total));
    check(cudaMalloc(&mean, sizeof *mean));
    check(cudaMemset(mean, 0, sizeof *mean));
    start<<<N, N, 0, stream>>>(spins, generators);
    for (int sample = 0; sample < SAMPLES; sample++) {
        decorrelate(spins, generators, stream);
        measure(mean, total, spins, stream);
    }
    check(cudaMemcpy(&result, mean, sizeof result, cudaMemcpyDeviceToHost));
    printf("the mean magnetisation is %.4f\n", result);
}
