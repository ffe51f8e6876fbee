/* Evolves vectors towards the minimum of Rastrigin's function, ranking them with a bitonic network. */
#include <cstdio>
#include <cstdlib>
#include <cuda_runtime.h>

static void check(cudaError_t result) {
    if (result != cudaSuccess) {
        fprintf(stderr, "%s\n", cudaGetErrorString(result));
        exit(1);
    }
}

constexpr int MEMBERS = 1024, GENES = 32, PARENTS = 128, BLOCK = 256;

struct Rank {
    float cost;
    int member;
};

struct Population {
    float *genes, *children;
    unsigned *random;
    Rank *ranks;
};

__device__ float uniform(unsigned &state) {
    state = state * 747796405u + 2891336453u;
    unsigned word = ((state >> ((state >> 28) + 4)) ^ state) * 277803737u;
    return (((word >> 22) ^ word) >> 8) / 16777216.0f;
}

__global__ void scatter(Population p) {
    int member = blockIdx.x * BLOCK + threadIdx.x;
    p.random[member] = member * 2654435761u;
    for (int gene = 0; gene < GENES; gene++)
        p.genes[member * GENES + gene] = 10 * uniform(p.random[member]) - 5;
}

__global__ void score(Rank *ranks, const float *genes) {
    int member = blockIdx.x * BLOCK + threadIdx.x;
    float cost = 0;
    for (int gene = 0; gene < GENES; gene++) {
        float x = genes[member * GENES + gene];
        cost += 10 + x * x - 10 * cospif(2 * x);
    }
    ranks[member] = {cost, member};
}

__global__ void exchange(Rank *ranks, int run, int distance) {
    int low = blockIdx.x * BLOCK + threadIdx.x, high = low ^ distance;
    if (high < low)
        return;
    Rank a = ranks[low], b = ranks[high];
    if ((a.cost > b.cost) == ((low & run) == 0)) {
        ranks[low] = b;
        ranks[high] = a;
    }
}

__global__ void breed(Population p, float mutation) {
    int child = blockIdx.x * BLOCK + threadIdx.x;
    unsigned state = p.random[child];
    int mother = p.ranks[child % PARENTS].member, father = p.ranks[int(uniform(state) * PARENTS)].member;
    for (int gene = 0; gene < GENES; gene++) {
        float x = p.genes[(uniform(state) < 0.5f ? mother : father) * GENES + gene];
        p.children[child * GENES + gene] = uniform(state) < mutation ? x + 2 * uniform(state) - 1 : x;
    }
    p.random[child] = state;
}

[[gnu::noinline]] void sort_ranks(Rank *ranks, cudaStream_t stream) {
    for (int run = 2; run <= MEMBERS; run *= 2)
        for (int distance = run / 2; distance > 0; distance /= 2)
            exchange<<<MEMBERS / BLOCK, BLOCK, 0, stream>>>(ranks, run, distance);
}

[[gnu::noinline]] void evolve(const Population &p, Rank *best, cudaStream_t stream) {
    score<<<MEMBERS / BLOCK, BLOCK, 0, stream>>>(p.ranks, p.genes);
    sort_ranks(p.ranks, stream);
    breed<<<MEMBERS / BLOCK, BLOCK, 0, stream>>>(p, 0.03f);
    check(cudaMemcpyAsync(p.genes, p.children, MEMBERS * GENES * sizeof(float), cudaMemcpyDeviceToDevice, stream));
    check(cudaMemcpyAsync(best, p.ranks, sizeof *best, cudaMemcpyDeviceToHost, stream));
    check(cudaGetLastError());
}

int main() {
    Population population;
    Rank *best;
    cudaStream_t stream;
    check(cudaStreamCreate(&stream));
    check(cudaMalloc(&population.genes, MEMBERS * GENES * sizeof(float)));
    check(cudaMalloc(&population.children, MEMBERS * GENES * sizeof(float)));
    check(cudaMalloc(&population.random, MEMBERS * sizeof(unsigned)));
    check(cudaMalloc(&population.ranks, MEMBERS * sizeof(Rank)));
    check(cudaMallocHost(&best, sizeof *best));
    scatter<<<MEMBERS / BLOCK, BLOCK, 0, stream>>>(population);
    for (int generation = 1; generation <= 400; generation++) {
        evolve(population, best, stream);
        check(cudaStreamSynchronize(stream));
        if (generation % 100 == 0)
            printf("generation %d: the least cost is %.4f\n", generation, best->cost);
    }
}
