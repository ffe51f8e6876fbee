/* Plain CUDA programs that know nothing of launchtax, to hold `launchtax profile` against.
 *
 *   prediction-programs              lists them
 *   prediction-programs NAME STEPS   runs so many steps, each ending with a wait, and prints the peak memory
 *   prediction-programs NAME time    prints the nanoseconds of a step in streams, and as a graph with the same result
 */
#include <cuda_runtime.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <random>
#include <sys/resource.h>
#include <vector>

#define CHECK(call) check(call, #call)

static void check(cudaError_t result, const char *call) {
    if (result != cudaSuccess) {
        fprintf(stderr, "%s: %s\n", call, cudaGetErrorString(result));
        exit(3);
    }
}

constexpr int VALUES = 1 << 18, SIDE = 1 << 9, THREADS = 256, BRANCHES = 3;
constexpr size_t BYTES = VALUES * sizeof(float);

struct State {
    float *a, *b; /* VALUES each, on the device. A step leaves its result in `a` */
    float *pinned;
    cudaStream_t stream, branches[BRANCHES];
    cudaEvent_t fork, joins[BRANCHES];
};

__device__ int position() {
    return blockIdx.x * blockDim.x + threadIdx.x;
}

__global__ void store(float *to, float value) {
    *to = value;
}

static void flags(const State &s) {
    for (int i = 0; i < 400; i++)
        store<<<1, 1, 0, s.stream>>>(s.a + i, i);
}

__global__ void scale_and_add(float *y, const float *x) {
    y[position()] = 0.5f * y[position()] + x[position()];
}

__global__ void clamp(float *y) {
    y[position()] = fminf(y[position()], 1.5f);
}

static void elementwise_in(cudaStream_t stream, float *y, const float *x, int pairs) {
    for (int i = 0; i < pairs; i++) {
        scale_and_add<<<1, 64, 0, stream>>>(y, x);
        clamp<<<1, 64, 0, stream>>>(y);
    }
}

static void elementwise(const State &s) {
    elementwise_in(s.stream, s.a, s.b, 150);
}

static void branches(const State &s) {
    CHECK(cudaEventRecord(s.fork, s.stream));
    for (int i = 0; i < BRANCHES; i++) {
        CHECK(cudaStreamWaitEvent(s.branches[i], s.fork));
        elementwise_in(s.branches[i], s.a + THREADS * i, s.b, 50);
        CHECK(cudaEventRecord(s.joins[i], s.branches[i]));
        CHECK(cudaStreamWaitEvent(s.stream, s.joins[i]));
    }
}

__global__ void relax(float *to, const float *from) {
    int i = position(), x = i % SIDE, y = i / SIDE;
    bool edge = x == 0 || y == 0 || x == SIDE - 1 || y == SIDE - 1;
    to[i] = edge ? from[i] : 0.25f * (from[i - 1] + from[i + 1] + from[i - SIDE] + from[i + SIDE]);
}

static void jacobi(const State &s) {
    for (int i = 0; i < 60; i++) {
        relax<<<VALUES / THREADS, THREADS, 0, s.stream>>>(s.b, s.a);
        relax<<<VALUES / THREADS, THREADS, 0, s.stream>>>(s.a, s.b);
    }
    CHECK(cudaMemcpyAsync(s.pinned, s.a + VALUES / 2, SIDE * sizeof(float), cudaMemcpyDeviceToHost, s.stream));
}

__global__ void exchange(float *keys, int run, int distance) {
    int i = position(), partner = i ^ distance;
    if (partner < i)
        return;
    float own = keys[i], other = keys[partner];
    if ((own > other) == ((i & run) == 0)) {
        keys[i] = other;
        keys[partner] = own;
    }
}

static void bitonic_sort(const State &s) {
    constexpr int KEYS = 1 << 16;
    CHECK(cudaMemcpyAsync(s.a, s.b, KEYS * sizeof(float), cudaMemcpyDeviceToDevice, s.stream));
    for (int run = 2; run <= KEYS; run *= 2)
        for (int distance = run / 2; distance > 0; distance /= 2)
            exchange<<<KEYS / THREADS, THREADS, 0, s.stream>>>(s.a, run, distance);
}

constexpr int BODIES = 1 << 15;

__global__ void attract(float4 *pulls, const float4 *bodies) {
    float4 own = bodies[position()], pull = {};
    for (int i = 0; i < BODIES; i++) {
        float4 other = bodies[i];
        float x = other.x - own.x, y = other.y - own.y, z = other.z - own.z;
        float inverse = rsqrtf(x * x + y * y + z * z + 0.01f), strength = other.w * inverse * inverse * inverse;
        pull = {pull.x + x * strength, pull.y + y * strength, pull.z + z * strength, 0};
    }
    pulls[position()] = pull;
}

