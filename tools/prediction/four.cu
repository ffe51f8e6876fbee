/* The plain CUDA programs of set four. timing.cuh says how to run them. */
#include "timing.cuh"

#include <algorithm>
#include <bitset>
#include <cmath>
#include <numeric>

constexpr int THREADS = 128;

__device__ int thread_number() {
    return blockIdx.x * THREADS + threadIdx.x;
}

/* A base station decodes the LDPC code words of one slot by layered min-sum. The words sent are all zero. */
namespace uplink {
constexpr int LIFT = 384, COLUMNS = 24, LAYERS = 8, DEGREE = 9, ROUNDS = 5, WORDS = 8, RECORDED_SLOTS = 16;
constexpr int BITS = WORDS * COLUMNS * LIFT, CHECKS = WORDS * LIFT, MESSAGES = LAYERS * DEGREE * CHECKS;

struct Layer {
    int columns[DEGREE], shifts[DEGREE];
};

__global__ void demap(float *beliefs, const signed char *samples) {
    int i = thread_number();
    beliefs[i] = samples[i] / 4.0f;
}

__global__ void check_layer(float *beliefs, float *messages, Layer layer) {
    int i = thread_number(), bits[DEGREE];
    float heard[DEGREE], least = INFINITY, second = INFINITY, sign = 1;
    for (int edge = 0; edge < DEGREE; edge++) {
        bits[edge] = (i / LIFT * COLUMNS + layer.columns[edge]) * LIFT + (i + layer.shifts[edge]) % LIFT;
        heard[edge] = beliefs[bits[edge]] - messages[edge * CHECKS + i];
        second = fminf(second, fmaxf(least, fabsf(heard[edge])));
        least = fminf(least, fabsf(heard[edge]));
        sign *= copysignf(1, heard[edge]);
    }
    for (int edge = 0; edge < DEGREE; edge++) {
        float message = 0.75f * sign * copysignf(fabsf(heard[edge]) == least ? second : least, heard[edge]);
        messages[edge * CHECKS + i] = message;
        beliefs[bits[edge]] = heard[edge] + message;
    }
}

__global__ void decide(unsigned *packed, const float *beliefs) {
    int i = thread_number();
    unsigned bits = 0;
    for (int bit = 0; bit < 32; bit++)
        bits |= unsigned(beliefs[32 * i + bit] < 0) << bit;
    packed[i] = bits;
}

struct Decoder : Program {
    Layer layers[LAYERS];
    std::vector<signed char> recording = std::vector<signed char>(RECORDED_SLOTS * BITS);
    signed char *received = pinned<signed char>(BITS), *samples = zeros<signed char>(BITS);
    float *beliefs = zeros<float>(BITS), *messages = zeros<float>(MESSAGES);
    unsigned *packed = zeros<unsigned>(BITS / 32), *decoded = pinned<unsigned>(BITS / 32);
    long wrong_bits = 0;

    Decoder() {
        waits = true;
        std::mt19937 random(4);
        std::vector<int> columns(COLUMNS);
        std::iota(columns.begin(), columns.end(), 0);
        for (Layer &layer : layers) {
            std::shuffle(columns.begin(), columns.end(), random);
            std::copy_n(columns.begin(), DEGREE, layer.columns);
            std::generate_n(layer.shifts, DEGREE, [&] { return int(random() % LIFT); });
        }
        std::normal_distribution<float> channel(16, 9);
        std::generate(recording.begin(), recording.end(), [&] { return lroundf(channel(random)); });
    }
    void launch() override {
        CHECK(cudaMemcpyAsync(samples, received, BITS, cudaMemcpyHostToDevice, stream));
        CHECK(cudaMemsetAsync(messages, 0, MESSAGES * sizeof *messages, stream));
        demap<<<BITS / THREADS, THREADS, 0, stream>>>(beliefs, samples);
        for (int round = 0; round < ROUNDS; round++)
            for (int layer = 0; layer < LAYERS; layer++) {
                float *own = messages + layer * DEGREE * CHECKS;
                check_layer<<<CHECKS / THREADS, THREADS, 0, stream>>>(beliefs, own, layers[layer]);
            }
        decide<<<BITS / 32 / THREADS, THREADS, 0, stream>>>(packed, beliefs);
        CHECK(cudaMemcpyAsync(decoded, packed, BITS / 8, cudaMemcpyDeviceToHost, stream));
    }
    void step(long number, const Issue &issue) override {
        memcpy(received, &recording[number % RECORDED_SLOTS * BITS], BITS);
        issue();
        CHECK(cudaStreamSynchronize(stream));
        for (int i = 0; i < BITS / 32; i++)
            wrong_bits += std::bitset<32>(decoded[i]).count();
    }
    std::vector<float> result() override {
        std::vector<float> values = download(beliefs, BITS);
        values.push_back(wrong_bits);
        return values;
    }
};
} // namespace uplink

