/* The plain CUDA programs of set two. timing.cuh says how to run them. */
#include "timing.cuh"

#include <algorithm>

/* Metropolis sweeps over a lattice of spins, with a measurement after every eight. */
namespace ising {
constexpr int N = 256, THREADS = 128;

__global__ void flip(float *spins, unsigned *seeds, int colour, float beta) {
    int pair = blockIdx.x * blockDim.x + threadIdx.x, y = pair / (N / 2), x = pair % (N / 2) * 2 + (y + colour) % 2;
    float around = spins[y * N + (x + 1) % N] + spins[y * N + (x + N - 1) % N] + spins[(y + 1) % N * N + x] +
                   spins[(y + N - 1) % N * N + x];
    seeds[pair] = seeds[pair] * 1664525u + 1013904223u;
    if (seeds[pair] * 0x1p-32f < expf(-2 * beta * spins[y * N + x] * around))
        spins[y * N + x] *= -1;
}

__global__ void count_up(int *up, const float *spins) {
    int count = __syncthreads_count(spins[blockIdx.x * blockDim.x + threadIdx.x] > 0);
    if (threadIdx.x == 0)
        atomicAdd(up, count);
}

struct Sampler : Program {
    float *spins = upload(std::vector<float>(N * N, 1));
    unsigned *seeds;
    int *up = zeros<int>(1), *measured = pinned<int>(1);
    std::vector<float> magnetisations;

    Sampler() {
        waits = true;
        std::vector<unsigned> first(N * N / 2);
        std::generate(first.begin(), first.end(), std::mt19937(2));
        seeds = upload(first);
    }
    void launch() override {
        for (int sweep = 0; sweep < 8; sweep++)
            for (int colour = 0; colour < 2; colour++)
                flip<<<N * N / 2 / THREADS, THREADS, 0, stream>>>(spins, seeds, colour, 0.43f);
        CHECK(cudaMemsetAsync(up, 0, sizeof *up, stream));
        count_up<<<N * N / THREADS, THREADS, 0, stream>>>(up, spins);
        CHECK(cudaMemcpyAsync(measured, up, sizeof *up, cudaMemcpyDeviceToHost, stream));
    }
    void step(long, const Issue &issue) override {
        issue();
        CHECK(cudaStreamSynchronize(stream));
        magnetisations.push_back(2.0f * *measured / (N * N) - 1);
    }
    std::vector<float> result() override {
        return magnetisations;
    }
};
} // namespace ising

/* Position-based dynamics of a sheet that hangs from one edge. Every 24th state goes to the host to be drawn. */
namespace cloth {
constexpr int N = 96;
constexpr float DT = 1 / 600.0f, SPACING = 0.01f;

__global__ void predict(float3 *now, float3 *before) {
    int i = blockIdx.x * N + threadIdx.x;
    float3 p = now[i], q = before[i];
    before[i] = p;
    now[i] = {p.x + 0.99f * (p.x - q.x), p.y + 0.99f * (p.y - q.y) - 9.8f * DT * DT, p.z + 0.99f * (p.z - q.z)};
}

__global__ void tighten(float3 *now, int along, int across, int parity) {
    int link = 2 * threadIdx.x + parity;
    if (link + 1 >= N)
        return;
    float3 &p = now[blockIdx.x * across + link * along], &q = now[blockIdx.x * across + (link + 1) * along];
    float3 d = {q.x - p.x, q.y - p.y, q.z - p.z};
    float pull = 0.5f * (1 - SPACING / (norm3df(d.x, d.y, d.z) + 1e-9f));
    p = {p.x + pull * d.x, p.y + pull * d.y, p.z + pull * d.z};
    q = {q.x - pull * d.x, q.y - pull * d.y, q.z - pull * d.z};
}

__global__ void hold_and_collide(float3 *now) {
    float3 &p = now[blockIdx.x * N + threadIdx.x];
    p = blockIdx.x == 0 ? float3{threadIdx.x * SPACING, 0, 0} : float3{p.x, fmaxf(p.y, -0.7f), p.z};
}

struct Sheet : Program {
    float3 *now, *before;
    std::vector<float3> drawn;

