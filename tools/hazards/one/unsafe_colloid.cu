/* Brownian motion of soft discs. Their lists of neighbours are made anew once a disc has strayed too far. */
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

constexpr int SIDE = 32, DISCS = SIDE * SIDE, MOST = 16;

struct Disc {
    float2 at, listed_at, force;
    unsigned random;
    int count, neighbours[MOST];
};

__device__ float jiggle(unsigned &random) {
    random = random * 1664525u + 1013904223u;
    return 0.01f * (random * 0x1p-32f - 0.5f);
}

__global__ void repel(Disc *discs) {
    Disc &disc = discs[blockIdx.x * SIDE + threadIdx.x];
    disc.force = {0, 0};
    for (int n = 0; n < disc.count; n++) {
        float x = disc.at.x - discs[disc.neighbours[n]].at.x, y = disc.at.y - discs[disc.neighbours[n]].at.y;
        float overlap = fmaxf(1 - hypotf(x, y), 0);
        disc.force = {disc.force.x + overlap * x, disc.force.y + overlap * y};
    }
}

__global__ void wander(Disc *discs) {
    Disc &disc = discs[blockIdx.x * SIDE + threadIdx.x];
    disc.at.x += 0.002f * disc.force.x + jiggle(disc.random);
    disc.at.y += 0.002f * disc.force.y + jiggle(disc.random);
}

__global__ void count_strays(int *strays, const Disc *discs) {
    const Disc &disc = discs[blockIdx.x * SIDE + threadIdx.x];
    if (hypotf(disc.at.x - disc.listed_at.x, disc.at.y - disc.listed_at.y) > 0.17f)
        atomicAdd(strays, 1);
}

__global__ void list_neighbours(Disc *discs) {
    int i = blockIdx.x * SIDE + threadIdx.x;
    Disc &disc = discs[i];
    disc.listed_at = disc.at;
    disc.count = 0;
    for (int j = 0; j < DISCS && disc.count < MOST; j++)
        if (j != i && hypotf(disc.at.x - discs[j].at.x, disc.at.y - discs[j].at.y) < 1.5f)
            disc.neighbours[disc.count++] = j;
}

[[gnu::noinline]] void move_discs(Disc *discs) {
    for (int i = 0; i < 80; i++) {
        repel<<<SIDE, SIDE>>>(discs);
        wander<<<SIDE, SIDE>>>(discs);
    }
    check(cudaGetLastError());
}

[[gnu::noinline]] bool lists_are_stale(int *strays, const Disc *discs) { // hazard: sequence
    int count;
    check(cudaMemsetAsync(strays, 0, sizeof *strays));
    count_strays<<<SIDE, SIDE>>>(strays, discs);
    check(cudaMemcpy(&count, strays, sizeof count, cudaMemcpyDeviceToHost));
    return count > 0;
}

[[gnu::noinline]] void make_lists(Disc *discs) { // hazard: sequence
    list_neighbours<<<SIDE, SIDE>>>(discs);
    check(cudaGetLastError());
}

int main() {
    std::vector<Disc> start(DISCS);
    for (int i = 0; i < DISCS; i++) {
        start[i].at = {i % SIDE * 1.2f, i / SIDE * 1.2f};
        start[i].random = rand();
    }
    Disc *discs;
    int *strays, remade = 0;
    check(cudaMalloc(&discs, DISCS * sizeof *discs));
    check(cudaMalloc(&strays, sizeof *strays));
    check(cudaMemcpy(discs, start.data(), DISCS * sizeof *discs, cudaMemcpyHostToDevice));
    make_lists(discs);
    for (int step = 0; step < 800; step++) {
        move_discs(discs);
        if (lists_are_stale(strays, discs)) {
            make_lists(discs);
            remade++;
        }
    }
    check(cudaDeviceSynchronize());
    printf("the lists were made anew %d times\n", remade);
}