/* Depth from a pair of cameras, by matching census codes. Each camera's picture is prepared on its own stream. */
namespace stereo {
constexpr int WIDTH = 512, HEIGHT = 288, PIXELS = WIDTH * HEIGHT, SHIFTS = 32, REACH = 2, BLOCKS = PIXELS / THREADS;
using Byte = unsigned char;

__device__ int neighbour(int pixel, int right, int down) {
    return min(max(pixel / WIDTH + down, 0), HEIGHT - 1) * WIDTH + min(max(pixel % WIDTH + right, 0), WIDTH - 1);
}

__global__ void census(unsigned *codes, const Byte *picture) {
    int i = thread_number();
    unsigned code = 0;
    for (int down = -REACH; down <= REACH; down++)
        for (int right = -REACH; right <= REACH; right++)
            code = 2 * code + (picture[neighbour(i, right, down)] < picture[i]);
    codes[i] = code;
}

__global__ void match_rows(Byte *costs, const unsigned *left, const unsigned *right) {
    int i = thread_number();
    for (int shift = 0; shift < SHIFTS; shift++) {
        int cost = 0;
        for (int along = -REACH; along <= REACH; along++)
            cost += __popc(left[neighbour(i, along, 0)] ^ right[neighbour(i, along - shift, 0)]);
        costs[shift * PIXELS + i] = cost;
    }
}

__global__ void choose_shift(Byte *shifts, const Byte *costs) {
    int i = thread_number(), best = 1 << 30;
    for (int shift = 0; shift < SHIFTS; shift++) {
        int cost = 0;
        for (int down = -REACH; down <= REACH; down++)
            cost += costs[shift * PIXELS + neighbour(i, 0, down)];
        best = min(best, cost * SHIFTS + shift);
    }
    shifts[i] = best % SHIFTS;
}

__global__ void triangulate(float *metres, const Byte *shifts) {
    int i = thread_number(), a = shifts[neighbour(i, -1, 0)], b = shifts[i], c = shifts[neighbour(i, 1, 0)];
    int median = max(min(a, b), min(max(a, b), c));
    metres[i] = median ? 48.0f / median : 0;
}

struct Camera {
    Byte *frame = pinned<Byte>(PIXELS), *picture = zeros<Byte>(PIXELS);
    unsigned *codes = zeros<unsigned>(PIXELS);

    void prepare(cudaStream_t stream) {
        CHECK(cudaMemcpyAsync(picture, frame, PIXELS, cudaMemcpyHostToDevice, stream));
        census<<<BLOCKS, THREADS, 0, stream>>>(codes, picture);
    }
};

struct Rig : Program {
    Camera left, right;
    cudaStream_t second;
    cudaEvent_t started, prepared;
    Byte *costs = zeros<Byte>(SHIFTS * PIXELS), *shifts = zeros<Byte>(PIXELS);
    float *metres = zeros<float>(PIXELS), *depths = pinned<float>(PIXELS);
    std::vector<Byte> scene = std::vector<Byte>(PIXELS + WIDTH + SHIFTS);
    std::vector<float> ahead;

    Rig() {
        waits = true;
        CHECK(cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking));
        CHECK(cudaEventCreateWithFlags(&started, cudaEventDisableTiming));
        CHECK(cudaEventCreateWithFlags(&prepared, cudaEventDisableTiming));
        std::generate(scene.begin(), scene.end(), std::mt19937(4));
    }
    void launch() override {
        CHECK(cudaEventRecord(started, stream));
        CHECK(cudaStreamWaitEvent(second, started, 0));
        left.prepare(stream);
        right.prepare(second);
        CHECK(cudaEventRecord(prepared, second));
        CHECK(cudaStreamWaitEvent(stream, prepared, 0));
        match_rows<<<BLOCKS, THREADS, 0, stream>>>(costs, left.codes, right.codes);
        choose_shift<<<BLOCKS, THREADS, 0, stream>>>(shifts, costs);
        triangulate<<<BLOCKS, THREADS, 0, stream>>>(metres, shifts);
        CHECK(cudaMemcpyAsync(depths, metres, PIXELS * sizeof *depths, cudaMemcpyDeviceToHost, stream));
    }
    void step(long number, const Issue &issue) override {
        memcpy(left.frame, &scene[number % WIDTH], PIXELS);
        memcpy(right.frame, &scene[number % WIDTH + 4 + number % 24], PIXELS);
        issue();
        CHECK(cudaStreamSynchronize(stream));
        ahead.push_back(depths[PIXELS / 2 + WIDTH / 2]);
    }
    std::vector<float> result() override {
        return ahead;
    }
};
} // namespace stereo

