// Corrects a chip's photomask for the blur of the lens, tile by tile. Crowded tiles get more iterations.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <cuda_runtime.h>
#include <random>
#include <vector>

#define CHECK(call)                                                                              \
    do {                                                                                         \
        cudaError_t status = (call);                                                             \
        if (status != cudaSuccess) {                                                             \
            std::fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, cudaGetErrorString(status)); \
            std::exit(1);                                                                        \
        }                                                                                        \
    } while (0)

constexpr int SIDE = 512, PIXELS = SIDE * SIDE, THREADS = 256, BLOCKS = PIXELS / THREADS, RADIUS = 12, PITCH = 16;
constexpr int TILES = 320, WARM_UP = 2;
constexpr size_t BYTES = PIXELS * sizeof(float);
constexpr float THRESHOLD = 0.45f, CONTRAST = 25, RATE = 0.15f, LIMIT = 4, EPSILON = 1e-3f;

struct Lens {
    float taps[2 * RADIUS + 1];
};

struct Tile {
    float *target, *logits, *mask, *scratch, *image, *gradient, *momentum, *variance;
};

struct Wire {
    int track, left, right;
};

struct Stroke {
    int first, length;
};

__device__ int pixel() {
    return blockIdx.x * THREADS + threadIdx.x;
}

__device__ float sigmoid(float value) {
    return 1 / (1 + expf(-value));
}

template <int STRIDE> __global__ void blur(float *out, const float *in, Lens lens) {
    int position = pixel() / STRIDE % SIDE;
    float total = 0;
#pragma unroll
    for (int tap = -RADIUS; tap <= RADIUS; tap++)
        if (position + tap >= 0 && position + tap < SIDE)
            total += lens.taps[tap + RADIUS] * in[pixel() + tap * STRIDE];
    out[pixel()] = total;
}

// Replaces the light on the wafer by the slope of the printing error.
__global__ void develop_resist(float *image, const float *target) {
    float printed = sigmoid(CONTRAST * (image[pixel()] - THRESHOLD));
    image[pixel()] = CONTRAST * (printed - target[pixel()]) * printed * (1 - printed);
}

__global__ void start_from_target(Tile tile) {
    int i = pixel();
    tile.logits[i] = 4 * tile.target[i] - 2;
    tile.mask[i] = sigmoid(tile.logits[i]);
    tile.momentum[i] = tile.variance[i] = 0;
}

__global__ void penalise_grey(float *gradient, const float *mask, float weight) {
    gradient[pixel()] += weight * (1 - 2 * mask[pixel()]);
}

__global__ void sigmoid_backward(float *gradient, const float *output) {
    gradient[pixel()] *= output[pixel()] * (1 - output[pixel()]);
}

__global__ void square(float *out, const float *in) {
    out[pixel()] = in[pixel()] * in[pixel()];
}

__global__ void blend(float *average, const float *latest, float share) {
    average[pixel()] += share * (latest[pixel()] - average[pixel()]);
}

__global__ void padded_root(float *out, const float *in) {
    out[pixel()] = sqrtf(in[pixel()]) + EPSILON;
}

__global__ void descend(float *values, const float *direction, const float *scale) {
    values[pixel()] -= RATE * direction[pixel()] / scale[pixel()];
}

__global__ void clip(float *values) {
    values[pixel()] = fminf(fmaxf(values[pixel()], -LIMIT), LIMIT);
}

__global__ void sigmoid_forward(float *out, const float *in) {
    out[pixel()] = sigmoid(in[pixel()]);
}

__global__ void update_mask_at_once(Tile tile) {
    int i = pixel();
    float mask = tile.mask[i], momentum = tile.momentum[i], variance = tile.variance[i];
    float gradient = (tile.gradient[i] + 0.01f * (1 - 2 * mask)) * (mask * (1 - mask));
    momentum += 0.2f * (gradient - momentum);
    variance += 0.05f * (gradient * gradient - variance);
    float logit = fminf(fmaxf(tile.logits[i] - RATE * momentum / (sqrtf(variance) + EPSILON), -LIMIT), LIMIT);
    tile.momentum[i] = momentum;
    tile.variance[i] = variance;
    tile.logits[i] = logit;
    tile.mask[i] = sigmoid(logit);
}

static void update_mask(const Tile &tile, cudaStream_t stream) {
    penalise_grey<<<BLOCKS, THREADS, 0, stream>>>(tile.gradient, tile.mask, 0.01f);
    sigmoid_backward<<<BLOCKS, THREADS, 0, stream>>>(tile.gradient, tile.mask);
    blend<<<BLOCKS, THREADS, 0, stream>>>(tile.momentum, tile.gradient, 0.2f);
    square<<<BLOCKS, THREADS, 0, stream>>>(tile.scratch, tile.gradient);
    blend<<<BLOCKS, THREADS, 0, stream>>>(tile.variance, tile.scratch, 0.05f);
    padded_root<<<BLOCKS, THREADS, 0, stream>>>(tile.scratch, tile.variance);
    descend<<<BLOCKS, THREADS, 0, stream>>>(tile.logits, tile.momentum, tile.scratch);
    clip<<<BLOCKS, THREADS, 0, stream>>>(tile.logits);
    sigmoid_forward<<<BLOCKS, THREADS, 0, stream>>>(tile.mask, tile.logits);
}

