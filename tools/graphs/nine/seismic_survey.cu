// Models a seismic survey over a buried dome, shot by shot. The host corrects each shot's traces and stacks them.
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

// Lengths are in cells and times in samples, so a speed is also a Courant number.
constexpr int SIDE = 128, DEPTH = 96, LAYER = SIDE * SIDE, CELLS = LAYER * DEPTH, HALO = 2, SPONGE = 14;
constexpr int SPREAD = 24, SPACING = 4, RECEIVERS = SPREAD * SPREAD, MARGIN = 18, SURFACE = 16;
constexpr int SAMPLES = 400, DELAY = 30, SHOTS = 56;
constexpr float TOP_SPEED = 0.28f, PEAK_FREQUENCY = 0.035f;

struct Cursor {
    int source_cell, sample;
};

struct Wavefield {
    float *pressure, *east, *north, *down;
};

__device__ float difference(const float *field, int cell, int stride) {
    return 9.0f / 8 * (field[cell + stride] - field[cell]) -
           1.0f / 24 * (field[cell + 2 * stride] - field[cell - stride]);
}

// What the absorbing border leaves of a wave in this thread's cell. The halo keeps nothing.
__device__ float retained() {
    int x = threadIdx.x, y = blockIdx.x, z = blockIdx.y;
    int inset = min(min(min(x, SIDE - 1 - x), min(y, SIDE - 1 - y)), min(z, DEPTH - 1 - z));
    float reach = 0.03f * max(SPONGE - inset, 0);
    return inset < HALO ? 0 : __expf(-reach * reach);
}

__global__ void advance_velocity(Wavefield wave) {
    int cell = blockIdx.y * LAYER + blockIdx.x * SIDE + threadIdx.x;
    float kept = retained();
    if (kept == 0)
        return;
    float east = wave.east[cell] - difference(wave.pressure, cell, 1);
    float north = wave.north[cell] - difference(wave.pressure, cell, SIDE);
    float down = wave.down[cell] - difference(wave.pressure, cell, LAYER);
    wave.east[cell] = kept * east;
    wave.north[cell] = kept * north;
    wave.down[cell] = kept * down;
}

__global__ void advance_pressure(Wavefield wave, const float *stiffness) {
    int cell = blockIdx.y * LAYER + blockIdx.x * SIDE + threadIdx.x;
    float kept = retained();
    if (kept == 0)
        return;
    float divergence = difference(wave.east, cell - 1, 1) + difference(wave.north, cell - SIDE, SIDE) +
                       difference(wave.down, cell - LAYER, LAYER);
    wave.pressure[cell] = kept * (wave.pressure[cell] - stiffness[cell] * divergence);
}

__global__ void record_traces(float *gather, const float *pressure, const Cursor *cursor) {
    int x = MARGIN + SPACING * threadIdx.x, y = MARGIN + SPACING * blockIdx.x;
    gather[(blockIdx.x * SPREAD + threadIdx.x) * SAMPLES + cursor->sample] = pressure[SURFACE * LAYER + y * SIDE + x];
}

// Adds the next sample of a Ricker wavelet.
__global__ void fire_source(float *pressure, Cursor *cursor) {
    float phase = 3.14159265f * PEAK_FREQUENCY * (cursor->sample++ - DELAY);
    pressure[cursor->source_cell] += 1000 * (1 - 2 * phase * phase) * expf(-phase * phase);
}

static std::vector<float> rock_stiffness() {
    std::vector<float> stiffness(CELLS);
    for (int cell = 0; cell < CELLS; cell++) {
        float x = cell % SIDE - SIDE / 2, y = cell / SIDE % SIDE - SIDE / 2;
        float level = cell / LAYER + 12 * std::exp(-(x * x + y * y) / 900);
        float speed = level < 44 ? TOP_SPEED : level < 62 ? 0.35f : 0.44f;
        stiffness[cell] = speed * speed;
    }
    return stiffness;
}

class Modeller {
  public:
    Modeller() {
        CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
        CHECK(cudaMalloc(&fields, 4 * CELLS * sizeof(float)));
        CHECK(cudaMalloc(&stiffness, CELLS * sizeof(float)));
        CHECK(cudaMalloc(&gather, RECEIVERS * SAMPLES * sizeof(float)));
        CHECK(cudaMalloc(&cursor, sizeof(Cursor)));
        CHECK(cudaMallocHost(&host_gather, RECEIVERS * SAMPLES * sizeof(float)));
        CHECK(cudaMemcpy(stiffness, rock_stiffness().data(), CELLS * sizeof(float), cudaMemcpyHostToDevice));
        CHECK(cudaDeviceSynchronize());
    }

