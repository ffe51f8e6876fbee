// Lays out cells by t-SNE. The forces are a child graph, which is updated as the early exaggeration is eased off.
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

constexpr int CELLS = 6144, VALUES = 2 * CELLS, NEIGHBOURS = 24, TYPES = 12;
constexpr int WARP = 32, THREADS = 256, WIDE = 1024, VALUE_BLOCKS = VALUES / THREADS;
constexpr int PHASES = 10;
constexpr float LEARNING_RATE = 500.0f, MOMENTUM = 0.8f, GRAVITY = 1e-8f, MOST_GRADIENT = 0.01f, MOST_MOVE = 0.5f;

// The vectors hold x and y for each cell in turn.
struct Atlas {
    float *position, *velocity, *gain, *gradient, *attraction, *repulsion, *closeness, *total_closeness;
    int *neighbours;
};

__device__ int thread_index() {
    return blockIdx.x * blockDim.x + threadIdx.x;
}

__device__ float warp_sum(float value) {
    for (int distance = WARP / 2; distance > 0; distance /= 2)
        value += __shfl_xor_sync(0xffffffffu, value, distance);
    return value;
}

// For a block of WIDE threads, each of which gets the sum.
__device__ float block_sum(float value) {
    __shared__ float partial[WIDE / WARP];
    value = warp_sum(value);
    __syncthreads();
    if (threadIdx.x % WARP == 0)
        partial[threadIdx.x / WARP] = value;
    __syncthreads();
    return warp_sum(partial[threadIdx.x % WARP]);
}

__device__ float clipped(float value, float limit) {
    return fminf(fmaxf(value, -limit), limit);
}

__device__ float adapted(float gain, float gradient, float velocity) {
    return fmaxf((gradient > 0) != (velocity > 0) ? gain + 0.2f : gain * 0.8f, 0.01f);
}

__global__ void attract(float2 *attraction, const float2 *position, const int *neighbours, float exaggeration) {
    int cell = thread_index();
    float2 own = position[cell], pull = {0, 0};
    for (int rank = 0; rank < NEIGHBOURS; rank++) {
        float2 other = position[neighbours[rank * CELLS + cell]];
        float dx = own.x - other.x, dy = own.y - other.y;
        float weight = exaggeration / (CELLS * NEIGHBOURS) / (1 + dx * dx + dy * dy);
        pull = {pull.x + weight * dx, pull.y + weight * dy};
    }
    attraction[cell] = pull;
}

// A warp for each cell, against every other cell.
__global__ void repel(float2 *repulsion, float *closeness, const float2 *position) {
    int cell = thread_index() / WARP, lane = threadIdx.x % WARP;
    float2 own = position[cell], push = {0, 0};
    float total = 0;
    for (int index = lane; index < CELLS; index += WARP) {
        float2 other = position[index];
        float dx = own.x - other.x, dy = own.y - other.y;
        float weight = __fdividef(1, 1 + dx * dx + dy * dy);
        total += weight;
        push = {push.x + weight * weight * dx, push.y + weight * weight * dy};
    }
    push = {warp_sum(push.x), warp_sum(push.y)};
    total = warp_sum(total);
    if (lane == 0) {
        repulsion[cell] = push;
        closeness[cell] = total - 1; // not to itself
    }
}

__global__ void __launch_bounds__(WIDE) sum_cells(float *total, const float *values) {
    float sum = 0;
    for (int cell = threadIdx.x; cell < CELLS; cell += WIDE)
        sum += values[cell];
    sum = block_sum(sum);
    if (threadIdx.x == 0)
        *total = sum;
}

__global__ void __launch_bounds__(WIDE) recentre(float2 *position) {
    float2 sum = {0, 0};
    for (int cell = threadIdx.x; cell < CELLS; cell += WIDE)
        sum = {sum.x + position[cell].x, sum.y + position[cell].y};
    float x = block_sum(sum.x) / CELLS, y = block_sum(sum.y) / CELLS;
    for (int cell = threadIdx.x; cell < CELLS; cell += WIDE)
        position[cell] = {position[cell].x - x, position[cell].y - y};
}

__global__ void negate_and_divide(float *out, const float *values, const float *divisor) {
    out[thread_index()] = -values[thread_index()] / *divisor;
}

__global__ void add_scaled(float *total, float factor, const float *term) {
    int index = thread_index();
    total[index] = fmaf(factor, term[index], total[index]);
}

