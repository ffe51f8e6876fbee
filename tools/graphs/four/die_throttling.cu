// Follows the temperature of a throttled processor die by implicit steps. A multigrid V-cycle is a nest of child
// graphs, and a step's last cycle is a clone of it that goes on to read the sensors.
#include <algorithm>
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

constexpr int SIDE = 1024, LEVELS = 6, COARSEST = SIDE >> (LEVELS - 1), TILE = 16;
constexpr int CORES_ACROSS = 8, CORES = CORES_ACROSS * CORES_ACROSS, CORE_SIDE = SIDE / CORES_ACROSS;
constexpr int SENSOR_THREADS = 256, COARSE_CELLS = COARSEST * COARSEST, COARSE_SWEEPS = 16;
constexpr float COUPLING = 400.0f; // between neighbours on the finest grid, over one step
constexpr float COOLING = 0.02f, DAMPING = 0.8f, MOST_RISE = 60.0f;

// Solves (1 + COOLING) rise - coupling * laplacian(rise) = source, with insulated edges.
struct Level {
    int side;
    float coupling;
    float *rise, *scratch, *source;
};

struct Die {
    Level levels[LEVELS];
    float *activity, *peaks;
    float *readings; // pinned
};

__device__ float residual_at(const Level &level, const float *rise, int x, int y) {
    int side = level.side, cell = y * side + x;
    float own = rise[cell];
    float around = rise[x > 0 ? cell - 1 : cell] + rise[x < side - 1 ? cell + 1 : cell] +
                   rise[y > 0 ? cell - side : cell] + rise[y < side - 1 ? cell + side : cell];
    return level.source[cell] - (1 + COOLING) * own + level.coupling * (around - 4 * own);
}

__device__ float relaxed(const Level &level, const float *rise, int x, int y) {
    return rise[y * level.side + x] + DAMPING * residual_at(level, rise, x, y) / (1 + COOLING + 4 * level.coupling);
}

__global__ void dissipate(Level level, const float *activity, float clock_rate) {
    int cell = (blockIdx.y * TILE + threadIdx.y) * SIDE + blockIdx.x * TILE + threadIdx.x;
    float leakage = 0.05f * expf(level.rise[cell] / 50);
    level.source[cell] = level.rise[cell] + leakage + activity[cell] * clock_rate * clock_rate;
}

__global__ void jacobi(Level level, float *out, const float *in) {
    int x = blockIdx.x * TILE + threadIdx.x, y = blockIdx.y * TILE + threadIdx.y;
    out[y * level.side + x] = relaxed(level, in, x, y);
}

__global__ void restrict_residual(Level coarse, Level fine) {
    int x = blockIdx.x * TILE + threadIdx.x, y = blockIdx.y * TILE + threadIdx.y;
    float total = 0;
    for (int corner = 0; corner < 4; corner++)
        total += residual_at(fine, fine.rise, 2 * x + corner % 2, 2 * y + corner / 2);
    coarse.source[y * coarse.side + x] = total / 4;
}

__global__ void add_correction(Level fine, Level coarse) {
    int x = blockIdx.x * TILE + threadIdx.x, y = blockIdx.y * TILE + threadIdx.y;
    int next_x = min(max(x / 2 + (x % 2 ? 1 : -1), 0), coarse.side - 1);
    int next_y = min(max(y / 2 + (y % 2 ? 1 : -1), 0), coarse.side - 1);
    const float *near = coarse.rise + y / 2 * coarse.side, *far = coarse.rise + next_y * coarse.side;
    fine.rise[y * fine.side + x] += (9 * near[x / 2] + 3 * near[next_x] + 3 * far[x / 2] + far[next_x]) / 16;
}

// The coarsest grid fits in one block.
__global__ void __launch_bounds__(COARSE_CELLS) solve_coarsest(Level level) {
    __shared__ float rise[COARSE_CELLS];
    int x = threadIdx.x, y = threadIdx.y;
    float own = 0;
    for (int sweep = 0; sweep < COARSE_SWEEPS; sweep++) {
        rise[y * COARSEST + x] = own;
        __syncthreads();
        own = relaxed(level, rise, x, y);
        __syncthreads();
    }
    level.rise[y * COARSEST + x] = own;
}