__global__ void drift(float *coordinates, const float *pulls) {
    coordinates[position()] += 1e-9f * pulls[position()];
}

static void n_body(const State &s) {
    for (int i = 0; i < 2; i++) {
        attract<<<BODIES / THREADS, THREADS, 0, s.stream>>>((float4 *)s.b, (const float4 *)s.a);
        drift<<<4 * BODIES / THREADS, THREADS, 0, s.stream>>>(s.a, s.b);
    }
}

/* Conjugate gradients on a chain of springs. The scalars stay on the device, and every sum has a fixed order. */
constexpr int UNKNOWNS = 1 << 14, DOT_THREADS = 1024;

__global__ void apply_springs(float *to, const float *from) {
    int i = position();
    to[i] = 2.01f * from[i] - (i > 0 ? from[i - 1] : 0) - (i < UNKNOWNS - 1 ? from[i + 1] : 0);
}

__global__ void dot(float *result, const float *x, const float *y) {
    __shared__ float sums[DOT_THREADS];
    float sum = 0;
    for (int i = threadIdx.x; i < UNKNOWNS; i += DOT_THREADS)
        sum += x[i] * y[i];
    sums[threadIdx.x] = sum;
    for (int half = DOT_THREADS / 2; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half)
            sums[threadIdx.x] += sums[threadIdx.x + half];
    }
    if (threadIdx.x == 0)
        *result = sums[0];
}

__global__ void add_scaled(float *to, const float *x, const float *y, const float *above, const float *below,
                           int sign) {
    to[position()] = x[position()] + sign * *above / *below * y[position()];
}

static void conjugate_gradients(const State &s) {
    constexpr int BLOCKS = UNKNOWNS / THREADS;
    float *x = s.a, *residual = x + UNKNOWNS, *direction = residual + UNKNOWNS, *image = direction + UNKNOWNS;
    float *norm = image + UNKNOWNS, *next_norm = norm + 1, *curvature = norm + 2;
    CHECK(cudaMemsetAsync(x, 0, UNKNOWNS * sizeof(float), s.stream));
    for (float *vector : {residual, direction})
        CHECK(cudaMemcpyAsync(vector, s.b, UNKNOWNS * sizeof(float), cudaMemcpyDeviceToDevice, s.stream));
    dot<<<1, DOT_THREADS, 0, s.stream>>>(norm, residual, residual);
    for (int i = 0; i < 30; i++) {
        apply_springs<<<BLOCKS, THREADS, 0, s.stream>>>(image, direction);
        dot<<<1, DOT_THREADS, 0, s.stream>>>(curvature, direction, image);
        add_scaled<<<BLOCKS, THREADS, 0, s.stream>>>(x, x, direction, norm, curvature, 1);
        add_scaled<<<BLOCKS, THREADS, 0, s.stream>>>(residual, residual, image, norm, curvature, -1);
        dot<<<1, DOT_THREADS, 0, s.stream>>>(next_norm, residual, residual);
        add_scaled<<<BLOCKS, THREADS, 0, s.stream>>>(direction, residual, direction, next_norm, norm, 1);
        std::swap(norm, next_norm);
    }
    CHECK(cudaMemcpyAsync(s.pinned, norm, sizeof(float), cudaMemcpyDeviceToHost, s.stream));
}

/* The cheapest path through a grid of costs, by anti-diagonals, so that the launches grow and then shrink. */
constexpr int PATH_SIDE = 128;

__global__ void extend_paths(float *best, const float *costs, int diagonal, int first_row) {
    int y = first_row + position(), x = diagonal - y, i = y * SIDE + x;
    if (y < PATH_SIDE && x >= 0)
        best[i] = costs[i] + (x && y ? fminf(best[i - SIDE - 1], fminf(best[i - 1], best[i - SIDE])) : 0);
}

static void wavefront(const State &s) {
    for (int diagonal = 0; diagonal < 2 * PATH_SIDE - 1; diagonal++) {
        int first_row = std::max(diagonal - PATH_SIDE + 1, 0), cells = diagonal + 1 - 2 * first_row;
        extend_paths<<<(cells + 31) / 32, 32, 0, s.stream>>>(s.a, s.b, diagonal, first_row);
    }
}

/* Passes down and up a pyramid of images, as a multigrid cycle makes them. A level follows the next finer in memory. */
__global__ void smooth(float *to, const float *from, int side) {
    int i = position(), x = i % side, y = i / side, last = side - 1;
    to[i] = 0.25f * (from[y * side + ((x + 1) & last)] + from[y * side + ((x + last) & last)] +
                     from[((y + 1) & last) * side + x] + from[((y + last) & last) * side + x]);
}