// The lens is symmetric, so this is its own adjoint.
static void project(float *out, const float *in, float *scratch, const Lens &lens, cudaStream_t stream) {
    blur<1><<<BLOCKS, THREADS, 0, stream>>>(scratch, in, lens);
    blur<SIDE><<<BLOCKS, THREADS, 0, stream>>>(out, scratch, lens);
}

static void iterate(const Tile &tile, const Lens &lens, bool at_once, cudaStream_t stream) {
    project(tile.image, tile.mask, tile.scratch, lens, stream);
    develop_resist<<<BLOCKS, THREADS, 0, stream>>>(tile.image, tile.target);
    project(tile.gradient, tile.image, tile.scratch, lens, stream);
    if (at_once)
        update_mask_at_once<<<BLOCKS, THREADS, 0, stream>>>(tile);
    else
        update_mask(tile, stream);
}

static Lens gaussian_lens(float width) {
    Lens lens;
    float total = 0;
    for (int tap = -RADIUS; tap <= RADIUS; tap++)
        total += lens.taps[tap + RADIUS] = std::exp(-0.5f * tap * tap / (width * width));
    for (float &tap : lens.taps)
        tap /= total;
    return lens;
}

static std::vector<Wire> route_wires(std::mt19937 &random) {
    std::vector<Wire> wires(10 + random() % 120);
    for (Wire &wire : wires) {
        wire.track = 1 + random() % (SIDE / PITCH - 2);
        wire.left = PITCH + random() % (SIDE - 4 * PITCH);
        wire.right = std::min<int>(wire.left + PITCH + random() % 100, SIDE - PITCH);
    }
    return wires;
}

static void rasterise(float *picture, const std::vector<Wire> &wires) {
    std::fill_n(picture, PIXELS, 0.0f);
    for (const Wire &wire : wires)
        for (int row = wire.track * PITCH; row < wire.track * PITCH + PITCH / 2; row++)
            std::fill(picture + row * SIDE + wire.left, picture + row * SIDE + wire.right, 1.0f);
}

// The mask writer takes runs of open pixels.
static std::vector<Stroke> fracture(const float *mask) {
    std::vector<Stroke> strokes;
    for (int i = 0; i < PIXELS; i++) {
        if (mask[i] < 0.5f)
            continue;
        if (i % SIDE == 0 || mask[i - 1] < 0.5f)
            strokes.push_back({i, 0});
        strokes.back().length++;
    }
    return strokes;
}

int main(int argc, char **argv) {
    const bool eager = argc > 1 && std::strcmp(argv[1], "eager") == 0;
    const bool at_once = argc > 1 && std::strcmp(argv[1], "fused") == 0;
    const Lens lens = gaussian_lens(4);
    Tile tile;
    for (float **plane : {&tile.target, &tile.logits, &tile.mask, &tile.scratch, &tile.image, &tile.gradient,
                          &tile.momentum, &tile.variance})
        CHECK(cudaMalloc(plane, BYTES));
    float *picture;
    CHECK(cudaMallocHost(&picture, BYTES));
    cudaStream_t stream;
    CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));

    cudaGraphExec_t executable = nullptr;
    if (!eager) {
        cudaGraph_t graph;
        CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
        iterate(tile, lens, at_once, stream);
        CHECK(cudaStreamEndCapture(stream, &graph));
        CHECK(cudaGraphInstantiate(&executable, graph, 0));
        CHECK(cudaGraphDestroy(graph));
    }

    std::mt19937 random(0);
    long steps = 0, open_pixels = 0;
    auto correct = [&](int tiles) {
        steps = open_pixels = 0;
        for (int index = 0; index < tiles; index++) {
            const std::vector<Wire> wires = route_wires(random);
            rasterise(picture, wires);
            CHECK(cudaMemcpyAsync(tile.target, picture, BYTES, cudaMemcpyHostToDevice, stream));
            start_from_target<<<BLOCKS, THREADS, 0, stream>>>(tile);
            const int iterations = 20 + wires.size() / 2;
            for (int iteration = 0; iteration < iterations; iteration++) {
                if (eager)
                    iterate(tile, lens, at_once, stream);
                else
                    CHECK(cudaGraphLaunch(executable, stream));
            }
            CHECK(cudaMemcpyAsync(picture, tile.mask, BYTES, cudaMemcpyDeviceToHost, stream));
            CHECK(cudaStreamSynchronize(stream));
            for (const Stroke &stroke : fracture(picture))
                open_pixels += stroke.length;
            steps += iterations;
        }
        CHECK(cudaGetLastError());
    };
    correct(WARM_UP);
    auto start = std::chrono::steady_clock::now();
    correct(TILES);
    std::chrono::duration<double, std::nano> elapsed = std::chrono::steady_clock::now() - start;

    std::printf("result %.6f\n", 100.0 * open_pixels / TILES / PIXELS);
    std::printf("step_ns %.0f\n", elapsed.count() / steps);
    return 0;
}