/* Rain floods a valley, in time steps that the deepest water limits. A gauge is logged, and checkpoints are kept. */
namespace flood {
constexpr int SIDE = 384, CELLS = SIDE * SIDE, BLOCKS = CELLS / THREADS, SEARCHERS = 4096;
constexpr float SPACING = 10, GRAVITY = 9.81f, ROUGHNESS = 0.035f, RAIN = 2e-5f;

__global__ void find_deepest(int *millimetres, const float *depths) {
    float deepest = 0;
    for (int i = thread_number(); i < CELLS; i += SEARCHERS)
        deepest = fmaxf(deepest, depths[i]);
    atomicMax(millimetres, int(1000 * deepest));
}

__global__ void choose_time_step(float *dt, const int *millimetres) {
    *dt = 0.5f * SPACING / sqrtf(GRAVITY * fmaxf(0.001f * *millimetres, 0.1f));
}

/* The flow from each cell to the one that lies `stride` further on. */
__global__ void accelerate(float *flows, const float *depths, const float *ground, const float *dt, int stride) {
    int i = thread_number(), next = i + stride;
    if (i / stride % SIDE == SIDE - 1)
        return;
    float here = ground[i] + depths[i], there = ground[next] + depths[next], flow = 0;
    float wet = fmaxf(here, there) - fmaxf(ground[i], ground[next]), share = SPACING / (4 * *dt);
    if (wet > 0.001f)
        flow = (flows[i] - GRAVITY * wet * *dt * (there - here) / SPACING) /
               (1 + GRAVITY * *dt * ROUGHNESS * ROUGHNESS * fabsf(flows[i]) / powf(wet, 7 / 3.0f));
    flows[i] = fminf(fmaxf(flow, -share * depths[next]), share * depths[i]);
}

__global__ void fill(float *depths, const float *east, const float *north, const float *dt) {
    int i = thread_number();
    float net = (i % SIDE ? east[i - 1] : 0) - east[i] + (i >= SIDE ? north[i - SIDE] : 0) - north[i];
    depths[i] = fmaxf(depths[i] + *dt * (RAIN + net / SPACING), 0);
}

__global__ void drain_to_sea(float *depths) {
    depths[thread_number()] = 0;
}

__global__ void mark_peaks(float *peaks, const float *depths) {
    int i = thread_number();
    peaks[i] = fmaxf(peaks[i], depths[i]);
}

struct Valley : Program {
    float *depths = upload(std::vector<float>(CELLS, 0.02f)), *peaks = zeros<float>(CELLS), *ground;
    float *east = zeros<float>(CELLS), *north = zeros<float>(CELLS), *dt = zeros<float>(1);
    int *millimetres = zeros<int>(1);
    std::vector<float> gauge;
    std::vector<std::vector<float>> checkpoint;

    Valley() {
        std::vector<float> heights(CELLS);
        for (int row = 0; row < SIDE; row++)
            for (int column = 0; column < SIDE; column++)
                heights[row * SIDE + column] = 0.02f * row + 0.05f * fabsf(column - SIDE / 2 - 30 * sinf(row / 40.0f));
        ground = upload(heights);
    }
    void launch() override {
        CHECK(cudaMemsetAsync(millimetres, 0, sizeof *millimetres, stream));
        find_deepest<<<SEARCHERS / THREADS, THREADS, 0, stream>>>(millimetres, depths);
        choose_time_step<<<1, 1, 0, stream>>>(dt, millimetres);
        accelerate<<<BLOCKS, THREADS, 0, stream>>>(east, depths, ground, dt, 1);
        accelerate<<<BLOCKS, THREADS, 0, stream>>>(north, depths, ground, dt, SIDE);
        fill<<<BLOCKS, THREADS, 0, stream>>>(depths, east, north, dt);
        drain_to_sea<<<SIDE / THREADS, THREADS, 0, stream>>>(depths);
        mark_peaks<<<BLOCKS, THREADS, 0, stream>>>(peaks, depths);
    }
    void step(long number, const Issue &issue) override {
        issue();
        if (number % 200 == 199)
            gauge.push_back(download(depths + 10 * SIDE + SIDE / 2, 1)[0]);
        if (number % 2000 == 1999)
            checkpoint = {download(depths, CELLS), download(east, CELLS), download(north, CELLS)};
    }
    std::vector<float> result() override {
        return download(peaks, CELLS);
    }
};
} // namespace flood