// A block for each core.
__global__ void find_peaks(float *peaks, const float *rise) {
    __shared__ float highest[SENSOR_THREADS];
    const float *core = rise + blockIdx.x / CORES_ACROSS * CORE_SIDE * SIDE + blockIdx.x % CORES_ACROSS * CORE_SIDE;
    float peak = 0;
    for (int cell = threadIdx.x; cell < CORE_SIDE * CORE_SIDE; cell += SENSOR_THREADS)
        peak = fmaxf(peak, core[cell / CORE_SIDE * SIDE + cell % CORE_SIDE]);
    highest[threadIdx.x] = peak;
    __syncthreads();
    for (int half = SENSOR_THREADS / 2; half > 0; half /= 2) {
        if (threadIdx.x < half)
            highest[threadIdx.x] = fmaxf(highest[threadIdx.x], highest[threadIdx.x + half]);
        __syncthreads();
    }
    if (threadIdx.x == 0)
        peaks[blockIdx.x] = highest[0];
}

static dim3 tiles_of(const Level &level) {
    return dim3(level.side / TILE, level.side / TILE);
}

static void smooth(const Level &level, cudaStream_t stream) {
    jacobi<<<tiles_of(level), dim3(TILE, TILE), 0, stream>>>(level, level.scratch, level.rise);
    jacobi<<<tiles_of(level), dim3(TILE, TILE), 0, stream>>>(level, level.rise, level.scratch);
}

static void go_down(const Die &die, int depth, cudaStream_t stream) {
    const Level &fine = die.levels[depth], &coarse = die.levels[depth + 1];
    if (depth > 0)
        CHECK(cudaMemsetAsync(fine.rise, 0, sizeof(float) * fine.side * fine.side, stream));
    smooth(fine, stream);
    restrict_residual<<<tiles_of(coarse), dim3(TILE, TILE), 0, stream>>>(coarse, fine);
}

static void solve_bottom(const Die &die, int depth, cudaStream_t stream) {
    solve_coarsest<<<1, dim3(COARSEST, COARSEST), 0, stream>>>(die.levels[depth]);
}

static void go_up(const Die &die, int depth, cudaStream_t stream) {
    const Level &fine = die.levels[depth], &coarse = die.levels[depth + 1];
    add_correction<<<tiles_of(fine), dim3(TILE, TILE), 0, stream>>>(fine, coarse);
    smooth(fine, stream);
}

static void read_sensors(const Die &die, cudaStream_t stream) {
    find_peaks<<<CORES, SENSOR_THREADS, 0, stream>>>(die.peaks, die.levels[0].rise);
    CHECK(cudaMemcpyAsync(die.readings, die.peaks, CORES * sizeof(float), cudaMemcpyDeviceToHost, stream));
}

static void run_cycle(const Die &die, cudaStream_t stream) {
    for (int depth = 0; depth < LEVELS - 1; depth++)
        go_down(die, depth, stream);
    solve_bottom(die, LEVELS - 1, stream);
    for (int depth = LEVELS - 2; depth >= 0; depth--)
        go_up(die, depth, stream);
}

static cudaGraph_t capture(void (*stage)(const Die &, int, cudaStream_t), const Die &die, int depth,
                           cudaStream_t stream) {
    cudaGraph_t graph;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
    stage(die, depth, stream);
    CHECK(cudaStreamEndCapture(stream, &graph));
    return graph;
}

struct Chain {
    cudaGraph_t graph;
    cudaGraphNode_t last;
};

static void append(Chain &chain, cudaGraph_t child) {
    cudaGraphNode_t node;
    CHECK(
        cudaGraphAddChildGraphNode(&node, chain.graph, chain.last ? &chain.last : nullptr, chain.last ? 1 : 0, child));
    CHECK(cudaGraphDestroy(child));
    chain.last = node;
}

static Chain build_cycle(const Die &die, int depth, cudaStream_t stream) {
    if (depth == LEVELS - 1)
        return {capture(solve_bottom, die, depth, stream), nullptr};
    Chain cycle = {};
    CHECK(cudaGraphCreate(&cycle.graph, 0));
    append(cycle, capture(go_down, die, depth, stream));
    append(cycle, build_cycle(die, depth + 1, stream).graph);
    append(cycle, capture(go_up, die, depth, stream));
    return cycle;
}

struct Solver {
    cudaGraphExec_t cycle, last_cycle;
};

