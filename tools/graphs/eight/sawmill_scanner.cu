// Finds the knots in logs as they pass through a sawmill's CT scanner. One slice is uploaded while the one before it is
// reconstructed, so each of the two buffers has a graph of its own.
#include <chrono>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cuda_runtime.h>
#include <string>
#include <vector>

static void require(cudaError_t status) {
    if (status == cudaSuccess)
        return;
    std::fprintf(stderr, "CUDA: %s\n", cudaGetErrorString(status));
    std::exit(1);
}

constexpr int VIEWS = 360, DETECTORS = 512, RAYS = VIEWS * DETECTORS, SIDE = 352, TILE = 16, SLICES = 24;
constexpr float DARK = 400, OPEN_BEAM = 50000, WOOD = 0.006f, HARDENING = 0.03f, FAINTEST = 1e-4f;
constexpr float PI = 3.14159265f;

struct Minus {
    __device__ float operator()(float left, float right) const {
        return left - right;
    }
};
struct Times {
    __device__ float operator()(float left, float right) const {
        return left * right;
    }
};
struct AtLeast {
    float lowest;
    __device__ float operator()(float value) const {
        return fmaxf(value, lowest);
    }
};
struct Logarithm {
    __device__ float operator()(float value) const {
        return logf(value);
    }
};
struct Line {
    float slope, intercept;
    __device__ float operator()(float value) const {
        return slope * value + intercept;
    }
};

// These have a block for each view, and a thread for each detector.
template <typename In, typename Operation> __global__ void transform(float *out, const In *in, Operation operation) {
    int ray = blockIdx.x * DETECTORS + threadIdx.x;
    out[ray] = operation(in[ray]);
}

template <typename Operation> __global__ void combine(float *values, const float *other, Operation operation) {
    int ray = blockIdx.x * DETECTORS + threadIdx.x;
    values[ray] = operation(values[ray], other[ray]);
}

__global__ void linearise_at_once(float *depth, const uint16_t *counts, const float *dark, const float *gain) {
    int ray = blockIdx.x * DETECTORS + threadIdx.x;
    float measured = -logf(fmaxf((counts[ray] - dark[ray]) * gain[ray], FAINTEST));
    depth[ray] = measured * (HARDENING * measured + 1);
}

__global__ void ramp_filter(float *filtered, const float *depth, const float *taps) {
    __shared__ float view[DETECTORS], weights[DETECTORS];
    int detector = threadIdx.x, ray = blockIdx.x * DETECTORS + detector;
    view[detector] = depth[ray];
    weights[detector] = taps[detector];
    __syncthreads();
    float sum = 0;
    for (int other = 0; other < DETECTORS; other++)
        sum += view[other] * weights[abs(other - detector)];
    filtered[ray] = sum;
}

__global__ void back_project(float *density, const float *filtered, const float2 *directions) {
    int column = blockIdx.x * TILE + threadIdx.x, row = blockIdx.y * TILE + threadIdx.y;
    float x = column - SIDE / 2, y = row - SIDE / 2, sum = 0;
    for (int view = 0; view < VIEWS; view++) {
        float place = x * directions[view].x + y * directions[view].y + DETECTORS / 2;
        int left = int(place);
        const float *pair = filtered + view * DETECTORS + left;
        sum += pair[0] + (place - left) * (pair[1] - pair[0]);
    }
    density[row * SIDE + column] = sum * PI / VIEWS / WOOD;
}

// Knots are denser than clear wood.
__global__ void weigh_knots(float *mass, const float *density) {
    float excess = fmaxf(density[blockIdx.x * SIDE + threadIdx.x] - 1.3f, 0);
    for (int offset = 16; offset > 0; offset /= 2)
        excess += __shfl_xor_sync(0xffffffff, excess, offset);
    if (threadIdx.x % 32 == 0 && excess > 0)
        atomicAdd(mass, excess);
}

template <typename T> static T *on_device(const std::vector<T> &values) {
    T *copy;
    require(cudaMalloc(&copy, values.size() * sizeof(T)));
    require(cudaMemcpy(copy, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice));
    return copy;
}

static float chord(float radius, float offset) {
    return 2 * std::sqrt(std::fmax(radius * radius - offset * offset, 0.0f));
}

static float sensitivity(int ray) {
    return OPEN_BEAM * (1 + 0.05f * std::sin(1.7f * (ray % DETECTORS)));
}

// A round log, with a branch that widens on its way out from the pith.
static uint16_t *record_log() {
    uint16_t *counts;
    require(cudaMallocHost(&counts, SLICES * RAYS * sizeof(uint16_t)));
    for (int slice = 0; slice < SLICES; slice++)
        for (int ray = 0; ray < RAYS; ray++) {
            float offset = ray % DETECTORS - DETECTORS / 2, angle = PI * (ray / DETECTORS) / VIEWS;
            float knot = chord(6 + 0.5f * slice, offset - 5 * slice * std::cos(angle - 0.8f));
            counts[slice * RAYS + ray] = DARK + sensitivity(ray) * std::exp(-WOOD * (chord(150, offset) + 0.8f * knot));
        }
    return counts;
}

struct Buffer {
    uint16_t *counts;
    float *host_mass;
    cudaEvent_t uploaded, finished;
    cudaGraphExec_t graph;
};