    void capture() {
        cudaGraph_t graph;
        CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
        propagate();
        CHECK(cudaStreamEndCapture(stream, &graph));
        CHECK(cudaGraphInstantiate(&executable, graph, 0));
        CHECK(cudaGraphDestroy(graph));
    }

    const float *shoot(int x, int y) {
        const Cursor first = {SURFACE * LAYER + y * SIDE + x, 0};
        CHECK(cudaMemcpyAsync(cursor, &first, sizeof first, cudaMemcpyHostToDevice, stream));
        CHECK(cudaMemsetAsync(fields, 0, 4 * CELLS * sizeof(float), stream));
        for (int sample = 0; sample < SAMPLES; sample++) {
            if (executable)
                CHECK(cudaGraphLaunch(executable, stream));
            else
                propagate();
        }
        CHECK(
            cudaMemcpyAsync(host_gather, gather, RECEIVERS * SAMPLES * sizeof(float), cudaMemcpyDeviceToHost, stream));
        CHECK(cudaStreamSynchronize(stream));
        CHECK(cudaGetLastError());
        return host_gather;
    }

  private:
    void propagate() {
        const Wavefield wave = {fields, fields + CELLS, fields + 2 * CELLS, fields + 3 * CELLS};
        advance_velocity<<<dim3(SIDE, DEPTH), SIDE, 0, stream>>>(wave);
        advance_pressure<<<dim3(SIDE, DEPTH), SIDE, 0, stream>>>(wave, stiffness);
        record_traces<<<SPREAD, SPREAD, 0, stream>>>(gather, wave.pressure, cursor);
        fire_source<<<1, 1, 0, stream>>>(wave.pressure, cursor);
    }

    float *fields, *stiffness, *gather, *host_gather;
    Cursor *cursor;
    cudaStream_t stream;
    cudaGraphExec_t executable = nullptr;
};

// Corrects each trace for its moveout, mutes the direct wave, and adds the rest to the bin of its midpoint.
static void stack_gather(std::vector<float> &volume, const float *gather, int source_x, int source_y) {
    for (int receiver = 0; receiver < RECEIVERS; receiver++) {
        const int x = MARGIN + SPACING * (receiver % SPREAD), y = MARGIN + SPACING * (receiver / SPREAD);
        const int bin = ((y + source_y) / 2 - MARGIN) / SPACING * SPREAD + ((x + source_x) / 2 - MARGIN) / SPACING;
        const float direct = std::hypot(x - source_x, y - source_y) / TOP_SPEED;
        for (int sample = 0; sample < SAMPLES; sample++) {
            const float travel = std::sqrt(sample * sample + direct * direct);
            const int arrival = DELAY + static_cast<int>(travel + 0.5f);
            if (arrival < SAMPLES && travel > direct + DELAY)
                volume[bin * SAMPLES + sample] += travel * gather[receiver * SAMPLES + arrival];
        }
    }
}

static double survey(Modeller &modeller, int shots) {
    std::vector<float> volume(RECEIVERS * SAMPLES);
    for (int shot = 0; shot < shots; shot++) {
        const int x = 22 + 12 * (shot % 8), y = 28 + 12 * (shot / 8 % 7);
        stack_gather(volume, modeller.shoot(x, y), x, y);
    }
    double energy = 0;
    for (float amplitude : volume)
        energy += amplitude * amplitude;
    return std::sqrt(energy / volume.size());
}

int main(int argc, char **argv) {
    const bool eager = argc > 1 && std::strcmp(argv[1], "eager") == 0;
    Modeller modeller;
    if (!eager)
        modeller.capture();
    survey(modeller, 1);
    auto start = std::chrono::steady_clock::now();
    const double amplitude = survey(modeller, SHOTS);
    std::chrono::duration<double, std::nano> elapsed = std::chrono::steady_clock::now() - start;

    std::printf("result %.6f\n", amplitude);
    std::printf("step_ns %.0f\n", elapsed.count() / (SHOTS * SAMPLES));
    return 0;
}