/* Reconstructs a slice of a PET scan by ordered subsets. An iteration visits every subset, and then smooths. */
namespace scan {
constexpr int SIDE = 128, PIXELS = SIDE * SIDE, SUBSETS = 6, VIEWS = 24, RAYS = VIEWS * SIDE;
constexpr float CENTRE = (SIDE - 1) / 2.0f, SCATTER = 1;

__device__ float2 direction(int subset, int view) {
    float angle = 3.14159265f * (view * SUBSETS + subset) / (VIEWS * SUBSETS);
    return {cosf(angle), sinf(angle)};
}

__global__ void project(float *counts, const float *image, int subset) {
    int i = thread_number();
    float2 d = direction(subset, i / SIDE);
    float across = i % SIDE - CENTRE, sum = SCATTER;
    for (int sample = 0; sample < SIDE; sample++) {
        float along = sample - CENTRE;
        int x = rintf(CENTRE + across * d.x - along * d.y), y = rintf(CENTRE + across * d.y + along * d.x);
        sum += x >= 0 && x < SIDE && y >= 0 && y < SIDE ? image[y * SIDE + x] : 0;
    }
    counts[i] = sum;
}

__global__ void divide(float *ratios, const float *measured, const float *expected) {
    int i = thread_number();
    ratios[i] = measured[i] / expected[i];
}

__global__ void project_back(float *image, const float *ratios, int subset) {
    int i = thread_number();
    float sum = 0;
    for (int view = 0; view < VIEWS; view++) {
        float2 d = direction(subset, view);
        int bin = rintf(CENTRE + (i % SIDE - CENTRE) * d.x + (i / SIDE - CENTRE) * d.y);
        sum += bin >= 0 && bin < SIDE ? ratios[view * SIDE + bin] : 0;
    }
    image[i] *= sum / VIEWS;
}

__global__ void smooth(float *smoothed, const float *image, int stride) {
    int i = thread_number();
    smoothed[i] = 0.9f * image[i] + 0.05f * (image[max(i - stride, 0)] + image[min(i + stride, PIXELS - 1)]);
}

struct Slice : Program {
    float *image = upload(std::vector<float>(PIXELS, 1)), *halfway = zeros<float>(PIXELS);
    float *measured = zeros<float>(SUBSETS * RAYS), *expected = zeros<float>(RAYS), *ratios = zeros<float>(RAYS);

    Slice() {
        std::vector<float> body(PIXELS);
        for (int y = 0; y < SIDE; y++)
            for (int x = 0; x < SIDE; x++)
                body[y * SIDE + x] =
                    2 * (hypotf(x - CENTRE, 1.3f * (y - CENTRE)) < 55) + 6 * (hypotf(x - 80, y - 50) < 6);
        float *phantom = upload(body);
        for (int subset = 0; subset < SUBSETS; subset++)
            project<<<RAYS / THREADS, THREADS, 0, stream>>>(measured + subset * RAYS, phantom, subset);
    }
    void launch() override {
        for (int subset = 0; subset < SUBSETS; subset++) {
            project<<<RAYS / THREADS, THREADS, 0, stream>>>(expected, image, subset);
            divide<<<RAYS / THREADS, THREADS, 0, stream>>>(ratios, measured + subset * RAYS, expected);
            project_back<<<PIXELS / THREADS, THREADS, 0, stream>>>(image, ratios, subset);
        }
        smooth<<<PIXELS / THREADS, THREADS, 0, stream>>>(halfway, image, 1);
        smooth<<<PIXELS / THREADS, THREADS, 0, stream>>>(image, halfway, SIDE);
    }
    void step(long, const Issue &issue) override {
        issue();
    }
    std::vector<float> result() override {
        return download(image, PIXELS);
    }
};
} // namespace scan

int main(int argc, char **argv) {
    return run_command(argc, argv,
                       {{"uplink-decoder", create<uplink::Decoder>},
                        {"stereo-depth", create<stereo::Rig>},
                        {"valley-flood", create<flood::Valley>},
                        {"pet-scan", create<scan::Slice>}});
}
