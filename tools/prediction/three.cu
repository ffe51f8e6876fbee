/* The plain CUDA programs of set three. timing.cuh says how to run them. */
#include "timing.cuh"

#include <algorithm>
#include <cmath>
#include <cub/device/device_scan.cuh>

__device__ float uniform(unsigned &seed) {
    seed = seed * 1664525u + 1013904223u;
    return seed * 0x1p-32f;
}

static unsigned *upload_seeds(int count) {
    std::vector<unsigned> seeds(count);
    std::generate(seeds.begin(), seeds.end(), std::mt19937(3));
    return upload(seeds);
}

/* Izhikevich's spiking neurons, ten milliseconds to a step. Their rates go to the host after every half second. */
namespace cortex {
constexpr int NEURONS = 8192, EXCITING = NEURONS * 4 / 5, SYNAPSES = 64, THREADS = 128, BLOCKS = NEURONS / THREADS;

__global__ void gather(float *currents, unsigned *seeds, const int *sources, const int *fired) {
    int i = blockIdx.x * THREADS + threadIdx.x;
    float current = 9 * uniform(seeds[i]);
    for (int synapse = 0; synapse < SYNAPSES; synapse++) {
        int source = sources[synapse * NEURONS + i];
        current += fired[source] * (source < EXCITING ? 1.5f : -5.0f);
    }
    currents[i] = current;
}

__global__ void integrate(float2 *cells, const float *currents) {
    int i = blockIdx.x * THREADS + threadIdx.x;
    float v = cells[i].x, u = cells[i].y;
    v = fminf(v + 0.5f * (0.04f * v * v + 5 * v + 140 - u + currents[i]), 30);
    cells[i] = {v, u + (i < EXCITING ? 0.01f : 0.05f) * (0.2f * v - u)};
}

__global__ void fire(float2 *cells, int *fired, float *rates) {
    int i = blockIdx.x * THREADS + threadIdx.x;
    fired[i] = cells[i].x >= 30;
    if (fired[i])
        cells[i] = {-65, cells[i].y + (i < EXCITING ? 8 : 2)};
    rates[i] = 0.998f * rates[i] + 2 * fired[i];
}

struct Network : Program {
    float2 *cells = upload(std::vector<float2>(NEURONS, {-65, -13}));
    float *currents = zeros<float>(NEURONS), *rates = zeros<float>(NEURONS);
    int *fired = zeros<int>(NEURONS), *sources;
    unsigned *seeds = upload_seeds(NEURONS);
    std::vector<float> fastest;

    Network() {
        std::mt19937 random(4);
        std::vector<int> wiring(SYNAPSES * NEURONS);
        std::generate(wiring.begin(), wiring.end(), [&] { return int(random() % NEURONS); });
        sources = upload(wiring);
    }
    void launch() override {
        for (int millisecond = 0; millisecond < 10; millisecond++) {
            gather<<<BLOCKS, THREADS, 0, stream>>>(currents, seeds, sources, fired);
            for (int half = 0; half < 2; half++)
                integrate<<<BLOCKS, THREADS, 0, stream>>>(cells, currents);
            fire<<<BLOCKS, THREADS, 0, stream>>>(cells, fired, rates);
        }
    }
    void step(long number, const Issue &issue) override {
        issue();
        if (number % 50 == 49) {
            std::vector<float> now = download(rates, NEURONS);
            fastest.push_back(*std::max_element(now.begin(), now.end()));
        }
    }
    std::vector<float> result() override {
        return download(&cells->x, 2 * NEURONS);
    }
};
} // namespace cortex

/* A particle filter finds a robot from its distances to six beacons. Weights are integers, so that sums are exact. */
namespace locator {
constexpr int PARTICLES = 16384, BEACONS = 6, THREADS = 256, BLOCKS = PARTICLES / THREADS;

__host__ __device__ float distance_to(int beacon, float2 at) {
    return hypotf(at.x - 10 * (beacon % 3 - 1), at.y - (beacon < 3 ? -8 : 8));
}

__global__ void wander(float2 *moved, float *errors, unsigned *seeds, const float2 *particles) {
    int i = blockIdx.x * THREADS + threadIdx.x;
    moved[i] = {particles[i].x + uniform(seeds[i]) - 0.5f, particles[i].y + uniform(seeds[i]) - 0.5f};
    errors[i] = 0;
}

__global__ void compare(float *errors, const float2 *moved, const float *ranges, int beacon) {
    int i = blockIdx.x * THREADS + threadIdx.x;
    float error = distance_to(beacon, moved[i]) - ranges[beacon];
    errors[i] += error * error;
}

__global__ void weigh(int *weights, const float *errors) {
    int i = blockIdx.x * THREADS + threadIdx.x;
    weights[i] = 1 + int(65536 * expf(-2 * errors[i]));
}

__global__ void resample(float2 *particles, int *millimetres, const float2 *moved, const int *running) {
    int i = blockIdx.x * THREADS + threadIdx.x, low = 0, high = PARTICLES - 1;
    long long wanted = (long long)running[PARTICLES - 1] * i / PARTICLES;
    while (low < high) {
        int middle = (low + high) / 2;
        if (running[middle] > wanted)
            high = middle;
        else
            low = middle + 1;
    }
    particles[i] = moved[low];
    atomicAdd(&millimetres[0], int(1000 * moved[low].x));
    atomicAdd(&millimetres[1], int(1000 * moved[low].y));
}

struct Filter : Program {
    float2 *particles = zeros<float2>(PARTICLES), *moved = zeros<float2>(PARTICLES);
    float *errors = zeros<float>(PARTICLES), *ranges = zeros<float>(BEACONS), *measured = pinned<float>(BEACONS);
    int *weights = zeros<int>(PARTICLES), *running = zeros<int>(PARTICLES);
    int *millimetres = zeros<int>(2), *sums = pinned<int>(2);
    unsigned *seeds = upload_seeds(PARTICLES);
    char *scratch;
    size_t scratch_bytes = 0;
    std::vector<float> track;

