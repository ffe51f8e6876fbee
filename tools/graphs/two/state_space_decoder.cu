// Decodes a stream with a small state-space model whose kernels overlap by programmatic dependent launch.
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

constexpr int WIDTH = 256, INNER = 512, LAYERS = 4, OUTPUTS = 128, THREADS = 128, WARP = 32;
constexpr int RECORDED_FRAMES = 64;

struct Layer {
    float *norm_gain, *input_weights, *gate_weights, *output_weights, *taps, *decay;
    float *previous_input, *memory;
};

struct Decoder {
    Layer layers[LAYERS];
    float *final_gain, *head_weights;
    float *residual, *inverse_norm, *normed, *signal, *gate, *update, *output, *smoothed;
};

// Every kernel starts here: it lets the next one be scheduled, then waits for the results of the one before.
__device__ int begin_kernel() {
#if __CUDA_ARCH__ >= 900
    cudaTriggerProgrammaticLaunchCompletion();
    cudaGridDependencySynchronize();
#endif
    return blockIdx.x * blockDim.x + threadIdx.x;
}

__device__ float warp_sum(float value) {
    for (int offset = WARP / 2; offset > 0; offset /= 2)
        value += __shfl_down_sync(0xffffffff, value, offset);
    return value;
}

__global__ void measure_norm(float *inverse_norm, const float *values) {
    int lane = begin_kernel();
    float squares = 0;
    for (int index = lane; index < WIDTH; index += WARP)
        squares += values[index] * values[index];
    squares = warp_sum(squares);
    if (lane == 0)
        *inverse_norm = rsqrtf(squares / WIDTH + 1e-6f);
}

__global__ void normalise(float *out, const float *values, const float *inverse_norm, const float *gain) {
    int index = begin_kernel();
    out[index] = values[index] * *inverse_norm * gain[index];
}

// One warp for each row.
__global__ void project(float *out, const float *weights, const float *values, int columns) {
    int thread = begin_kernel(), row = thread / WARP, lane = thread % WARP;
    float sum = 0;
    for (int column = lane; column < columns; column += WARP)
        sum += weights[row * columns + column] * values[column];
    sum = warp_sum(sum);
    if (lane == 0)
        out[row] = sum;
}

__global__ void convolve(float *signal, float *previous, const float *taps) {
    int index = begin_kernel();
    float newest = signal[index];
    signal[index] = newest + taps[index] * previous[index];
    previous[index] = newest;
}

__global__ void silu(float *values) {
    int index = begin_kernel();
    values[index] /= 1 + expf(-values[index]);
}

__global__ void recur(float *signal, float *memory, const float *decay) {
    int index = begin_kernel();
    memory[index] = decay[index] * memory[index] + (1 - decay[index]) * signal[index];
    signal[index] += memory[index];
}

__global__ void multiply(float *values, const float *factors) {
    int index = begin_kernel();
    values[index] *= factors[index];
}

__global__ void add(float *values, const float *terms) {
    int index = begin_kernel();
    values[index] += terms[index];
}

__global__ void soft_limit(float *values, float limit) {
    int index = begin_kernel();
    values[index] = limit * tanhf(values[index] / limit);
}

__global__ void smooth(float *average, const float *values, float rate) {
    int index = begin_kernel();
    average[index] += rate * (values[index] - average[index]);
}

static void decode_frame(const Decoder &d, cudaStream_t stream) {
    cudaLaunchAttribute overlap = {};
    overlap.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    overlap.val.programmaticStreamSerializationAllowed = 1;
    auto shape = [&](int threads) {
        cudaLaunchConfig_t config = {};
        config.blockDim = dim3(threads < THREADS ? threads : THREADS);
        config.gridDim = dim3(threads / config.blockDim.x);
        config.stream = stream;
        config.attrs = &overlap;
        config.numAttrs = 1;
        return config;
    };
    const cudaLaunchConfig_t one_warp = shape(WARP);
    const cudaLaunchConfig_t narrow = shape(WIDTH), narrow_rows = shape(WIDTH * WARP);
    const cudaLaunchConfig_t wide = shape(INNER), wide_rows = shape(INNER * WARP);
    const cudaLaunchConfig_t head = shape(OUTPUTS), head_rows = shape(OUTPUTS * WARP);

    for (const Layer &layer : d.layers) {
        CHECK(cudaLaunchKernelEx(&one_warp, measure_norm, d.inverse_norm, d.residual));
        CHECK(cudaLaunchKernelEx(&narrow, normalise, d.normed, d.residual, d.inverse_norm, layer.norm_gain));
        CHECK(cudaLaunchKernelEx(&wide_rows, project, d.signal, layer.input_weights, d.normed, WIDTH));
        CHECK(cudaLaunchKernelEx(&wide_rows, project, d.gate, layer.gate_weights, d.normed, WIDTH));
        CHECK(cudaLaunchKernelEx(&wide, convolve, d.signal, layer.previous_input, layer.taps));
        CHECK(cudaLaunchKernelEx(&wide, silu, d.signal));
        CHECK(cudaLaunchKernelEx(&wide, recur, d.signal, layer.memory, layer.decay));
        CHECK(cudaLaunchKernelEx(&wide, silu, d.gate));
        CHECK(cudaLaunchKernelEx(&wide, multiply, d.signal, d.gate));
        CHECK(cudaLaunchKernelEx(&narrow_rows, project, d.update, layer.output_weights, d.signal, INNER));
        CHECK(cudaLaunchKernelEx(&narrow, add, d.residual, d.update));
    }
    CHECK(cudaLaunchKernelEx(&one_warp, measure_norm, d.inverse_norm, d.residual));
    CHECK(cudaLaunchKernelEx(&narrow, normalise, d.normed, d.residual, d.inverse_norm, d.final_gain));
    CHECK(cudaLaunchKernelEx(&head_rows, project, d.output, d.head_weights, d.normed, WIDTH));
    CHECK(cudaLaunchKernelEx(&head, soft_limit, d.output, 3.0f));
    CHECK(cudaLaunchKernelEx(&head, smooth, d.smoothed, d.output, 0.1f));
}

