/* Cleans scanned pages for text recognition. Four workers take the pages from one queue. */
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <cuda_runtime.h>
#include <thread>
#include <vector>

static void check(cudaError_t result) {
    if (result != cudaSuccess) {
        fprintf(stderr, "%s\n", cudaGetErrorString(result));
        exit(1);
    }
}

constexpr int SIDE = 256, PIXELS = SIDE * SIDE, PAGES = 800;
static std::atomic<int> next_page;
static std::atomic<long> all_ink;

struct Desk {
    unsigned char *scan, *page, *paper, *scratch;
    int *ink;
    cudaStream_t stream;
};

__global__ void blur(unsigned char *to, const unsigned char *from, int dx, int dy) {
    int sum = 0;
    for (int k = -4; k <= 4; k++) {
        int x = min(max(int(threadIdx.x) + k * dx, 0), SIDE - 1), y = min(max(int(blockIdx.x) + k * dy, 0), SIDE - 1);
        sum += from[y * SIDE + x];
    }
    to[blockIdx.x * SIDE + threadIdx.x] = sum / 9;
}

__global__ void binarise(unsigned char *page, const unsigned char *paper, int *ink) {
    int i = blockIdx.x * SIDE + threadIdx.x;
    bool dark = page[i] < 0.8f * paper[i];
    page[i] = dark ? 0 : 255;
    int count = __syncthreads_count(dark);
    if (threadIdx.x == 0)
        atomicAdd(ink, count);
}

[[gnu::noinline]] void clean_page(const Desk &desk) { // hazard: threads
    check(cudaMemcpyAsync(desk.page, desk.scan, PIXELS, cudaMemcpyHostToDevice, desk.stream));
    for (int pass = 0; pass < 6; pass++) {
        blur<<<SIDE, SIDE, 0, desk.stream>>>(desk.scratch, pass ? desk.paper : desk.page, 1, 0);
        blur<<<SIDE, SIDE, 0, desk.stream>>>(desk.paper, desk.scratch, 0, 1);
    }
    binarise<<<SIDE, SIDE, 0, desk.stream>>>(desk.page, desk.paper, desk.ink);
    check(cudaGetLastError());
    check(cudaMemcpyAsync(desk.scan, desk.page, PIXELS, cudaMemcpyDeviceToHost, desk.stream));
}

[[gnu::noinline]] void work() { // hazard: threads
    Desk desk;
    int ink;
    check(cudaStreamCreateWithFlags(&desk.stream, cudaStreamNonBlocking));
    check(cudaMallocHost(&desk.scan, PIXELS));
    for (unsigned char **image : {&desk.page, &desk.paper, &desk.scratch})
        check(cudaMalloc(image, PIXELS));
    check(cudaMalloc(&desk.ink, sizeof ink));
    check(cudaMemsetAsync(desk.ink, 0, sizeof ink, desk.stream));
    for (int number = next_page++; number < PAGES; number = next_page++) {
        memset(desk.scan, 200 + number % 40, PIXELS);
        for (int line = 16; line < SIDE - 16; line += 12)
            memset(desk.scan + line * SIDE + 20, 40, 100 + line * number % 116);
        clean_page(desk);
        check(cudaStreamSynchronize(desk.stream));
    }
    check(cudaMemcpyAsync(&ink, desk.ink, sizeof ink, cudaMemcpyDeviceToHost, desk.stream));
    check(cudaStreamSynchronize(desk.stream));
    all_ink += ink;
}

int main() {
    std::vector<std::thread> workers;
    for (int i = 0; i < 4; i++)
        workers.emplace_back(work);
    for (std::thread &worker : workers)
        worker.join();
    printf("%.2f%% of the paper is ink\n", 100.0 * all_ink / PIXELS / PAGES);
}