__global__ void scale(float *values, float factor) {
    values[thread_index()] *= factor;
}

__global__ void multiply(float *values, const float *factors) {
    values[thread_index()] *= factors[thread_index()];
}

__global__ void clip(float *values, float limit) {
    values[thread_index()] = clipped(values[thread_index()], limit);
}

__global__ void adapt_gains(float *gain, const float *gradient, const float *velocity) {
    int index = thread_index();
    gain[index] = adapted(gain[index], gradient[index], velocity[index]);
}

// Rounds exactly as the separate kernels do, since the layout is chaotic.
__global__ void descend_at_once(Atlas atlas) {
    int index = thread_index();
    float position = atlas.position[index], velocity = atlas.velocity[index];
    float gradient = __fadd_rn(atlas.attraction[index], -atlas.repulsion[index] / *atlas.total_closeness);
    gradient = clipped(fmaf(GRAVITY, position, gradient), MOST_GRADIENT);
    float gain = adapted(atlas.gain[index], gradient, velocity);
    velocity = clipped(fmaf(-LEARNING_RATE, __fmul_rn(gradient, gain), __fmul_rn(velocity, MOMENTUM)), MOST_MOVE);
    atlas.gain[index] = gain;
    atlas.velocity[index] = velocity;
    atlas.position[index] = __fadd_rn(position, velocity);
}

static float2 *pairs(float *values) {
    return reinterpret_cast<float2 *>(values);
}

static void compute_forces(const Atlas &atlas, float exaggeration, cudaStream_t stream) {
    attract<<<CELLS / THREADS, THREADS, 0, stream>>>(pairs(atlas.attraction), pairs(atlas.position), atlas.neighbours,
                                                     exaggeration);
    repel<<<CELLS * WARP / THREADS, THREADS, 0, stream>>>(pairs(atlas.repulsion), atlas.closeness,
                                                          pairs(atlas.position));
    sum_cells<<<1, WIDE, 0, stream>>>(atlas.total_closeness, atlas.closeness);
}

static void assemble_gradient(const Atlas &atlas, cudaStream_t stream) {
    negate_and_divide<<<VALUE_BLOCKS, THREADS, 0, stream>>>(atlas.gradient, atlas.repulsion, atlas.total_closeness);
    add_scaled<<<VALUE_BLOCKS, THREADS, 0, stream>>>(atlas.gradient, 1, atlas.attraction);
    add_scaled<<<VALUE_BLOCKS, THREADS, 0, stream>>>(atlas.gradient, GRAVITY, atlas.position);
    clip<<<VALUE_BLOCKS, THREADS, 0, stream>>>(atlas.gradient, MOST_GRADIENT);
}

static void descend(const Atlas &atlas, cudaStream_t stream) {
    adapt_gains<<<VALUE_BLOCKS, THREADS, 0, stream>>>(atlas.gain, atlas.gradient, atlas.velocity);
    multiply<<<VALUE_BLOCKS, THREADS, 0, stream>>>(atlas.gradient, atlas.gain);
    scale<<<VALUE_BLOCKS, THREADS, 0, stream>>>(atlas.velocity, MOMENTUM);
    add_scaled<<<VALUE_BLOCKS, THREADS, 0, stream>>>(atlas.velocity, -LEARNING_RATE, atlas.gradient);
    clip<<<VALUE_BLOCKS, THREADS, 0, stream>>>(atlas.velocity, MOST_MOVE);
    add_scaled<<<VALUE_BLOCKS, THREADS, 0, stream>>>(atlas.position, 1, atlas.velocity);
}

static void move_cells(const Atlas &atlas, bool at_once, cudaStream_t stream) {
    if (at_once) {
        descend_at_once<<<VALUE_BLOCKS, THREADS, 0, stream>>>(atlas);
    } else {
        assemble_gradient(atlas, stream);
        descend(atlas, stream);
    }
    recentre<<<1, WIDE, 0, stream>>>(pairs(atlas.position));
}

static cudaGraph_t capture_forces(const Atlas &atlas, float exaggeration, cudaStream_t stream) {
    cudaGraph_t forces;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    compute_forces(atlas, exaggeration, stream);
    CHECK(cudaStreamEndCapture(stream, &forces));
    return forces;
}

struct Iteration {
    cudaGraph_t graph; // kept, because an update names one of its nodes
    cudaGraphNode_t forces_node;
    cudaGraphExec_t executable;
};

