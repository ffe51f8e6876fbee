/* Quotes American puts on a binomial tree. Each tick of the market brings another number of requests. */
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

constexpr int LEVELS = 255, NODES = LEVELS + 1, MOST = 96;
constexpr float SPOT = 100, RISE = 0.0125f, CHANCE = 0.503f, DISCOUNT = 0.99985f;

__device__ float exercise(float strike, int node, int level) {
    return fmaxf(strike - SPOT * expf(RISE * (2 * node - level)), 0);
}

__global__ void expire(float *values, const float *strikes) {
    values[blockIdx.x * NODES + threadIdx.x] = exercise(strikes[blockIdx.x], threadIdx.x, LEVELS);
}

__global__ void roll_back(float *values, const float *strikes, int level) {
    float *tree = values + blockIdx.x * NODES;
    int node = threadIdx.x;
    float held = node <= level ? DISCOUNT * (CHANCE * tree[node + 1] + (1 - CHANCE) * tree[node]) : 0;
    __syncthreads();
    tree[node] = fmaxf(held, exercise(strikes[blockIdx.x], node, level));
}

[[gnu::noinline]] void send_requests(float *strikes, const std::vector<float> &asked) { // hazard: shape
    check(cudaMemcpy(strikes, asked.data(), asked.size() * sizeof(float), cudaMemcpyHostToDevice));
}

[[gnu::noinline]] void price(float *values, const float *strikes, int requests) { // hazard: shape
    expire<<<requests, NODES>>>(values, strikes);
    for (int level = LEVELS - 1; level >= 0; level--)
        roll_back<<<requests, NODES>>>(values, strikes, level);
    check(cudaGetLastError());
}

[[gnu::noinline]] void fetch_quotes(std::vector<float> &quotes, const float *values) { // hazard: shape
    check(cudaMemcpy2D(quotes.data(), sizeof(float), values, NODES * sizeof(float), sizeof(float), quotes.size(),
                       cudaMemcpyDeviceToHost));
}

int main() {
    float *strikes, *values;
    check(cudaMalloc(&strikes, MOST * sizeof *strikes));
    check(cudaMalloc(&values, MOST * NODES * sizeof *values));
    double total = 0;
    for (int tick = 0; tick < 800; tick++) {
        std::vector<float> asked(8 + rand() % (MOST - 8)), quotes(asked.size());
        for (float &strike : asked)
            strike = 80 + rand() % 41;
        send_requests(strikes, asked);
        price(values, strikes, int(asked.size()));
        fetch_quotes(quotes, values);
        for (float quote : quotes)
            total += quote;
    }
    printf("the quotes add up to %.2f\n", total);
}
