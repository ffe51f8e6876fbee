// Maps the noise around an airport at each radar sweep. The graph is captured again and updated when the hour changes.
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <cuda_runtime.h>
#include <numeric>
#include <random>

#define CHECK(call)                                                                              \
    do {                                                                                         \
        cudaError_t status = (call);                                                             \
        if (status != cudaSuccess) {                                                             \
            std::fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, cudaGetErrorString(status)); \
            std::exit(1);                                                                        \
        }                                                                                        \
    } while (0)

constexpr int SIDE = 384, CELLS = SIDE * SIDE, THREADS = 256, BLOCKS = CELLS / THREADS;
constexpr int SOURCES = 512, SWEEPS_AN_HOUR = 720, SWEEPS_A_REPORT = 12, ROAD_REACH = 4;

struct Map {
    float *traffic, *shielding, *residents, *aircraft, *roads, *average, *annoyed, *rows, *host_rows;
    float4 *sources; // position in cells, and acoustic power
    cudaStream_t stream, road_stream;
    cudaEvent_t forked, joined;
};

__device__ int own_cell() {
    return blockIdx.x * THREADS + threadIdx.x;
}

__global__ void aircraft_noise(float *energy, const float4 *sources) {
    int cell = own_cell();
    float east = cell % SIDE, north = cell / SIDE, total = 0;
    for (int index = 0; index < SOURCES; index++) {
        float4 source = sources[index];
        float dx = source.x - east, dy = source.y - north, squared = dx * dx + dy * dy + source.z * source.z;
        float inverse = rsqrtf(squared);
        total += source.w * inverse * inverse * __expf(-0.02f * squared * inverse);
    }
    energy[cell] = total;
}

__global__ void road_noise(float *energy, const float *traffic, float busyness) {
    int cell = own_cell(), x = cell % SIDE, y = cell / SIDE;
    float total = 0;
    for (int row = max(y - ROAD_REACH, 0); row <= min(y + ROAD_REACH, SIDE - 1); row++)
        for (int column = max(x - ROAD_REACH, 0); column <= min(x + ROAD_REACH, SIDE - 1); column++)
            total += __fdividef(traffic[row * SIDE + column], 1 + (row - y) * (row - y) + (column - x) * (column - x));
    energy[cell] = busyness * total;
}

__global__ void multiply(float *out, const float *left, const float *right) {
    out[own_cell()] = left[own_cell()] * right[own_cell()];
}

__global__ void add_scaled(float *values, float factor, const float *term) {
    values[own_cell()] += factor * term[own_cell()];
}

__global__ void affine(float *out, const float *in, float factor, float offset) {
    out[own_cell()] = factor * in[own_cell()] + offset;
}

__global__ void to_decibels(float *values) {
    values[own_cell()] = 10 * log10f(values[own_cell()]);
}

__global__ void logistic(float *values) {
    values[own_cell()] = 1 / (1 + expf(-values[own_cell()]));
}

__global__ void annoyance_in_one_pass(Map map, float penalty) {
    int cell = own_cell();
    float energy = (map.aircraft[cell] * map.shielding[cell] + map.roads[cell]) * penalty;
    float average = map.average[cell] = 0.98f * map.average[cell] + 0.02f * energy;
    map.annoyed[cell] = map.residents[cell] / (1 + expf(11.1f - 0.14f * 10 * log10f(average + 1000)));
}

// A warp for each row of the map.
__global__ void sum_rows(float *rows, const float *annoyed) {
    float total = 0;
    for (int column = threadIdx.x; column < SIDE; column += 32)
        total += annoyed[blockIdx.x * SIDE + column];
    for (int lanes = 16; lanes > 0; lanes /= 2)
        total += __shfl_down_sync(~0u, total, lanes);
    if (threadIdx.x == 0)
        rows[blockIdx.x] = total;
}

// From sound energy, through decibels and Schultz's curve, to the number of people annoyed.
static void annoyance(const Map &map, float penalty) {
    multiply<<<BLOCKS, THREADS, 0, map.stream>>>(map.annoyed, map.aircraft, map.shielding);
    add_scaled<<<BLOCKS, THREADS, 0, map.stream>>>(map.annoyed, 1, map.roads);
    affine<<<BLOCKS, THREADS, 0, map.stream>>>(map.annoyed, map.annoyed, penalty, 0);
    affine<<<BLOCKS, THREADS, 0, map.stream>>>(map.average, map.average, 0.98f, 0);
    add_scaled<<<BLOCKS, THREADS, 0, map.stream>>>(map.average, 0.02f, map.annoyed);
    affine<<<BLOCKS, THREADS, 0, map.stream>>>(map.annoyed, map.average, 1, 1000);
    to_decibels<<<BLOCKS, THREADS, 0, map.stream>>>(map.annoyed);
    affine<<<BLOCKS, THREADS, 0, map.stream>>>(map.annoyed, map.annoyed, 0.14f, -11.1f);
    logistic<<<BLOCKS, THREADS, 0, map.stream>>>(map.annoyed);
    multiply<<<BLOCKS, THREADS, 0, map.stream>>>(map.annoyed, map.annoyed, map.residents);
}

