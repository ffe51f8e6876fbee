// Measures the bit error rate of an LDPC decoder on a channel that the host simulates. The graph is built node by node,
// with one round of decoding as a child that it repeats; its upload is pointed at each new frame.
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <cuda_runtime.h>
#include <random>
#include <utility>

#define CHECK(call)                                                                              \
    do {                                                                                         \
        cudaError_t status = (call);                                                             \
        if (status != cudaSuccess) {                                                             \
            std::fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, cudaGetErrorString(status)); \
            std::exit(1);                                                                        \
        }                                                                                        \
    } while (0)

// A quasi-cyclic code: a grid of shifted identity matrices, each LIFT on a side.
constexpr int ROWS = 3, COLUMNS = 6, LIFT = 256, WORDS = 8, ROUNDS = 8;
constexpr int BITS = WORDS * COLUMNS * LIFT, EDGES = ROWS * BITS;
constexpr size_t FRAME_BYTES = BITS * sizeof(float);
constexpr float NOISE = 0.78f, ATTENUATION = 0.8f;

struct Decoder {
    float *samples, *prior, *belief, *messages;
    int *errors;
    int *host_errors; // pinned
};

__device__ int shift_of(int row, int column) {
    return row * (7 * column * column + 12 * column) % LIFT;
}

__device__ int edge_at(int word, int row, int column, int check) {
    return ((word * ROWS + row) * COLUMNS + column) * LIFT + check;
}

__global__ void demodulate(Decoder decoder) {
    int bit = blockIdx.x * LIFT + threadIdx.x;
    decoder.belief[bit] = decoder.prior[bit] = 2 * decoder.samples[bit] / (NOISE * NOISE);
}

// The normalised min-sum rule.
__global__ void update_checks(Decoder decoder) {
    int word = blockIdx.x / ROWS, row = blockIdx.x % ROWS, check = threadIdx.x;
    float heard[COLUMNS], least = 1e30f, second = 1e30f, sign = 1;
    for (int column = 0; column < COLUMNS; column++) {
        int bit = (word * COLUMNS + column) * LIFT + (check + shift_of(row, column)) % LIFT;
        heard[column] = decoder.belief[bit] - decoder.messages[edge_at(word, row, column, check)];
        second = fminf(second, fmaxf(least, fabsf(heard[column])));
        least = fminf(least, fabsf(heard[column]));
        sign *= copysignf(1.0f, heard[column]);
    }
    for (int column = 0; column < COLUMNS; column++) {
        float size = ATTENUATION * (fabsf(heard[column]) == least ? second : least);
        decoder.messages[edge_at(word, row, column, check)] = sign * copysignf(size, heard[column]);
    }
}

__global__ void update_bits(Decoder decoder) {
    int word = blockIdx.x / COLUMNS, column = blockIdx.x % COLUMNS, place = threadIdx.x;
    int bit = blockIdx.x * LIFT + place;
    float belief = decoder.prior[bit];
    for (int row = 0; row < ROWS; row++)
        belief += decoder.messages[edge_at(word, row, column, (place + LIFT - shift_of(row, column)) % LIFT)];
    decoder.belief[bit] = belief;
}

// The code is linear, so it is enough to send the word of zeros.
__global__ void count_errors(Decoder decoder) {
    if (decoder.belief[blockIdx.x * LIFT + threadIdx.x] < 0)
        atomicAdd(decoder.errors + blockIdx.x / COLUMNS, 1);
}

// Takes work in order: into its graph if it has one, and otherwise straight into the stream.
struct Queue {
    cudaStream_t stream;
    cudaGraph_t graph = nullptr;
    cudaGraphNode_t last = nullptr;

    void run(void (*kernel)(Decoder), int blocks, Decoder decoder) {
        void *arguments[] = {&decoder};
        cudaKernelNodeParams parameters = {};
        parameters.func = reinterpret_cast<void *>(kernel);
        parameters.gridDim = dim3(blocks);
        parameters.blockDim = dim3(LIFT);
        parameters.kernelParams = arguments;
        const cudaGraphNode_t before = last;
        if (graph)
            CHECK(cudaGraphAddKernelNode(&last, graph, before ? &before : nullptr, before ? 1 : 0, &parameters));
        else
            CHECK(cudaLaunchKernel(parameters.func, parameters.gridDim, parameters.blockDim, arguments, 0, stream));
    }

    void copy(void *to, const void *from, size_t bytes, cudaMemcpyKind kind) {
        const cudaGraphNode_t before = last;
        if (graph)
            CHECK(cudaGraphAddMemcpyNode1D(&last, graph, before ? &before : nullptr, before ? 1 : 0, to, from, bytes,
                                           kind));
        else
            CHECK(cudaMemcpyAsync(to, from, bytes, kind, stream));
    }

