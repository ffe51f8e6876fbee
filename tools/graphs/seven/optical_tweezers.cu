// Computes holograms that steer optical tweezers, by weighted Gerchberg-Saxton iterations nested as child graphs.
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

constexpr int SIDE = 512, PIXELS = SIDE * SIDE, TRAPS = 48, SLICES = 32, THREADS = 256, ITERATIONS = 4;

struct Optics {
    float2 *traps, *partial, *drive, *host_traps;
    float *phase, *weight; // phases are in half turns
    unsigned char *frame, *host_frame;
};

__device__ float tilt(float2 trap, int pixel) {
    return trap.x * (pixel % SIDE - SIDE / 2) + trap.y * (pixel / SIDE - SIDE / 2);
}

// Each warp adds up its share of the light that reaches one trap.
__global__ void propagate(Optics optics) {
    float2 trap = optics.traps[blockIdx.y], sum = {0, 0};
    for (int pixel = blockIdx.x * THREADS + threadIdx.x; pixel < PIXELS; pixel += SLICES * THREADS) {
        float sine, cosine;
        sincospif(optics.phase[pixel] - tilt(trap, pixel), &sine, &cosine);
        sum = {sum.x + cosine, sum.y + sine};
    }
    for (int lanes = 16; lanes > 0; lanes /= 2)
        sum = {sum.x + __shfl_down_sync(~0u, sum.x, lanes), sum.y + __shfl_down_sync(~0u, sum.y, lanes)};
    if (threadIdx.x % 32 == 0)
        optics.partial[(blockIdx.x * THREADS + threadIdx.x) / 32 * TRAPS + blockIdx.y] = sum;
}

// Gives dim traps more weight.
__global__ void balance(Optics optics) {
    int trap = threadIdx.x;
    float2 field = {1e-3f, 0};
    for (int warp = 0; warp < SLICES * THREADS / 32; warp++)
        field = {field.x + optics.partial[warp * TRAPS + trap].x, field.y + optics.partial[warp * TRAPS + trap].y};
    float amplitude = fmaxf(hypotf(field.x, field.y), 1e-6f), share = amplitude * sqrtf(float(TRAPS)) / PIXELS;
    optics.weight[trap] = 0.9f * optics.weight[trap] + 0.3f * (1 - share);
    float scale = expf(optics.weight[trap]) / amplitude;
    optics.drive[trap] = {scale * field.x, scale * field.y};
}

__global__ void superpose(Optics optics) {
    int pixel = blockIdx.x * THREADS + threadIdx.x;
    float2 sum = {0, 0};
    for (int trap = 0; trap < TRAPS; trap++) {
        float sine, cosine;
        sincospif(tilt(optics.traps[trap], pixel), &sine, &cosine);
        float2 drive = optics.drive[trap];
        sum = {sum.x + drive.x * cosine - drive.y * sine, sum.y + drive.x * sine + drive.y * cosine};
    }
    optics.phase[pixel] = atan2f(sum.y, sum.x) / float(M_PI);
}

__global__ void quantise(Optics optics) {
    int pixel = blockIdx.x * THREADS + threadIdx.x;
    optics.frame[pixel] = __float2int_rn(128 * optics.phase[pixel]) & 255;
}

// Appends its work to the graph if it has one, and otherwise runs it on the stream.
struct Solver {
    Optics optics;
    cudaStream_t stream;
    cudaGraph_t graph = nullptr;
    cudaGraphNode_t last = nullptr;

    void transfer(void *to, const void *from, size_t bytes, cudaMemcpyKind kind) {
        cudaGraphNode_t before = last;
        if (graph)
            CHECK(cudaGraphAddMemcpyNode1D(&last, graph, before ? &before : nullptr, before ? 1 : 0, to, from, bytes,
                                           kind));
        else
            CHECK(cudaMemcpyAsync(to, from, bytes, kind, stream));
    }

