/* Samples two replicas of a spin glass side by side, and collects a histogram of their overlap. */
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

constexpr int SIDE = 64, SITES = SIDE * SIDE, BINS = 41, SWEEPS = 4;
constexpr float BETA = 0.9f;

struct Replica {
    int *spins;
    curandStatePhilox4_32_10_t *random;
    cudaStream_t stream;
};

__global__ void draw_bonds(float2 *bonds) {
    int site = blockIdx.x * SIDE + threadIdx.x;
    curandStatePhilox4_32_10_t random;
    curand_init(99, site, 0, &random);
    bonds[site] = curand_normal2(&random);
}

__global__ void draw_spins(int *spins, curandStatePhilox4_32_10_t *random, int seed) {
    int site = blockIdx.x * SIDE + threadIdx.x;
    curand_init(seed, site, 0, &random[site]);
    spins[site] = curand(&random[site]) & 1 ? 1 : -1;
}

__global__ void flip(int *spins, curandStatePhilox4_32_10_t *random, const float2 *bonds, int colour) {
    int y = blockIdx.x, x = 2 * threadIdx.x + (y + colour) % 2, site = y * SIDE + x;
    int east = y * SIDE + (x + 1) % SIDE, west = y * SIDE + (x + SIDE - 1) % SIDE;
    int north = (site + SIDE) % SITES, south = (site + SITES - SIDE) % SITES;
    float field = bonds[site].x * spins[east] + bonds[west].x * spins[west] + bonds[site].y * spins[north] +
                  bonds[south].y * spins[south];
    if (curand_uniform(&random[site]) < expf(-2 * BETA * field * spins[site]))
        spins[site] = -spins[site];
}

__global__ void count_overlap(int *histogram, const int *first, const int *second) {
    int agreeing = 0;
    for (int site = threadIdx.x; site < SITES; site += blockDim.x)
        agreeing += __syncthreads_count(first[site] == second[site]);
    if (threadIdx.x == 0)
        histogram[agreeing * BINS / (SITES + 1)]++;
}

[[gnu::noinline]] void sweep(const Replica &replica, const float2 *bonds) {
    for (int colour = 0; colour < 2; colour++)
        flip<<<SIDE, SIDE / 2, 0, replica.stream>>>(replica.spins, replica.random, bonds, colour);
}

[[gnu::noinline]] void sample(const Replica &a, const Replica &b, const float2 *bonds, int *histogram,
                              cudaEvent_t forked, cudaEvent_t joined) {
    check(cudaEventRecord(forked, a.stream));
    check(cudaStreamWaitEvent(b.stream, forked));
    for (int round = 0; round < SWEEPS; round++) {
        sweep(a, bonds);
        sweep(b, bonds);
    }
    check(cudaEventRecord(joined, b.stream));
    check(cudaStreamWaitEvent(a.stream, joined));
    count_overlap<<<1, 256, 0, a.stream>>>(histogram, a.spins, b.spins);
    check(cudaGetLastError());
}

static Replica make_replica(int seed) {
    Replica replica;
    check(cudaMalloc(&replica.spins, SITES * sizeof *replica.spins));
    check(cudaMalloc(&replica.random, SITES * sizeof *replica.random));
    check(cudaStreamCreate(&replica.stream));
    draw_spins<<<SIDE, SIDE>>>(replica.spins, replica.random, seed);
    return replica;
}

int main() {
    float2 *bonds;
    int *histogram, counts[BINS];
    cudaEvent_t forked, joined;
    check(cudaMalloc(&bonds, SITES * sizeof *bonds));
    check(cudaMalloc(&histogram, sizeof counts));
    check(cudaMemset(histogram, 0, sizeof counts));
    check(cudaEventCreateWithFlags(&forked, cudaEventDisableTiming));
    check(cudaEventCreateWithFlags(&joined, cudaEventDisableTiming));
    draw_bonds<<<SIDE, SIDE>>>(bonds);
    Replica first = make_replica(1), second = make_replica(2);
    for (int step = 0; step < 600; step++)
        sample(first, second, bonds, histogram, forked, joined);
    check(cudaMemcpy(counts, histogram, sizeof counts, cudaMemcpyDeviceToHost));
    for (int bin = 0; bin < BINS; bin++)
        if (counts[bin])
            printf("overlap %+.2f: %d\n", (2.0 * bin + 1) / BINS - 1, counts[bin]);
}
