// Evolves a university's exam timetable. The host breeds each generation, and a graph that is built node by node scores
// it, with a branch for each kind of penalty.
#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <cuda_runtime.h>
#include <random>
#include <vector>

#define TRY(call)                                                               \
    do {                                                                        \
        if (cudaError_t error = (call)) {                                       \
            std::fprintf(stderr, "%s: %s\n", #call, cudaGetErrorString(error)); \
            std::exit(1);                                                       \
        }                                                                       \
    } while (0)

constexpr int POPULATION = 192, EXAMS = 640, GENES = POPULATION * EXAMS, PERIODS = 32, PAIRS = 8192, THREADS = 256;
constexpr int SEATS = 2600, MUTATIONS = 2, TOURNAMENT = 3;

struct Pair {
    uint16_t first, second;
    int students; // who sit both
};

struct Problem {
    uint8_t *periods;
    Pair *pairs;
    int *entrants, *spacing, *crowding, *lateness, *cost;
};

__device__ void store_total(int *totals, int value) {
    __shared__ int warps[THREADS / 32];
    value = __reduce_add_sync(0xffffffff, value);
    if (threadIdx.x % 32 == 0)
        warps[threadIdx.x / 32] = value;
    __syncthreads();
    if (threadIdx.x == 0) {
        for (int warp = 1; warp < THREADS / 32; warp++)
            value += warps[warp];
        totals[blockIdx.x] = value;
    }
}

// Carter's penalty, for students whose exams clash or come close together. A block scores one timetable.
__global__ void score_spacing(Problem problem) {
    const uint8_t *periods = problem.periods + blockIdx.x * EXAMS;
    int penalty = 0;
    for (int index = threadIdx.x; index < PAIRS; index += THREADS) {
        Pair pair = problem.pairs[index];
        int gap = abs(periods[pair.first] - periods[pair.second]);
        penalty += pair.students * (gap == 0 ? 500 : 32 >> min(gap, 6));
    }
    store_total(problem.spacing, penalty);
}

__global__ void score_crowding(Problem problem) {
    __shared__ int seated[PERIODS];
    if (threadIdx.x < PERIODS)
        seated[threadIdx.x] = 0;
    __syncthreads();
    for (int exam = threadIdx.x; exam < EXAMS; exam += THREADS)
        atomicAdd(&seated[problem.periods[blockIdx.x * EXAMS + exam]], problem.entrants[exam]);
    __syncthreads();
    store_total(problem.crowding, threadIdx.x < PERIODS ? max(seated[threadIdx.x] - SEATS, 0) : 0);
}

// Large exams should come early, to leave time for marking.
__global__ void score_lateness(Problem problem) {
    int penalty = 0;
    for (int exam = threadIdx.x; exam < EXAMS; exam += THREADS)
        if (problem.entrants[exam] > 180)
            penalty += max(problem.periods[blockIdx.x * EXAMS + exam] - PERIODS / 2, 0);
    store_total(problem.lateness, penalty);
}

__global__ void weigh(Problem problem) {
    int timetable = threadIdx.x;
    problem.cost[timetable] =
        problem.spacing[timetable] + 20 * problem.crowding[timetable] + 10 * problem.lateness[timetable];
}

using Nodes = std::vector<cudaGraphNode_t>;

// Without a graph to add to, the work goes straight to the stream, whose order meets every dependency.
struct Target {
    cudaGraph_t graph;
    cudaStream_t stream;
};

static cudaGraphNode_t copy(Target target, const Nodes &after, void *to, const void *from, size_t bytes,
                            cudaMemcpyKind kind) {
    cudaGraphNode_t node = nullptr;
    TRY(target.graph ? cudaGraphAddMemcpyNode1D(&node, target.graph, after.data(), after.size(), to, from, bytes, kind)
                     : cudaMemcpyAsync(to, from, bytes, kind, target.stream));
    return node;
}

static cudaGraphNode_t launch(Target target, const Nodes &after, void (*kernel)(Problem), int blocks, int threads,
                              Problem problem) {
    void *arguments[] = {&problem};
    cudaKernelNodeParams shape = {};
    shape.func = reinterpret_cast<void *>(kernel);
    shape.gridDim = dim3(blocks);
    shape.blockDim = dim3(threads);
    shape.kernelParams = arguments;
    cudaGraphNode_t node = nullptr;
    TRY(target.graph ? cudaGraphAddKernelNode(&node, target.graph, after.data(), after.size(), &shape)
                     : cudaLaunchKernel(shape.func, shape.gridDim, shape.blockDim, arguments, 0, target.stream));
    return node;
}

static void score(Target target, const Problem &problem, const uint8_t *population, int *costs) {
    const Nodes upload = {copy(target, {}, problem.periods, population, GENES, cudaMemcpyHostToDevice)};
    Nodes penalties;
    for (auto kernel : {score_spacing, score_crowding, score_lateness})
        penalties.push_back(launch(target, upload, kernel, POPULATION, THREADS, problem));
    const Nodes total = {launch(target, penalties, weigh, 1, POPULATION, problem)};
    copy(target, total, costs, problem.cost, POPULATION * sizeof(int), cudaMemcpyDeviceToHost);
}

static Problem make_problem(std::mt19937 &random) {
    std::vector<Pair> pairs(PAIRS);
    std::vector<int> entrants(EXAMS);
    for (Pair &pair : pairs) {
        int first = random() % EXAMS, second = (first + 1 + random() % 60) % EXAMS;
        pair = {uint16_t(first), uint16_t(second), int(1 + random() % 20)};
    }
    for (int &count : entrants)
        count = 20 + random() % 200;
    Problem problem;
    TRY(cudaMalloc(&problem.periods, GENES));
    TRY(cudaMalloc(&problem.pairs, PAIRS * sizeof(Pair)));
    TRY(cudaMalloc(&problem.entrants, EXAMS * sizeof(int)));
    for (int **scores : {&problem.spacing, &problem.crowding, &problem.lateness, &problem.cost})
        TRY(cudaMalloc(scores, POPULATION * sizeof(int)));
    TRY(cudaMemcpy(problem.pairs, pairs.data(), PAIRS * sizeof(Pair), cudaMemcpyHostToDevice));
    TRY(cudaMemcpy(problem.entrants, entrants.data(), EXAMS * sizeof(int), cudaMemcpyHostToDevice));
    TRY(cudaDeviceSynchronize());
    return problem;
}

static int choose_parent(const int *costs, std::mt19937 &random) {
    int winner = random() % POPULATION;
    for (int round = 1; round < TOURNAMENT; round++) {
        int rival = random() % POPULATION;
        winner = costs[rival] < costs[winner] ? rival : winner;
    }
    return winner;
}

// Keeps the best timetable, and replaces the others by uniform crossover and mutation. Returns the best one's cost.
static int breed(uint8_t *population, const int *costs, std::mt19937 &random) {
    static uint8_t parents[POPULATION][EXAMS];
    std::memcpy(parents, population, GENES);
    const int best = std::min_element(costs, costs + POPULATION) - costs;
    std::memcpy(population, parents[best], EXAMS);
    for (uint8_t *child = population + EXAMS; child < population + GENES; child += EXAMS) {
        const uint8_t *couple[] = {parents[choose_parent(costs, random)], parents[choose_parent(costs, random)]};
        for (int first = 0; first < EXAMS; first += 32) {
            uint32_t coins = random();
            for (int exam = first; exam < first + 32; exam++, coins >>= 1)
                child[exam] = couple[coins & 1][exam];
        }
        for (int mutation = 0; mutation < MUTATIONS; mutation++)
            child[random() % EXAMS] = random() % PERIODS;
    }
    return costs[best];
}

int main(int argc, char **argv) {
    const bool eager = argc > 1 && !std::strcmp(argv[1], "eager");
    const int warm_up = 10, steps = eager ? 10000 : 6000;
    std::mt19937 random(0);
    const Problem problem = make_problem(random);
    uint8_t *population;
    int *costs;
    TRY(cudaMallocHost(&population, GENES));
    TRY(cudaMallocHost(&costs, POPULATION * sizeof(int)));
    for (int gene = 0; gene < GENES; gene++)
        population[gene] = random() % PERIODS;

    Target target = {};
    cudaGraphExec_t scoring = nullptr;
    TRY(cudaStreamCreate(&target.stream));
    if (!eager) {
        TRY(cudaGraphCreate(&target.graph, 0));
        score(target, problem, population, costs);
        TRY(cudaGraphInstantiate(&scoring, target.graph, 0));
    }

    int lowest = 0;
    std::chrono::steady_clock::time_point start;
    for (int generation = -warm_up; generation < steps; generation++) {
        if (generation == 0)
            start = std::chrono::steady_clock::now();
        if (eager)
            score(target, problem, population, costs);
        else
            TRY(cudaGraphLaunch(scoring, target.stream));
        TRY(cudaStreamSynchronize(target.stream));
        lowest = breed(population, costs, random);
    }
    const std::chrono::duration<double, std::nano> elapsed = std::chrono::steady_clock::now() - start;
    std::printf("result %d\nstep_ns %.0f\n", lowest, elapsed.count() / steps);
    return 0;
}
