// Finds a ship's bearing from a line of hydrophones. The host decodes one block of samples while the GPU works on the
// last, so there are two graphs: one captured, and its clone with the other pair of host buffers.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdint>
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

constexpr int PHONES = 32, SAMPLES = 1024, VALUES = PHONES * SAMPLES, BEAMS = 128, TAPS = 31;
constexpr int THREADS = 256, VALUE_BLOCKS = VALUES / THREADS, RECORDED_BLOCKS = 16;
constexpr float PI = 3.14159265f;
constexpr float TONE = 0.0625f;    // cycles a sample
constexpr float MOST_DELAY = 7.0f; // samples from one hydrophone to the next, for sound along the line
constexpr size_t SAMPLE_BYTES = VALUES * sizeof(int16_t), SCAN_BYTES = BEAMS * sizeof(float);

struct Sonar {
    int16_t *raw;
    float *signal, *filtered, *taps, *level, *beams, *power, *average, *contrast;
};

struct Slot {
    int16_t *samples;
    float *scan;
    cudaEvent_t done;
    cudaGraphExec_t executable;
    bool in_flight;
};

__device__ float block_sum(float value) {
    __shared__ float partial[THREADS];
    partial[threadIdx.x] = value;
    __syncthreads();
    for (int half = THREADS / 2; half > 0; half /= 2) {
        if (threadIdx.x < half)
            partial[threadIdx.x] += partial[threadIdx.x + half];
        __syncthreads();
    }
    return partial[0];
}

__global__ void deinterleave(float *signal, const int16_t *raw) {
    int index = blockIdx.x * THREADS + threadIdx.x;
    signal[index] = raw[index % SAMPLES * PHONES + index / SAMPLES] / 32768.0f;
}

__global__ void band_pass(float *filtered, const float *signal, const float *taps) {
    int index = blockIdx.x * THREADS + threadIdx.x;
    float total = 0;
    for (int tap = 0; tap < TAPS && tap <= index % SAMPLES; tap++)
        total += taps[tap] * signal[index - tap];
    filtered[index] = total;
}

// A block for each row.
__global__ void mean_square(float *out, const float *rows) {
    float total = 0;
    for (int sample = threadIdx.x; sample < SAMPLES; sample += THREADS) {
        float value = rows[blockIdx.x * SAMPLES + sample];
        total += value * value;
    }
    total = block_sum(total);
    if (threadIdx.x == 0)
        out[blockIdx.x] = total / SAMPLES;
}

__global__ void equalise_and_shade(float *filtered, const float *level) {
    int index = blockIdx.x * THREADS + threadIdx.x, phone = index / SAMPLES;
    filtered[index] *= rsqrtf(level[phone] + 1e-12f) * (0.54f - 0.46f * cospif(2.0f * phone / (PHONES - 1)));
}

__global__ void delay_and_sum(float *beams, const float *filtered) {
    int sample = blockIdx.x * THREADS + threadIdx.x, beam = blockIdx.y;
    float delay = MOST_DELAY * (2.0f * beam / (BEAMS - 1) - 1), total = 0;
    for (int phone = 0; phone < PHONES; phone++) {
        float moment = sample + delay * (phone - PHONES / 2);
        int before = int(floorf(moment));
        if (before < 0 || before + 1 >= SAMPLES)
            continue;
        const float *trace = filtered + phone * SAMPLES + before;
        total += trace[0] + (moment - before) * (trace[1] - trace[0]);
    }
    beams[beam * SAMPLES + sample] = total / PHONES;
}

__global__ void integrate_power(float *average, const float *power) {
    average[threadIdx.x] += 0.2f * (power[threadIdx.x] - average[threadIdx.x]);
}

// Each beam in decibels above its surroundings, leaving out those next to it.
__global__ void compare_with_background(float *contrast, const float *average) {
    int beam = threadIdx.x;
    float background = 1e-12f;
    for (int distance = 12; distance < 20; distance++)
        background += (average[(beam + distance) % BEAMS] + average[(beam + BEAMS - distance) % BEAMS]) / 16;
    contrast[beam] = 10 * log10f(average[beam] / background + 1e-12f);
}

