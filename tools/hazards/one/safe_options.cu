/* Prices an Asian option by Monte Carlo. A step follows a batch of paths through the 252 days of a year. */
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

constexpr int BLOCKS = 32, THREADS = 128, PATHS = BLOCKS * THREADS, DAYS = 252, BATCHES = 700;

struct Path {
    curandState random;
    float price, sum;
};

__global__ void seed(Path *paths) {
    int i = blockIdx.x * THREADS + threadIdx.x;
    curand_init(i, 0, 0, &paths[i].random);
}

__global__ void advance(Path *paths, int day, float volatility) {
    Path &path = paths[blockIdx.x * THREADS + threadIdx.x];
    if (day == 0)
        path.price = 100, path.sum = 0;
    path.price *= expf(volatility * curand_normal(&path.random) - 0.5f * volatility * volatility);
    path.sum += path.price;
}

__global__ void pay(float *total, const Path *paths, float strike) {
    atomicAdd(total, fmaxf(paths[blockIdx.x * THREADS + threadIdx.x].sum / DAYS - strike, 0));
}

[[gnu::noinline]] void simulate_year(Path *paths, cudaStream_t stream) {
    for (int day = 0; day < DAYS; day++)
        advance<<<BLOCKS, THREADS, 0, stream>>>(paths, day, 0.012f + 0.00001f * day);
    check(cudaGetLastError());
}

[[gnu::noinline]] void settle(float *on_host, float *total, const Path *paths, cudaStream_t stream) {
    check(cudaMemsetAsync(total, 0, sizeof *total, stream));
    pay<<<BLOCKS, THREADS, 0, stream>>>(total, paths, 105);
    check(cudaMemcpyAsync(on_host, total, sizeof *total, cudaMemcpyDeviceToHost, stream));
}

int main() {
    Path *paths;
    float *total, *on_host;
    cudaStream_t stream;
    check(cudaStreamCreate(&stream));
    check(cudaMalloc(&paths, PATHS * sizeof *paths));
    check(cudaMalloc(&total, sizeof *total));
    check(cudaMallocHost(&on_host, sizeof *on_host));
    seed<<<BLOCKS, THREADS, 0, stream>>>(paths);
    double sum = 0;
    for (int batch = 0; batch < BATCHES; batch++) {
        simulate_year(paths, stream);
        settle(on_host, total, paths, stream);
        check(cudaStreamSynchronize(stream));
        sum += *on_host;
    }
    printf("the option is worth %.4f\n", sum / BATCHES / PATHS);
}