__global__ void coarsen(float *coarse, const float *fine, int side) {
    const float *corner = fine + position() / side * 4 * side + position() % side * 2;
    coarse[position()] = 0.25f * (corner[0] + corner[1] + corner[2 * side] + corner[2 * side + 1]);
}

__global__ void refine(float *fine, const float *coarse, int side) {
    int i = position();
    fine[i] = 0.5f * (fine[i] + coarse[i / side / 2 * (side / 2) + i % side / 2]);
}

static void cycle(const State &s, float *level, int side) {
    int cells = side * side, threads = std::min(cells / 4, THREADS);
    auto smooth_twice = [&] {
        smooth<<<cells / threads, threads, 0, s.stream>>>(s.b, level, side);
        smooth<<<cells / threads, threads, 0, s.stream>>>(level, s.b, side);
    };
    smooth_twice();
    if (side == 4)
        return;
    coarsen<<<cells / 4 / threads, threads, 0, s.stream>>>(level + cells, level, side / 2);
    cycle(s, level + cells, side / 2);
    refine<<<cells / threads, threads, 0, s.stream>>>(level, level + cells, side);
    smooth_twice();
}

static void multigrid(const State &s) {
    cycle(s, s.a, SIDE / 2);
}

/* One pass of Stockham's transform, over each row of `length` complex numbers. */
__global__ void butterflies(float2 *to, const float2 *from, int length, int span) {
    int pair = position() % (length / 2), row = position() / (length / 2) * length, in_span = pair % span;
    float2 a = from[row + pair], b = from[row + pair + length / 2];
    constexpr float KEEPS_NORM = 0.70710678f;
    float sine, cosine;
    sincospif(-float(in_span) / span, &sine, &cosine);
    b = {b.x * cosine - b.y * sine, b.x * sine + b.y * cosine};
    to[row + 2 * pair - in_span] = {KEEPS_NORM * (a.x + b.x), KEEPS_NORM * (a.y + b.y)};
    to[row + 2 * pair - in_span + span] = {KEEPS_NORM * (a.x - b.x), KEEPS_NORM * (a.y - b.y)};
}

static void fft(const State &s) {
    constexpr int LENGTH = 1 << 12, ROWS = 8;
    float2 *from = (float2 *)s.a, *to = (float2 *)s.b;
    for (int repeat = 0; repeat < 8; repeat++) {
        for (int span = 1; span < LENGTH; span *= 2) {
            butterflies<<<ROWS * LENGTH / 2 / THREADS, THREADS, 0, s.stream>>>(to, from, LENGTH, span);
            std::swap(from, to);
        }
    }
}

constexpr int CENTRES = 64, FIXED_ONE = 1 << 12;

/* The sums are integers, so that their order does not matter. */
__global__ void assign(int3 *sums, const float2 *points, const float2 *centres) {
    float2 point = points[position()];
    float least = INFINITY;
    int nearest = 0;
    for (int i = 0; i < CENTRES; i++) {
        float distance = hypotf(point.x - centres[i].x, point.y - centres[i].y);
        nearest = distance < least ? i : nearest;
        least = fminf(distance, least);
    }
    atomicAdd(&sums[nearest].x, int(point.x * FIXED_ONE));
    atomicAdd(&sums[nearest].y, int(point.y * FIXED_ONE));
    atomicAdd(&sums[nearest].z, FIXED_ONE);
}

__global__ void recentre(float2 *centres, const int3 *sums) {
    int3 sum = sums[position()];
    if (sum.z)
        centres[position()] = {float(sum.x) / sum.z, float(sum.y) / sum.z};
}

static void k_means(const State &s) {
    constexpr int POINTS = 1 << 11;
    int3 *sums = (int3 *)(s.a + VALUES / 2);
    for (int i = 0; i < 25; i++) {
        CHECK(cudaMemsetAsync(sums, 0, CENTRES * sizeof *sums, s.stream));
        assign<<<POINTS / THREADS, THREADS, 0, s.stream>>>(sums, (float2 *)s.b, (float2 *)s.a);
        recentre<<<1, CENTRES, 0, s.stream>>>((float2 *)s.a, sums);
    }
}

__global__ void shorten_paths(float *distances, int nodes, int through) {
    int from = position() / nodes, to = position() % nodes;
    if (from != through && to != through)
        distances[position()] =
            fminf(distances[position()], distances[from * nodes + through] + distances[through * nodes + to]);
}