static void condition(const Sonar &sonar, cudaStream_t stream) {
    deinterleave<<<VALUE_BLOCKS, THREADS, 0, stream>>>(sonar.signal, sonar.raw);
    band_pass<<<VALUE_BLOCKS, THREADS, 0, stream>>>(sonar.filtered, sonar.signal, sonar.taps);
    mean_square<<<PHONES, THREADS, 0, stream>>>(sonar.level, sonar.filtered);
    equalise_and_shade<<<VALUE_BLOCKS, THREADS, 0, stream>>>(sonar.filtered, sonar.level);
}

static void form_beams(const Sonar &sonar, cudaStream_t stream) {
    delay_and_sum<<<dim3(SAMPLES / THREADS, BEAMS), THREADS, 0, stream>>>(sonar.beams, sonar.filtered);
    mean_square<<<BEAMS, THREADS, 0, stream>>>(sonar.power, sonar.beams);
}

static void detect(const Sonar &sonar, cudaStream_t stream) {
    integrate_power<<<1, BEAMS, 0, stream>>>(sonar.average, sonar.power);
    compare_with_background<<<1, BEAMS, 0, stream>>>(sonar.contrast, sonar.average);
}

static void process_block(const Sonar &sonar, const Slot &slot, cudaStream_t stream) {
    CHECK(cudaMemcpyAsync(sonar.raw, slot.samples, SAMPLE_BYTES, cudaMemcpyHostToDevice, stream));
    condition(sonar, stream);
    form_beams(sonar, stream);
    detect(sonar, stream);
    CHECK(cudaMemcpyAsync(slot.scan, sonar.contrast, SCAN_BYTES, cudaMemcpyDeviceToHost, stream));
}

// The graph has two copies: the upload is its root, and the other is the download.
static void point_copies_at(cudaGraph_t graph, const Sonar &sonar, const Slot &slot) {
    cudaGraphNode_t root;
    size_t count = 1;
    CHECK(cudaGraphGetRootNodes(graph, &root, &count));
    CHECK(cudaGraphGetNodes(graph, nullptr, &count));
    std::vector<cudaGraphNode_t> nodes(count);
    CHECK(cudaGraphGetNodes(graph, nodes.data(), &count));
    for (cudaGraphNode_t node : nodes) {
        cudaGraphNodeType type;
        CHECK(cudaGraphNodeGetType(node, &type));
        if (node == root)
            CHECK(cudaGraphMemcpyNodeSetParams1D(node, sonar.raw, slot.samples, SAMPLE_BYTES, cudaMemcpyHostToDevice));
        else if (type == cudaGraphNodeTypeMemcpy)
            CHECK(cudaGraphMemcpyNodeSetParams1D(node, slot.scan, sonar.contrast, SCAN_BYTES, cudaMemcpyDeviceToHost));
    }
}

static void build_graphs(const Sonar &sonar, Slot &first, Slot &second, cudaStream_t stream) {
    cudaGraph_t original, clone;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    process_block(sonar, first, stream);
    CHECK(cudaStreamEndCapture(stream, &original));
    CHECK(cudaGraphClone(&clone, original));
    point_copies_at(clone, sonar, second);
    CHECK(cudaGraphInstantiate(&first.executable, original, 0));
    CHECK(cudaGraphInstantiate(&second.executable, clone, 0));
    CHECK(cudaGraphDestroy(original));
    CHECK(cudaGraphDestroy(clone));
}

template <typename T> static T *device_zeros(size_t count) {
    T *values;
    CHECK(cudaMalloc(&values, count * sizeof(T)));
    CHECK(cudaMemset(values, 0, count * sizeof(T)));
    return values;
}