class Scanner {
  public:
    explicit Scanner(bool at_once) : at_once(at_once) {
        std::vector<float> gains(RAYS), ramp(DETECTORS);
        std::vector<float2> angles(VIEWS);
        for (int ray = 0; ray < RAYS; ray++)
            gains[ray] = 1 / sensitivity(ray);
        for (int tap = 0; tap < DETECTORS; tap++)
            ramp[tap] = 2 / (PI * PI * (1 - 4 * tap * tap)); // Shepp and Logan's
        for (int view = 0; view < VIEWS; view++)
            angles[view] = {std::cos(PI * view / VIEWS), std::sin(PI * view / VIEWS)};
        dark = on_device(std::vector<float>(RAYS, DARK));
        gain = on_device(gains);
        taps = on_device(ramp);
        directions = on_device(angles);
        depth = on_device(std::vector<float>(RAYS));
        scratch = on_device(std::vector<float>(RAYS));
        density = on_device(std::vector<float>(SIDE * SIDE));
        mass = on_device(std::vector<float>(1));
        require(cudaStreamCreateWithFlags(&work, cudaStreamNonBlocking));
        require(cudaStreamCreateWithFlags(&uploads, cudaStreamNonBlocking));
        for (Buffer &buffer : buffers) {
            buffer.counts = on_device(std::vector<uint16_t>(RAYS));
            require(cudaMallocHost(&buffer.host_mass, sizeof(float)));
            require(cudaEventCreateWithFlags(&buffer.uploaded, cudaEventDisableTiming));
            require(cudaEventCreateWithFlags(&buffer.finished, cudaEventDisableTiming));
        }
        require(cudaDeviceSynchronize());
    }

    void capture() {
        for (Buffer &buffer : buffers) {
            cudaGraph_t graph;
            require(cudaStreamBeginCapture(work, cudaStreamCaptureModeGlobal));
            reconstruct(buffer);
            require(cudaStreamEndCapture(work, &graph));
            require(cudaGraphInstantiate(&buffer.graph, graph, 0));
            require(cudaGraphDestroy(graph));
        }
    }

    double mean_knot_mass(const uint16_t *log, int slices) {
        double total = 0;
        for (int slice = 0; slice < slices; slice++) {
            Buffer &buffer = buffers[slice % 2];
            if (slice >= 2)
                total += collect(buffer);
            submit(buffer, log + slice % SLICES * RAYS);
        }
        for (Buffer &buffer : buffers)
            total += collect(buffer);
        require(cudaGetLastError());
        return total / slices;
    }

  private:
    // From detector counts to the depth of wood along each ray, corrected for the hardening of the beam.
    void linearise(const uint16_t *counts) {
        transform<<<VIEWS, DETECTORS, 0, work>>>(depth, counts, Line{1, 0});
        combine<<<VIEWS, DETECTORS, 0, work>>>(depth, dark, Minus{});
        combine<<<VIEWS, DETECTORS, 0, work>>>(depth, gain, Times{});
        transform<<<VIEWS, DETECTORS, 0, work>>>(depth, depth, AtLeast{FAINTEST});
        transform<<<VIEWS, DETECTORS, 0, work>>>(depth, depth, Logarithm{});
        transform<<<VIEWS, DETECTORS, 0, work>>>(depth, depth, Line{-1, 0});
        transform<<<VIEWS, DETECTORS, 0, work>>>(scratch, depth, Line{HARDENING, 1});
        combine<<<VIEWS, DETECTORS, 0, work>>>(depth, scratch, Times{});
    }

    void reconstruct(const Buffer &buffer) {
        if (at_once)
            linearise_at_once<<<VIEWS, DETECTORS, 0, work>>>(depth, buffer.counts, dark, gain);
        else
            linearise(buffer.counts);
        ramp_filter<<<VIEWS, DETECTORS, 0, work>>>(scratch, depth, taps);
        back_project<<<dim3(SIDE / TILE, SIDE / TILE), dim3(TILE, TILE), 0, work>>>(density, scratch, directions);
        require(cudaMemsetAsync(mass, 0, sizeof(float), work));
        weigh_knots<<<SIDE, SIDE, 0, work>>>(mass, density);
        require(cudaMemcpyAsync(buffer.host_mass, mass, sizeof(float), cudaMemcpyDeviceToHost, work));
    }

    void submit(const Buffer &buffer, const uint16_t *counts) {
        require(cudaMemcpyAsync(buffer.counts, counts, RAYS * sizeof(uint16_t), cudaMemcpyHostToDevice, uploads));
        require(cudaEventRecord(buffer.uploaded, uploads));
        require(cudaStreamWaitEvent(work, buffer.uploaded));
        if (buffer.graph)
            require(cudaGraphLaunch(buffer.graph, work));
        else
            reconstruct(buffer);
        require(cudaEventRecord(buffer.finished, work));
    }

    float collect(const Buffer &buffer) {
        require(cudaEventSynchronize(buffer.finished));
        return *buffer.host_mass;
    }

    bool at_once;
    float *dark, *gain, *taps, *depth, *scratch, *density, *mass;
    float2 *directions;
    cudaStream_t work, uploads;
    Buffer buffers[2] = {};
};

int main(int argc, char **argv) {
    const std::string mode = argc > 1 ? argv[1] : "";
    const int steps = mode == "eager" ? 15000 : 9600;
    const uint16_t *log = record_log();
    Scanner scanner(mode == "fused");
    scanner.mean_knot_mass(log, 4);
    if (mode != "eager")
        scanner.capture();
    scanner.mean_knot_mass(log, 10);

    const auto start = std::chrono::steady_clock::now();
    const double mass = scanner.mean_knot_mass(log, steps);
    const std::chrono::duration<double, std::nano> elapsed = std::chrono::steady_clock::now() - start;
    std::printf("result %.6f\nstep_ns %.0f\n", mass, elapsed.count() / steps);
    return 0;
}