static Solver build_solver(const Die &die, cudaStream_t stream) {
    Chain cycle = build_cycle(die, 0, stream), clone;
    CHECK(cudaGraphClone(&clone.graph, cycle.graph));
    CHECK(cudaGraphNodeFindInClone(&clone.last, cycle.last, clone.graph));
    CHECK(
        cudaStreamBeginCaptureToGraph(stream, clone.graph, &clone.last, nullptr, 1, cudaStreamCaptureModeThreadLocal));
    read_sensors(die, stream);
    CHECK(cudaStreamEndCapture(stream, &clone.graph));
    Solver solver;
    CHECK(cudaGraphInstantiate(&solver.cycle, cycle.graph, 0));
    CHECK(cudaGraphInstantiate(&solver.last_cycle, clone.graph, 0));
    CHECK(cudaGraphDestroy(cycle.graph));
    CHECK(cudaGraphDestroy(clone.graph));
    return solver;
}

static float *device_zeros(size_t count) {
    float *values;
    CHECK(cudaMalloc(&values, count * sizeof(float)));
    CHECK(cudaMemset(values, 0, count * sizeof(float)));
    return values;
}

static Die make_die() {
    Die die;
    for (int depth = 0; depth < LEVELS; depth++) {
        int side = SIDE >> depth;
        size_t cells = size_t(side) * side;
        die.levels[depth] = {side, COUPLING / float(1 << 2 * depth), device_zeros(cells), device_zeros(cells),
                             device_zeros(cells)};
    }
    // Each core has its arithmetic units in one corner, and the cores are unevenly loaded.
    std::vector<float> activity(SIDE * SIDE);
    for (int y = 0; y < SIDE; y++) {
        for (int x = 0; x < SIDE; x++) {
            int core = y / CORE_SIDE * CORES_ACROSS + x / CORE_SIDE;
            bool arithmetic = x % CORE_SIDE < CORE_SIDE / 2 && y % CORE_SIDE < CORE_SIDE / 2;
            activity[y * SIDE + x] = (arithmetic ? 5.0f : 0.6f) * (0.4f + 0.1f * float(core * 5 % 7));
        }
    }
    die.activity = device_zeros(activity.size());
    CHECK(cudaMemcpy(die.activity, activity.data(), activity.size() * sizeof(float), cudaMemcpyHostToDevice));
    die.peaks = device_zeros(CORES);
    CHECK(cudaMallocHost(&die.readings, CORES * sizeof(float)));
    return die;
}

int main(int argc, char **argv) {
    const bool eager = argc > 1 && std::strcmp(argv[1], "eager") == 0;
    const int steps = eager ? 200 : 5000;
    const Die die = make_die();
    CHECK(cudaDeviceSynchronize());
    cudaStream_t stream;
    CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    const Solver solver = eager ? Solver{} : build_solver(die, stream);

    float clock_rate = 1;
    auto mean_clock_rate = [&](int count) {
        double total = 0;
        for (int step = 0; step < count; step++) {
            dissipate<<<tiles_of(die.levels[0]), dim3(TILE, TILE), 0, stream>>>(die.levels[0], die.activity,
                                                                                clock_rate);
            if (eager) {
                run_cycle(die, stream);
                run_cycle(die, stream);
                read_sensors(die, stream);
            } else {
                CHECK(cudaGraphLaunch(solver.cycle, stream));
                CHECK(cudaGraphLaunch(solver.last_cycle, stream));
            }
            CHECK(cudaStreamSynchronize(stream));
            float hottest = *std::max_element(die.readings, die.readings + CORES);
            clock_rate = std::clamp(clock_rate + 0.001f * (MOST_RISE - hottest), 0.3f, 1.0f);
            total += clock_rate;
        }
        CHECK(cudaGetLastError());
        return total / count;
    };
    mean_clock_rate(10);
    auto start = std::chrono::steady_clock::now();
    const double sustained = mean_clock_rate(steps);
    std::chrono::duration<double, std::nano> elapsed = std::chrono::steady_clock::now() - start;

    if (!eager) {
        CHECK(cudaGraphExecDestroy(solver.cycle));
        CHECK(cudaGraphExecDestroy(solver.last_cycle));
    }
    std::printf("result %.6f\n", sustained);
    std::printf("step_ns %.0f\n", elapsed.count() / steps);
    return 0;
}