static Sonar make_sonar() {
    Sonar sonar;
    sonar.raw = device_zeros<int16_t>(VALUES);
    sonar.signal = device_zeros<float>(VALUES);
    sonar.filtered = device_zeros<float>(VALUES);
    sonar.taps = device_zeros<float>(TAPS);
    sonar.level = device_zeros<float>(PHONES);
    sonar.beams = device_zeros<float>(BEAMS * SAMPLES);
    for (float **scan : {&sonar.power, &sonar.average, &sonar.contrast})
        *scan = device_zeros<float>(BEAMS);
    float taps[TAPS];
    for (int tap = 0; tap < TAPS; tap++)
        taps[tap] = std::cos(2 * PI * TONE * (tap - TAPS / 2)) * std::sin(PI * (tap + 0.5f) / TAPS);
    CHECK(cudaMemcpy(sonar.taps, taps, sizeof taps, cudaMemcpyHostToDevice));
    return sonar;
}

static Slot make_slot() {
    Slot slot = {};
    CHECK(cudaMallocHost(&slot.samples, SAMPLE_BYTES));
    CHECK(cudaMallocHost(&slot.scan, SCAN_BYTES));
    CHECK(cudaEventCreateWithFlags(&slot.done, cudaEventDisableTiming));
    return slot;
}

// The recorder compands each sample to a byte, by the mu-law.
static std::vector<uint8_t> record_ship() {
    std::mt19937 random(0);
    std::normal_distribution<float> sea(0, 0.1f);
    std::vector<uint8_t> tape(size_t(RECORDED_BLOCKS) * VALUES);
    for (size_t index = 0; index < tape.size(); index++) {
        float moment = float(index / PHONES) - 0.4f * MOST_DELAY * float(index % PHONES);
        float pressure = std::clamp(0.03f * std::sin(2 * PI * TONE * moment) + sea(random), -0.98f, 0.98f);
        long code = std::lround(16 * std::log2(1 + 240 * std::fabs(pressure)));
        tape[index] = uint8_t(code | (pressure < 0 ? 0x80 : 0));
    }
    return tape;
}

static void decode(int16_t *samples, const uint8_t *codes) {
    for (int index = 0; index < VALUES; index++) {
        int code = codes[index], size = ((((code & 15) << 3) + 132) << (code >> 4 & 7)) - 132;
        int sign = 1 - 2 * (code >> 7);
        samples[index] = int16_t(sign * size);
    }
}

static double bearing_in(const float *scan) {
    long loudest = std::max_element(scan, scan + BEAMS) - scan;
    return std::asin(2.0 * loudest / (BEAMS - 1) - 1) * 180 / PI;
}

int main(int argc, char **argv) {
    const bool eager = argc > 1 && std::strcmp(argv[1], "eager") == 0;
    const int steps = eager ? 200 : 18000;
    const std::vector<uint8_t> tape = record_ship();
    const Sonar sonar = make_sonar();
    Slot slots[] = {make_slot(), make_slot()};
    CHECK(cudaDeviceSynchronize());
    cudaStream_t stream;
    CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    if (!eager)
        build_graphs(sonar, slots[0], slots[1], stream);

    auto collect = [](Slot &slot) {
        if (!slot.in_flight)
            return 0.0;
        CHECK(cudaEventSynchronize(slot.done));
        slot.in_flight = false;
        return bearing_in(slot.scan);
    };
    auto mean_bearing = [&](int blocks) {
        double total = 0;
        for (int block = 0; block < blocks; block++) {
            Slot &slot = slots[block % 2];
            total += collect(slot);
            decode(slot.samples, &tape[size_t(block % RECORDED_BLOCKS) * VALUES]);
            if (eager)
                process_block(sonar, slot, stream);
            else
                CHECK(cudaGraphLaunch(slot.executable, stream));
            CHECK(cudaEventRecord(slot.done, stream));
            slot.in_flight = true;
        }
        for (Slot &slot : slots)
            total += collect(slot);
        CHECK(cudaGetLastError());
        return total / blocks;
    };
    mean_bearing(10);
    auto start = std::chrono::steady_clock::now();
    const double bearing = mean_bearing(steps);
    std::chrono::duration<double, std::nano> elapsed = std::chrono::steady_clock::now() - start;

    for (Slot &slot : slots) {
        if (slot.executable)
            CHECK(cudaGraphExecDestroy(slot.executable));
    }
    std::printf("result %.6f\n", bearing);
    std::printf("step_ns %.0f\n", elapsed.count() / steps);
    return 0;
}