static float *uniform_array(int count, float centre, float reach) {
    std::vector<float> values(count);
    for (float &value : values)
        value = centre + reach * float(2.0 * std::rand() / RAND_MAX - 1);
    float *array;
    CHECK(cudaMalloc(&array, count * sizeof(float)));
    CHECK(cudaMemcpy(array, values.data(), count * sizeof(float), cudaMemcpyHostToDevice));
    return array;
}

static float *zeros(int count) {
    return uniform_array(count, 0, 0);
}

static Decoder make_decoder() {
    Decoder d;
    for (Layer &layer : d.layers) {
        layer.norm_gain = uniform_array(WIDTH, 1, 0.1f);
        layer.input_weights = uniform_array(INNER * WIDTH, 0, 0.1f);
        layer.gate_weights = uniform_array(INNER * WIDTH, 0, 0.1f);
        layer.output_weights = uniform_array(WIDTH * INNER, 0, 0.07f);
        layer.taps = uniform_array(INNER, 0, 0.5f);
        layer.decay = uniform_array(INNER, 0.8f, 0.19f);
        layer.previous_input = zeros(INNER);
        layer.memory = zeros(INNER);
    }
    d.final_gain = uniform_array(WIDTH, 1, 0.1f);
    d.head_weights = uniform_array(OUTPUTS * WIDTH, 0, 0.1f);
    for (float **buffer :
         {&d.residual, &d.inverse_norm, &d.normed, &d.signal, &d.gate, &d.update, &d.output, &d.smoothed})
        *buffer = zeros(INNER); // room for the widest
    return d;
}

int main(int argc, char **argv) {
    const bool eager = argc > 1 && std::strcmp(argv[1], "eager") == 0;
    const int steps = eager ? 200 : 16000;
    const Decoder decoder = make_decoder();
    const float *recording = uniform_array(RECORDED_FRAMES * WIDTH, 0, 1);
    CHECK(cudaDeviceSynchronize());
    cudaStream_t stream;
    CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));

    cudaGraphExec_t executable = nullptr;
    if (!eager) {
        cudaGraph_t graph;
        CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
        decode_frame(decoder, stream);
        CHECK(cudaStreamEndCapture(stream, &graph));
        CHECK(cudaGraphInstantiate(&executable, graph, 0));
        CHECK(cudaGraphDestroy(graph));
    }

    auto decode = [&](int frames) {
        for (int frame = 0; frame < frames; frame++) {
            const float *input = recording + frame % RECORDED_FRAMES * WIDTH;
            CHECK(cudaMemcpyAsync(decoder.residual, input, WIDTH * sizeof(float), cudaMemcpyDeviceToDevice, stream));
            if (eager)
                decode_frame(decoder, stream);
            else
                CHECK(cudaGraphLaunch(executable, stream));
        }
        CHECK(cudaStreamSynchronize(stream));
    };
    decode(5);
    auto start = std::chrono::steady_clock::now();
    decode(steps);
    std::chrono::duration<double, std::nano> elapsed = std::chrono::steady_clock::now() - start;

    std::vector<float> smoothed(OUTPUTS);
    CHECK(cudaMemcpy(smoothed.data(), decoder.smoothed, OUTPUTS * sizeof(float), cudaMemcpyDeviceToHost));
    double power = 0;
    for (float value : smoothed)
        power += value * value;
    if (executable)
        CHECK(cudaGraphExecDestroy(executable));
    std::printf("result %.6f\n", power / OUTPUTS);
    std::printf("step_ns %.0f\n", elapsed.count() / steps);
    return 0;
}
