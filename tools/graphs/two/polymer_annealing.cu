// Anneals bead-spring polymers; each new temperature is captured again and applied with cudaGraphExecUpdate.
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <cuda_runtime.h>
#include <vector>

#define CHECK(call)                                                                              \
    do {                                                                                         \
        cudaError_t status = (call);                                                             \
        if (status != cudaSuccess) {                                                             \
            std::fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, cudaGetErrorString(status)); \
            std::exit(1);                                                                        \
        }                                                                                        \
    } while (0)

constexpr int CHAINS = 256, CHAIN_BEADS = 32, BEADS = CHAINS * CHAIN_BEADS, THREADS = 128;
constexpr int BEAD_BLOCKS = BEADS / THREADS, VALUE_BLOCKS = 3 * BEAD_BLOCKS;
constexpr int SUBSTEPS = 3, STAGES = 20;
constexpr float DT = 0.005f, FRICTION = 0.5f, BOND_STIFFNESS = 100.0f, BEND_STIFFNESS = 2.0f;

// The vectors hold every x, then every y, then every z.
struct Polymers {
    float *position, *velocity, *force, *noise, *bond_energy;
    unsigned *random_state;
};

__device__ int thread_index() {
    return blockIdx.x * blockDim.x + threadIdx.x;
}

__device__ float3 offset_between(const float *position, int from, int to) {
    return {position[to] - position[from], position[BEADS + to] - position[BEADS + from],
            position[2 * BEADS + to] - position[2 * BEADS + from]};
}

__device__ float squared_length(float3 offset) {
    return offset.x * offset.x + offset.y * offset.y + offset.z * offset.z;
}

__device__ void add_force(float *force, int bead, float strength, float3 direction) {
    force[bead] += strength * direction.x;
    force[BEADS + bead] += strength * direction.y;
    force[2 * BEADS + bead] += strength * direction.z;
}

__device__ float next_uniform(unsigned &state) {
    state = state * 1664525u + 1013904223u;
    return ((state >> 8) + 1) / 16777216.0f;
}

__global__ void accumulate(float *total, float factor, const float *term) {
    int index = thread_index();
    total[index] += factor * term[index];
}

__global__ void damp(float *velocity, float factor) {
    velocity[thread_index()] *= factor;
}

__global__ void draw_noise(float *noise, unsigned *random_state) {
    int index = thread_index();
    float radius = sqrtf(-2 * logf(next_uniform(random_state[index])));
    noise[index] = radius * cospif(2 * next_uniform(random_state[index]));
}

__global__ void bond_forces(float *force, const float *position) {
    int bead = thread_index(), link = bead % CHAIN_BEADS;
    for (int side = -1; side <= 1; side += 2) {
        if (link + side < 0 || link + side >= CHAIN_BEADS)
            continue;
        float3 offset = offset_between(position, bead, bead + side);
        add_force(force, bead, BOND_STIFFNESS * (1 - rsqrtf(squared_length(offset))), offset);
    }
}

__global__ void bend_forces(float *force, const float *position) {
    int index = thread_index(), link = index % CHAIN_BEADS;
    for (int side = -1; side <= 1; side++) {
        if (link + side < 1 || link + side > CHAIN_BEADS - 2)
            continue;
        float curvature = position[index + side - 1] - 2 * position[index + side] + position[index + side + 1];
        force[index] += BEND_STIFFNESS * (side == 0 ? 2 : -1) * curvature;
    }
}

// A soft core with a wider attraction, between the beads of one chain.
__global__ void contact_forces(float *force, const float *position) {
    int bead = thread_index(), first = bead - bead % CHAIN_BEADS;
    float3 total = {0, 0, 0};
    for (int other = first; other < first + CHAIN_BEADS; other++) {
        float3 offset = offset_between(position, bead, other);
        float squared = squared_length(offset);
        float strength = 0.6f * expf(-0.25f * squared) - 30 * expf(-2 * squared);
        total = {total.x + strength * offset.x, total.y + strength * offset.y, total.z + strength * offset.z};
    }
    add_force(force, bead, 1, total);
}

__global__ void average_bond_energy(float *energy, const float *position) {
    int bead = thread_index();
    if (bead % CHAIN_BEADS == 0)
        return;
    float stretch = sqrtf(squared_length(offset_between(position, bead - 1, bead))) - 1;
    energy[bead] += 0.02f * (0.5f * BOND_STIFFNESS * stretch * stretch - energy[bead]);
}

static void compute_forces(const Polymers &beads, cudaStream_t stream) {
    CHECK(cudaMemsetAsync(beads.force, 0, 3 * BEADS * sizeof(float), stream));
    bond_forces<<<BEAD_BLOCKS, THREADS, 0, stream>>>(beads.force, beads.position);
    bend_forces<<<VALUE_BLOCKS, THREADS, 0, stream>>>(beads.force, beads.position);
    contact_forces<<<BEAD_BLOCKS, THREADS, 0, stream>>>(beads.force, beads.position);
    accumulate<<<VALUE_BLOCKS, THREADS, 0, stream>>>(beads.force, -0.01f, beads.position); // a weak trap
}