    Filter() {
        waits = true;
        CHECK(cub::DeviceScan::InclusiveSum(nullptr, scratch_bytes, weights, running, PARTICLES));
        scratch = zeros<char>(scratch_bytes);
    }
    void launch() override {
        CHECK(cudaMemcpyAsync(ranges, measured, BEACONS * sizeof *ranges, cudaMemcpyHostToDevice, stream));
        wander<<<BLOCKS, THREADS, 0, stream>>>(moved, errors, seeds, particles);
        for (int beacon = 0; beacon < BEACONS; beacon++)
            compare<<<BLOCKS, THREADS, 0, stream>>>(errors, moved, ranges, beacon);
        weigh<<<BLOCKS, THREADS, 0, stream>>>(weights, errors);
        CHECK(cub::DeviceScan::InclusiveSum(scratch, scratch_bytes, weights, running, PARTICLES, stream));
        CHECK(cudaMemsetAsync(millimetres, 0, 2 * sizeof *millimetres, stream));
        resample<<<BLOCKS, THREADS, 0, stream>>>(particles, millimetres, moved, running);
        CHECK(cudaMemcpyAsync(sums, millimetres, 2 * sizeof *sums, cudaMemcpyDeviceToHost, stream));
    }
    void step(long number, const Issue &issue) override {
        float2 robot = {6 * sinf(0.02f * number), 4 * sinf(0.03f * number)};
        for (int beacon = 0; beacon < BEACONS; beacon++)
            measured[beacon] = distance_to(beacon, robot);
        issue();
        CHECK(cudaStreamSynchronize(stream));
        for (int axis = 0; axis < 2; axis++)
            track.push_back(0.001f * sums[axis] / PARTICLES);
    }
    std::vector<float> result() override {
        return track;
    }
};
} // namespace locator

/* Leapfrog steps of stars that all attract each other, which keeps the GPU busy. */
namespace cluster {
constexpr int STARS = 16384, TILE = 128, BLOCKS = STARS / TILE;
constexpr float DT = 0.001f;

__global__ void drift(float4 *stars, const float3 *velocities) {
    int i = blockIdx.x * TILE + threadIdx.x;
    float4 p = stars[i];
    float3 v = velocities[i];
    stars[i] = {p.x + DT / 2 * v.x, p.y + DT / 2 * v.y, p.z + DT / 2 * v.z, p.w};
}

__global__ void attract(float3 *velocities, const float4 *stars) {
    __shared__ float4 tile[TILE];
    int i = blockIdx.x * TILE + threadIdx.x;
    float4 p = stars[i];
    float3 a = {0, 0, 0}, v = velocities[i];
    for (int first = 0; first < STARS; first += TILE) {
        tile[threadIdx.x] = stars[first + threadIdx.x];
        __syncthreads();
        for (const float4 &q : tile) {
            float3 d = {q.x - p.x, q.y - p.y, q.z - p.z};
            float near = rsqrtf(d.x * d.x + d.y * d.y + d.z * d.z + 0.01f), pull = q.w * near * near * near;
            a = {a.x + pull * d.x, a.y + pull * d.y, a.z + pull * d.z};
        }
        __syncthreads();
    }
    velocities[i] = {v.x + DT * a.x, v.y + DT * a.y, v.z + DT * a.z};
}

struct Stars : Program {
    float4 *stars;
    float3 *velocities = zeros<float3>(STARS);

    Stars() {
        std::mt19937 random(3);
        std::normal_distribution<float> normal;
        std::vector<float4> start(STARS);
        for (float4 &star : start)
            star = {normal(random), normal(random), normal(random), 1.0f / STARS};
        stars = upload(start);
    }
    void launch() override {
        drift<<<BLOCKS, TILE, 0, stream>>>(stars, velocities);
        attract<<<BLOCKS, TILE, 0, stream>>>(velocities, stars);
        drift<<<BLOCKS, TILE, 0, stream>>>(stars, velocities);
    }
    void step(long, const Issue &issue) override {
        issue();
    }
    std::vector<float> result() override {
        return download(&velocities->x, 3 * STARS);
    }
};
} // namespace cluster

int main(int argc, char **argv) {
    return run_command(argc, argv,
                       {{"cortex", create<cortex::Network>},
                        {"locator", create<locator::Filter>},
                        {"star-cluster", create<cluster::Stars>}});
}