static void sweep(const Map &map, int hour, bool one_pass) {
    const float penalty = hour < 7 || hour >= 23 ? 10 : hour >= 19 ? 3.16f : 1;
    CHECK(cudaEventRecord(map.forked, map.stream));
    CHECK(cudaStreamWaitEvent(map.road_stream, map.forked));
    road_noise<<<BLOCKS, THREADS, 0, map.road_stream>>>(map.roads, map.traffic, 1 - 0.8f * std::cos(0.26f * hour));
    CHECK(cudaEventRecord(map.joined, map.road_stream));
    aircraft_noise<<<BLOCKS, THREADS, 0, map.stream>>>(map.aircraft, map.sources);
    CHECK(cudaStreamWaitEvent(map.stream, map.joined));
    if (one_pass)
        annoyance_in_one_pass<<<BLOCKS, THREADS, 0, map.stream>>>(map, penalty);
    else
        annoyance(map, penalty);
    sum_rows<<<SIDE, 32, 0, map.stream>>>(map.rows, map.annoyed);
}

static void record(cudaGraphExec_t &executable, const Map &map, int hour, bool one_pass) {
    cudaGraph_t graph;
    cudaGraphExecUpdateResultInfo outcome;
    CHECK(cudaStreamBeginCapture(map.stream, cudaStreamCaptureModeGlobal));
    sweep(map, hour, one_pass);
    CHECK(cudaStreamEndCapture(map.stream, &graph));
    CHECK(executable ? cudaGraphExecUpdate(executable, graph, &outcome) : cudaGraphInstantiate(&executable, graph, 0));
    CHECK(cudaGraphDestroy(graph));
}

static float *layer(float highest) {
    static std::mt19937 random(0);
    static float values[CELLS];
    for (float &value : values)
        value = highest * std::generate_canonical<float, 24>(random);
    float *cells;
    CHECK(cudaMalloc(&cells, sizeof values));
    CHECK(cudaMemcpy(cells, values, sizeof values, cudaMemcpyHostToDevice));
    return cells;
}

int main(int argc, char **argv) {
    const bool eager = argc > 1 && std::strcmp(argv[1], "eager") == 0;
    const bool one_pass = argc > 1 && std::strcmp(argv[1], "fused") == 0;
    const int steps = eager ? 12000 : 7200;
    Map map = {layer(2e4f), layer(1), layer(12), layer(0), layer(0), layer(0), layer(0)};
    float4 *radar;
    CHECK(cudaMalloc(&map.rows, SIDE * sizeof(float)));
    CHECK(cudaMalloc(&map.sources, SOURCES * sizeof(float4)));
    CHECK(cudaMallocHost(&map.host_rows, SIDE * sizeof(float)));
    CHECK(cudaMallocHost(&radar, SWEEPS_A_REPORT * SOURCES * sizeof(float4)));
    for (cudaStream_t *stream : {&map.stream, &map.road_stream})
        CHECK(cudaStreamCreateWithFlags(stream, cudaStreamNonBlocking));
    for (cudaEvent_t *event : {&map.forked, &map.joined})
        CHECK(cudaEventCreateWithFlags(event, cudaEventDisableTiming));
    CHECK(cudaDeviceSynchronize());
    cudaGraphExec_t executable = nullptr;

    auto mean_annoyed = [&](int sweeps, bool direct) {
        double total = 0;
        for (int index = 0; index < sweeps; index++) {
            const int hour = (14 + index / SWEEPS_AN_HOUR) % 24;
            float4 *plots = radar + index % SWEEPS_A_REPORT * SOURCES;
            for (int source = 0; source < SOURCES; source++) {
                float along = (source * 37 + index * 3) % SIDE - SIDE / 2, bearing = 0.1f * (source % 7 - 3);
                plots[source] = {SIDE / 2 + along, SIDE / 2 + bearing * along, 2 + 0.06f * std::fabs(along), 2e6f};
            }
            CHECK(cudaMemcpyAsync(map.sources, plots, SOURCES * sizeof(float4), cudaMemcpyHostToDevice, map.stream));
            if (!direct && index % SWEEPS_AN_HOUR == 0)
                record(executable, map, hour, one_pass);
            if (direct)
                sweep(map, hour, one_pass);
            else
                CHECK(cudaGraphLaunch(executable, map.stream));
            if ((index + 1) % SWEEPS_A_REPORT == 0) {
                CHECK(
                    cudaMemcpyAsync(map.host_rows, map.rows, SIDE * sizeof(float), cudaMemcpyDeviceToHost, map.stream));
                CHECK(cudaStreamSynchronize(map.stream));
                total += std::accumulate(map.host_rows, map.host_rows + SIDE, 0.0);
            }
        }
        CHECK(cudaGetLastError());
        return total * SWEEPS_A_REPORT / sweeps;
    };
    mean_annoyed(SWEEPS_A_REPORT, true);
    mean_annoyed(SWEEPS_A_REPORT, eager);
    auto start = std::chrono::steady_clock::now();
    const double annoyed = mean_annoyed(steps, eager);
    std::chrono::duration<double, std::nano> elapsed = std::chrono::steady_clock::now() - start;

    std::printf("result %.6f\n", annoyed / CELLS);
    std::printf("step_ns %.0f\n", elapsed.count() / steps);
    return 0;
}