// Langevin dynamics, split as kick, drift, thermostat, drift, kick.
static void integrate(const Polymers &beads, float temperature, cudaStream_t stream) {
    const float retained = std::exp(-FRICTION * DT);
    const float agitation = std::sqrt(temperature * (1 - retained * retained));
    for (int substep = 0; substep < SUBSTEPS; substep++) {
        accumulate<<<VALUE_BLOCKS, THREADS, 0, stream>>>(beads.velocity, DT / 2, beads.force);
        accumulate<<<VALUE_BLOCKS, THREADS, 0, stream>>>(beads.position, DT / 2, beads.velocity);
        draw_noise<<<VALUE_BLOCKS, THREADS, 0, stream>>>(beads.noise, beads.random_state);
        damp<<<VALUE_BLOCKS, THREADS, 0, stream>>>(beads.velocity, retained);
        accumulate<<<VALUE_BLOCKS, THREADS, 0, stream>>>(beads.velocity, agitation, beads.noise);
        accumulate<<<VALUE_BLOCKS, THREADS, 0, stream>>>(beads.position, DT / 2, beads.velocity);
        compute_forces(beads, stream);
        accumulate<<<VALUE_BLOCKS, THREADS, 0, stream>>>(beads.velocity, DT / 2, beads.force);
    }
    average_bond_energy<<<BEAD_BLOCKS, THREADS, 0, stream>>>(beads.bond_energy, beads.position);
}

static void set_temperature(cudaGraphExec_t &executable, const Polymers &beads, float temperature,
                            cudaStream_t stream) {
    cudaGraph_t graph;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
    integrate(beads, temperature, stream);
    CHECK(cudaStreamEndCapture(stream, &graph));
    if (executable) {
        cudaGraphExecUpdateResultInfo outcome;
        CHECK(cudaGraphExecUpdate(executable, graph, &outcome));
    } else {
        CHECK(cudaGraphInstantiate(&executable, graph, 0));
    }
    CHECK(cudaGraphDestroy(graph));
}

template <typename T> static T *upload(const std::vector<T> &values) {
    T *copy;
    CHECK(cudaMalloc(&copy, values.size() * sizeof(T)));
    CHECK(cudaMemcpy(copy, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice));
    return copy;
}

static Polymers make_straight_chains() {
    const std::vector<float> zeros(3 * BEADS);
    std::vector<float> position = zeros;
    for (int bead = 0; bead < BEADS; bead++)
        position[bead] = bead % CHAIN_BEADS - 0.5f * CHAIN_BEADS;
    std::vector<unsigned> seeds(3 * BEADS);
    for (unsigned &seed : seeds)
        seed = std::rand();
    return {upload(position), upload(zeros), upload(zeros), upload(zeros), upload(std::vector<float>(BEADS)),
            upload(seeds)};
}

int main(int argc, char **argv) {
    const bool eager = argc > 1 && std::strcmp(argv[1], "eager") == 0;
    const int steps = eager ? 200 : 16000;
    const Polymers beads = make_straight_chains();
    CHECK(cudaDeviceSynchronize());
    cudaStream_t stream;
    CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    cudaGraphExec_t executable = nullptr;

    auto hold_at = [&](float temperature, int count) {
        if (!eager)
            set_temperature(executable, beads, temperature, stream);
        for (int step = 0; step < count; step++) {
            if (eager)
                integrate(beads, temperature, stream);
            else
                CHECK(cudaGraphLaunch(executable, stream));
        }
    };
    hold_at(2.0f, 5);
    CHECK(cudaStreamSynchronize(stream));

    auto start = std::chrono::steady_clock::now();
    for (int stage = 0; stage < STAGES; stage++)
        hold_at(2.0f * std::pow(0.9f, float(stage)), steps / STAGES);
    CHECK(cudaStreamSynchronize(stream));
    std::chrono::duration<double, std::nano> elapsed = std::chrono::steady_clock::now() - start;
    CHECK(cudaGetLastError());

    std::vector<float> energies(BEADS);
    CHECK(cudaMemcpy(energies.data(), beads.bond_energy, BEADS * sizeof(float), cudaMemcpyDeviceToHost));
    double total_energy = 0;
    for (float energy : energies)
        total_energy += energy;
    if (executable)
        CHECK(cudaGraphExecDestroy(executable));
    std::printf("result %.6f\n", total_energy / (BEADS - CHAINS));
    std::printf("step_ns %.0f\n", elapsed.count() / steps);
    return 0;
}