static void shortest_paths(const State &s) {
    constexpr int NODES = 192;
    CHECK(cudaMemcpyAsync(s.a, s.b, NODES * NODES * sizeof(float), cudaMemcpyDeviceToDevice, s.stream));
    for (int through = 0; through < NODES; through++)
        shorten_paths<<<NODES * NODES / THREADS, THREADS, 0, s.stream>>>(s.a, NODES, through);
}

static const struct Program {
    const char *name;
    void (*step)(const State &);
} programs[] = {{"flags", flags},
                {"elementwise", elementwise},
                {"branches", branches},
                {"jacobi", jacobi},
                {"bitonic-sort", bitonic_sort},
                {"n-body", n_body},
                {"conjugate-gradients", conjugate_gradients},
                {"wavefront", wavefront},
                {"multigrid", multigrid},
                {"fft", fft},
                {"k-means", k_means},
                {"shortest-paths", shortest_paths}};

static void fill(const State &s) {
    std::mt19937 generator(1);
    std::vector<float> values(VALUES);
    for (float *buffer : {s.a, s.b}) {
        std::generate(values.begin(), values.end(), [&] { return std::generate_canonical<float, 24>(generator); });
        CHECK(cudaMemcpy(buffer, values.data(), BYTES, cudaMemcpyHostToDevice));
    }
    CHECK(cudaDeviceSynchronize());
}

static State create_state() {
    State s;
    CHECK(cudaMalloc(&s.a, BYTES));
    CHECK(cudaMalloc(&s.b, BYTES));
    CHECK(cudaMallocHost(&s.pinned, BYTES));
    CHECK(cudaStreamCreateWithFlags(&s.stream, cudaStreamNonBlocking));
    CHECK(cudaEventCreateWithFlags(&s.fork, cudaEventDisableTiming));
    for (int i = 0; i < BRANCHES; i++) {
        CHECK(cudaStreamCreateWithFlags(&s.branches[i], cudaStreamNonBlocking));
        CHECK(cudaEventCreateWithFlags(&s.joins[i], cudaEventDisableTiming));
    }
    fill(s);
    return s;
}

/* Of the last three quarters. */
static double median_ns(const State &s, const std::function<void()> &issue, long steps) {
    std::vector<double> times;
    for (long i = 0; i < steps; i++) {
        auto start = std::chrono::steady_clock::now();
        issue();
        CHECK(cudaStreamSynchronize(s.stream));
        times.push_back(std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count());
    }
    CHECK(cudaGetLastError());
    std::sort(times.begin() + steps / 4, times.end());
    return times[steps * 5 / 8];
}

static std::vector<float> result_of(const State &s, const std::function<void()> &issue) {
    std::vector<float> values(VALUES);
    fill(s);
    median_ns(s, issue, 1);
    CHECK(cudaMemcpy(values.data(), s.a, BYTES, cudaMemcpyDeviceToHost));
    return values;
}

static int time_both(const State &s, const std::function<void()> &eager) {
    std::vector<float> before = result_of(s, [] {}), wanted = result_of(s, eager);
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    CHECK(cudaStreamBeginCapture(s.stream, cudaStreamCaptureModeGlobal));
    eager();
    CHECK(cudaStreamEndCapture(s.stream, &graph));
    CHECK(cudaGraphInstantiateWithFlags(&executable, graph, 0));
    auto replay = [&] { CHECK(cudaGraphLaunch(executable, s.stream)); };
    if (wanted == before || result_of(s, replay) != wanted) {
        fprintf(stderr, "the step does nothing, or its graph gives another result\n");
        return 1;
    }
    double eager_ns = median_ns(s, eager, 1000); /* long enough to outlast a slow or fast spell of the host */
    printf("%.0f %.0f\n", eager_ns, median_ns(s, replay, 200));
    return 0;
}

int main(int argc, char **argv) {
    for (const Program &program : programs) {
        if (argc == 1)
            puts(program.name);
        if (argc != 3 || strcmp(argv[1], program.name) != 0 || (strcmp(argv[2], "time") != 0 && atol(argv[2]) < 1))
            continue;
        State s = create_state();
        auto eager = [&] { program.step(s); };
        if (strcmp(argv[2], "time") == 0)
            return time_both(s, eager);
        double ns = median_ns(s, eager, atol(argv[2]));
        rusage usage;
        getrusage(RUSAGE_SELF, &usage);
        printf("%.0f ns a step, %ld MB at most\n", ns, usage.ru_maxrss / 1000);
        return 0;
    }
    if (argc > 1)
        fprintf(stderr, "usage: %s [NAME STEPS|time]\n", argv[0]);
    return argc > 1 ? 2 : 0;
}