    void iterate() {
        if (graph)
            CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
        propagate<<<dim3(SLICES, TRAPS), THREADS, 0, stream>>>(optics);
        balance<<<1, TRAPS, 0, stream>>>(optics);
        superpose<<<PIXELS / THREADS, THREADS, 0, stream>>>(optics);
        if (graph) {
            cudaGraph_t child;
            cudaGraphNode_t before = last;
            CHECK(cudaStreamEndCapture(stream, &child));
            CHECK(cudaGraphAddChildGraphNode(&last, graph, &before, 1, child));
            CHECK(cudaGraphDestroy(child));
        }
    }

    void render() {
        void *arguments[] = {&optics};
        cudaKernelNodeParams kernel = {(void *)quantise, dim3(PIXELS / THREADS), dim3(THREADS), 0, arguments, nullptr};
        cudaGraphNode_t before = last;
        if (graph)
            CHECK(cudaGraphAddKernelNode(&last, graph, &before, 1, &kernel));
        else
            CHECK(cudaLaunchKernel(kernel.func, kernel.gridDim, kernel.blockDim, arguments, 0, stream));
    }

    void solve() {
        transfer(optics.traps, optics.host_traps, TRAPS * sizeof(float2), cudaMemcpyHostToDevice);
        for (int iteration = 0; iteration < ITERATIONS; iteration++)
            iterate();
        render();
        transfer(optics.host_frame, optics.frame, PIXELS, cudaMemcpyDeviceToHost);
    }
};

template <typename T> static void allocate(T *&values, size_t count) {
    CHECK(cudaMalloc(&values, count * sizeof(T)));
    CHECK(cudaMemset(values, 0, count * sizeof(T)));
}

int main(int argc, char **argv) {
    const bool eager = argc > 1 && std::strcmp(argv[1], "eager") == 0;
    const int steps = eager ? 5000 : 2800;
    Solver solver = {};
    Optics &optics = solver.optics;
    allocate(optics.traps, TRAPS), allocate(optics.drive, TRAPS), allocate(optics.weight, TRAPS);
    allocate(optics.partial, TRAPS * SLICES * THREADS / 32), allocate(optics.phase, PIXELS),
        allocate(optics.frame, PIXELS);
    CHECK(cudaMallocHost(&optics.host_traps, TRAPS * sizeof(float2)));
    CHECK(cudaMallocHost(&optics.host_frame, PIXELS));
    CHECK(cudaDeviceSynchronize());
    CHECK(cudaStreamCreateWithFlags(&solver.stream, cudaStreamNonBlocking));
    std::vector<unsigned char> display(PIXELS);
    cudaGraphExec_t executable = nullptr;

    auto mean_grey = [&](int frames) {
        double total = 0;
        for (int frame = 0; frame < frames; frame++) {
            for (int trap = 0; trap < TRAPS; trap++) {
                float radius = 0.05f * std::sqrt(trap + 1.0f), angle = 2.4f * trap + 1e-4f * frame / radius;
                optics.host_traps[trap] = {radius * std::cos(angle), radius * std::sin(angle)};
            }
            if (executable)
                CHECK(cudaGraphLaunch(executable, solver.stream));
            else
                solver.solve();
            CHECK(cudaStreamSynchronize(solver.stream));
            std::memcpy(display.data(), optics.host_frame, PIXELS);
            total += display[frame * 97 % PIXELS];
        }
        CHECK(cudaGetLastError());
        return total / frames;
    };
    mean_grey(5);
    if (!eager) {
        CHECK(cudaGraphCreate(&solver.graph, 0));
        solver.solve();
        CHECK(cudaGraphInstantiate(&executable, solver.graph, 0));
    }
    mean_grey(5);
    auto start = std::chrono::steady_clock::now();
    const double grey = mean_grey(steps);
    std::chrono::duration<double, std::nano> elapsed = std::chrono::steady_clock::now() - start;

    std::printf("result %.6f\n", grey);
    std::printf("step_ns %.0f\n", elapsed.count() / steps);
    return 0;
}