static Iteration build_iteration(const Atlas &atlas, float exaggeration, bool at_once, cudaStream_t stream) {
    Iteration iteration;
    CHECK(cudaGraphCreate(&iteration.graph, 0));
    cudaGraph_t forces = capture_forces(atlas, exaggeration, stream);
    CHECK(cudaGraphAddChildGraphNode(&iteration.forces_node, iteration.graph, nullptr, 0, forces));
    CHECK(cudaGraphDestroy(forces));
    CHECK(cudaStreamBeginCaptureToGraph(stream, iteration.graph, &iteration.forces_node, nullptr, 1,
                                        cudaStreamCaptureModeGlobal));
    move_cells(atlas, at_once, stream);
    CHECK(cudaStreamEndCapture(stream, &iteration.graph));
    CHECK(cudaGraphInstantiate(&iteration.executable, iteration.graph, 0));
    return iteration;
}

static void set_exaggeration(const Iteration &iteration, const Atlas &atlas, float exaggeration, cudaStream_t stream) {
    cudaGraph_t forces = capture_forces(atlas, exaggeration, stream);
    CHECK(cudaGraphExecChildGraphNodeSetParams(iteration.executable, iteration.forces_node, forces));
    CHECK(cudaGraphDestroy(forces));
}

template <typename T> static T *upload(const std::vector<T> &values) {
    T *copy;
    CHECK(cudaMalloc(&copy, values.size() * sizeof(T)));
    CHECK(cudaMemcpy(copy, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice));
    return copy;
}

// Each type of cell is a ring, on which a cell's neighbours lie at the same distances on either side.
static Atlas make_atlas() {
    constexpr int RING = CELLS / TYPES;
    std::vector<int> neighbours(NEIGHBOURS * CELLS);
    for (int rank = 0; rank < NEIGHBOURS; rank++) {
        int distance = (rank / 2 + 1) * (rank / 2 + 1), offset = rank % 2 ? distance : RING - distance;
        for (int cell = 0; cell < CELLS; cell++)
            neighbours[rank * CELLS + cell] = cell - cell % RING + (cell + offset) % RING;
    }
    std::mt19937 random(0);
    std::normal_distribution<float> scatter(0, 0.01f);
    std::vector<float> position(VALUES);
    for (float &value : position)
        value = scatter(random);
    const std::vector<float> zeros(VALUES), ones(VALUES, 1);
    return {upload(position), upload(zeros), upload(ones),  upload(zeros),     upload(zeros),
            upload(zeros),    upload(zeros), upload(zeros), upload(neighbours)};
}

static float exaggeration_in(int phase) {
    return std::max(1.0f, 12 * std::pow(0.6f, float(phase)));
}

int main(int argc, char **argv) {
    const bool eager = argc > 1 && std::strcmp(argv[1], "eager") == 0;
    const bool at_once = argc > 1 && std::strcmp(argv[1], "fused") == 0;
    const int steps = eager ? 200 : 18000;
    const Atlas atlas = make_atlas();
    CHECK(cudaDeviceSynchronize());
    cudaStream_t stream;
    CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    const Iteration iteration = eager ? Iteration{} : build_iteration(atlas, exaggeration_in(0), at_once, stream);

    auto run_phase = [&](int phase, int count) {
        if (!eager)
            set_exaggeration(iteration, atlas, exaggeration_in(phase), stream);
        for (int step = 0; step < count; step++) {
            if (eager) {
                compute_forces(atlas, exaggeration_in(phase), stream);
                move_cells(atlas, at_once, stream);
            } else {
                CHECK(cudaGraphLaunch(iteration.executable, stream));
            }
        }
        CHECK(cudaStreamSynchronize(stream));
        CHECK(cudaGetLastError());
    };
    run_phase(0, 10);
    auto start = std::chrono::steady_clock::now();
    for (int phase = 0; phase < PHASES; phase++)
        run_phase(phase, steps / PHASES);
    std::chrono::duration<double, std::nano> elapsed = std::chrono::steady_clock::now() - start;

    float total_closeness;
    CHECK(cudaMemcpy(&total_closeness, atlas.total_closeness, sizeof(float), cudaMemcpyDeviceToHost));
    if (!eager) {
        CHECK(cudaGraphExecDestroy(iteration.executable));
        CHECK(cudaGraphDestroy(iteration.graph));
    }
    std::printf("result %.6f\n", std::log(total_closeness));
    std::printf("step_ns %.0f\n", elapsed.count() / steps);
    return 0;
}
