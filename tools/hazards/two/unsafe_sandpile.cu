/* Sand falls on a table and topples. A second thread takes thumbnails for a display, on the same default stream. */
#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cuda_runtime.h>
#include <thread>

static void check(cudaError_t result) {
    if (result != cudaSuccess) {
        fprintf(stderr, "%s\n", cudaGetErrorString(result));
        exit(1);
    }
}

constexpr int N = 128, SMALL = N / 4;
static std::atomic<bool> finished;

__global__ void pour(int *grains) {
    grains[N / 2 * N + N / 2] += 64;
}

__global__ void topple(int *grains, int *falling) {
    int i = blockIdx.x * N + threadIdx.x;
    falling[i] = grains[i] / 4;
    grains[i] %= 4;
}

__global__ void land(int *grains, const int *falling) {
    int x = threadIdx.x, y = blockIdx.x, i = y * N + x;
    grains[i] += (x > 0 ? falling[i - 1] : 0) + (x < N - 1 ? falling[i + 1] : 0) + (y > 0 ? falling[i - N] : 0) +
                 (y < N - 1 ? falling[i + N] : 0);
}

__global__ void shrink(unsigned char *thumbnail, const int *grains) {
    thumbnail[blockIdx.x * SMALL + threadIdx.x] = 60 * min(grains[4 * (blockIdx.x * N + threadIdx.x)], 4);
}

[[gnu::noinline]] void add_sand(int *grains, int *falling) {
    pour<<<1, 1>>>(grains);
    for (int round = 0; round < 120; round++) {
        topple<<<N, N>>>(grains, falling);
        land<<<N, N>>>(grains, falling);
    }
    check(cudaGetLastError());
}

[[gnu::noinline]] void display(unsigned char *thumbnail, const int *grains) { // hazard: threads
    unsigned char pixels[SMALL * SMALL] = {};
    while (!finished) {
        shrink<<<SMALL, SMALL>>>(thumbnail, grains);
        check(cudaMemcpy(pixels, thumbnail, sizeof pixels, cudaMemcpyDeviceToHost));
        std::this_thread::sleep_for(std::chrono::milliseconds(4));
    }
    printf("the middle of the last thumbnail is %d\n", pixels[SMALL / 2 * SMALL + SMALL / 2]);
}

int main() {
    int *grains, *falling;
    unsigned char *thumbnail;
    check(cudaMalloc(&grains, N * N * sizeof *grains));
    check(cudaMalloc(&falling, N * N * sizeof *falling));
    check(cudaMalloc(&thumbnail, SMALL * SMALL));
    check(cudaMemset(grains, 0, N * N * sizeof *grains));
    std::thread viewer(display, thumbnail, grains);
    for (int handful = 0; handful < 800; handful++) {
        add_sand(grains, falling);
        check(cudaDeviceSynchronize());
    }
    finished = true;
    viewer.join();
}