    void clear(void *memory, size_t bytes) {
        cudaMemsetParams parameters = {};
        parameters.dst = memory;
        parameters.elementSize = 1;
        parameters.width = bytes;
        parameters.height = 1;
        const cudaGraphNode_t before = last;
        if (graph)
            CHECK(cudaGraphAddMemsetNode(&last, graph, before ? &before : nullptr, before ? 1 : 0, &parameters));
        else
            CHECK(cudaMemsetAsync(memory, 0, bytes, stream));
    }

    void repeat(int times, void (*stage)(Queue &, const Decoder &), const Decoder &decoder) {
        Queue child = {stream};
        if (graph) {
            CHECK(cudaGraphCreate(&child.graph, 0));
            stage(child, decoder);
        }
        for (int turn = 0; turn < times; turn++) {
            const cudaGraphNode_t before = last;
            if (graph)
                CHECK(
                    cudaGraphAddChildGraphNode(&last, graph, before ? &before : nullptr, before ? 1 : 0, child.graph));
            else
                stage(child, decoder);
        }
        if (graph)
            CHECK(cudaGraphDestroy(child.graph));
    }
};

static void exchange_messages(Queue &queue, const Decoder &decoder) {
    queue.run(update_checks, WORDS * ROWS, decoder);
    queue.run(update_bits, WORDS * COLUMNS, decoder);
}

// Returns the upload's node, if there is a graph.
static cudaGraphNode_t decode(Queue &queue, const Decoder &decoder, const float *frame) {
    queue.copy(decoder.samples, frame, FRAME_BYTES, cudaMemcpyHostToDevice);
    const cudaGraphNode_t upload = queue.last;
    queue.clear(decoder.messages, EDGES * sizeof(float));
    queue.run(demodulate, WORDS * COLUMNS, decoder);
    queue.repeat(ROUNDS, exchange_messages, decoder);
    queue.clear(decoder.errors, WORDS * sizeof(int));
    queue.run(count_errors, WORDS * COLUMNS, decoder);
    queue.copy(decoder.host_errors, decoder.errors, WORDS * sizeof(int), cudaMemcpyDeviceToHost);
    return upload;
}

static Decoder make_decoder() {
    Decoder decoder;
    for (float **values : {&decoder.samples, &decoder.prior, &decoder.belief})
        CHECK(cudaMalloc(values, FRAME_BYTES));
    CHECK(cudaMalloc(&decoder.messages, EDGES * sizeof(float)));
    CHECK(cudaMalloc(&decoder.errors, WORDS * sizeof(int)));
    CHECK(cudaMallocHost(&decoder.host_errors, WORDS * sizeof(int)));
    return decoder;
}

static void transmit(float *frame, std::mt19937 &random) {
    std::normal_distribution<float> received(1, NOISE);
    for (int bit = 0; bit < BITS; bit++)
        frame[bit] = received(random);
}

int main(int argc, char **argv) {
    const bool eager = argc > 1 && std::strcmp(argv[1], "eager") == 0;
    const int steps = eager ? 3200 : 3600;
    std::mt19937 random(0);
    const Decoder decoder = make_decoder();
    float *frames;
    CHECK(cudaMallocHost(&frames, 2 * FRAME_BYTES));
    float *current = frames, *next = frames + BITS;
    transmit(current, random);

    Queue queue = {};
    CHECK(cudaStreamCreateWithFlags(&queue.stream, cudaStreamNonBlocking));
    cudaGraphExec_t executable = nullptr;
    cudaGraphNode_t upload = nullptr;
    if (!eager) {
        CHECK(cudaGraphCreate(&queue.graph, 0));
        upload = decode(queue, decoder, current);
        CHECK(cudaGraphInstantiate(&executable, queue.graph, 0));
    }

    auto error_rate = [&](int count) {
        double errors = 0;
        for (int step = 0; step < count; step++) {
            if (eager) {
                decode(queue, decoder, current);
            } else {
                CHECK(cudaGraphExecMemcpyNodeSetParams1D(executable, upload, decoder.samples, current, FRAME_BYTES,
                                                         cudaMemcpyHostToDevice));
                CHECK(cudaGraphLaunch(executable, queue.stream));
            }
            transmit(next, random);
            CHECK(cudaStreamSynchronize(queue.stream));
            for (int word = 0; word < WORDS; word++)
                errors += decoder.host_errors[word];
            std::swap(current, next);
        }
        return errors / count / BITS;
    };
    error_rate(10);
    auto start = std::chrono::steady_clock::now();
    const double rate = error_rate(steps);
    std::chrono::duration<double, std::nano> elapsed = std::chrono::steady_clock::now() - start;

    if (!eager) {
        CHECK(cudaGraphExecDestroy(executable));
        CHECK(cudaGraphDestroy(queue.graph));
    }
    std::printf("result %.8f\n", rate);
    std::printf("step_ns %.0f\n", elapsed.count() / steps);
    return 0;
}