    Sheet() {
        for (int i = 0; i < N * N; i++)
            drawn.push_back({i % N * SPACING, 0, i / N * SPACING});
        now = upload(drawn);
        before = upload(drawn);
    }
    void launch() override {
        predict<<<N, N, 0, stream>>>(now, before);
        for (int iteration = 0; iteration < 12; iteration++) {
            for (int parity = 0; parity < 2; parity++) {
                tighten<<<N, N / 2, 0, stream>>>(now, 1, N, parity);
                tighten<<<N, N / 2, 0, stream>>>(now, N, 1, parity);
            }
            hold_and_collide<<<N, N, 0, stream>>>(now);
        }
    }
    void step(long number, const Issue &issue) override {
        issue();
        if (number % 24 == 0)
            CHECK(cudaMemcpy(drawn.data(), now, N * N * sizeof *now, cudaMemcpyDeviceToHost));
    }
    std::vector<float> result() override {
        return download(&now->x, 3 * N * N);
    }
};
} // namespace cloth

/* Sound in a block of rock, on a staggered grid. A second stream records the surface while the velocities advance. */
namespace seismic {
constexpr int N = 128, CELLS = N * N * N, SAMPLES = 512;

__global__ void advance_velocity(float *velocity, const float *pressure) {
    int i = (blockIdx.y * N + blockIdx.x) * N + threadIdx.x;
    if (threadIdx.x < N - 1 && blockIdx.x < N - 1 && blockIdx.y < N - 1)
        for (int axis = 0, stride = 1; axis < 3; axis++, stride *= N)
            velocity[axis * CELLS + i] -= 0.4f * (pressure[i + stride] - pressure[i]);
}

__global__ void advance_pressure(float *pressure, const float *velocity) {
    int i = (blockIdx.y * N + blockIdx.x) * N + threadIdx.x;
    if (threadIdx.x == 0 || blockIdx.x == 0 || blockIdx.y == 0)
        return;
    float outflow = 0;
    for (int axis = 0, stride = 1; axis < 3; axis++, stride *= N)
        outflow += velocity[axis * CELLS + i] - velocity[axis * CELLS + i - stride];
    pressure[i] = 0.999f * pressure[i] - (blockIdx.y < N / 3 ? 0.2f : 0.4f) * outflow;
}

__global__ void shoot(float *pressure, int *clock) {
    float t = (++*clock % SAMPLES - 20) / 8.0f;
    pressure[(4 * N + N / 2) * N + N / 2] += (1 - 2 * t * t) * expf(-t * t);
}

__global__ void record(float *traces, const float *pressure, const int *clock) {
    traces[*clock % SAMPLES * N + threadIdx.x] = pressure[(2 * N + N / 2) * N + threadIdx.x];
}

struct Survey : Program {
    float *pressure = zeros<float>(CELLS), *velocity = zeros<float>(3 * CELLS), *traces = zeros<float>(SAMPLES * N);
    int *clock = zeros<int>(1);
    cudaStream_t recorder;
    cudaEvent_t ready, recorded;

    Survey() {
        CHECK(cudaStreamCreate(&recorder));
        CHECK(cudaEventCreateWithFlags(&ready, cudaEventDisableTiming));
        CHECK(cudaEventCreateWithFlags(&recorded, cudaEventDisableTiming));
    }
    void launch() override {
        shoot<<<1, 1, 0, stream>>>(pressure, clock);
        CHECK(cudaEventRecord(ready, stream));
        CHECK(cudaStreamWaitEvent(recorder, ready));
        record<<<1, N, 0, recorder>>>(traces, pressure, clock);
        CHECK(cudaEventRecord(recorded, recorder));
        advance_velocity<<<dim3(N, N), N, 0, stream>>>(velocity, pressure);
        CHECK(cudaStreamWaitEvent(stream, recorded));
        advance_pressure<<<dim3(N, N), N, 0, stream>>>(pressure, velocity);
    }
    void step(long, const Issue &issue) override {
        issue();
    }
    std::vector<float> result() override {
        return download(traces, SAMPLES * N);
    }
};
} // namespace seismic

int main(int argc, char **argv) {
    return run_command(
        argc, argv,
        {{"ising", create<ising::Sampler>}, {"cloth", create<cloth::Sheet>}, {"seismic", create<seismic::Survey>}});
}
