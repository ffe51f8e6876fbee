// Optimises a radiotherapy plan against errors in the patient's position. The dose in each position is a child graph,
// cloned from the nominal one, and the step size is a kernel's argument that is updated before every launch.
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

constexpr int SIDE = 256, VOXELS = SIDE * SIDE, POSITIONS = 3, DOSES = POSITIONS * VOXELS;
constexpr int BEAMS = 9, LEAVES = 64, BEAMLETS = BEAMS * LEAVES, THREADS = 256, BLOCKS = DOSES / THREADS;
constexpr float LEAF_WIDTH = 3, REACH = 3, ABSORPTION = 0.004f, SETUP_ERROR = 4;
constexpr float FRACTION_DOSE = 2, FIRST_STEP = 0.002f;

struct Plan {
    float2 *directions;
    float *fluence;
    // One slice of each of these for every position.
    float *dose, *factor, *miss, *slope;
    float *alpha_beta, *goal, *least_miss, *importance;
};

__host__ __device__ float offset_of(int position) {
    return position == 0 ? 0 : position == 1 ? SETUP_ERROR : -SETUP_ERROR;
}

// Where a voxel lies as a beam sees it: across it in leaves, and along it in voxels.
__device__ float2 in_beam(int voxel, int position, float2 direction) {
    float x = voxel % SIDE - SIDE / 2 + offset_of(position), y = voxel / SIDE - SIDE / 2;
    return make_float2((y * direction.x - x * direction.y) / LEAF_WIDTH + LEAVES / 2,
                       x * direction.x + y * direction.y);
}

__device__ float influence(float2 place, int leaf) {
    float aside = place.x - leaf;
    return fabsf(aside) < REACH ? expf(-0.7f * aside * aside - ABSORPTION * (place.y + SIDE / 2)) : 0;
}

__global__ void deposit(Plan plan, int position) {
    int voxel = blockIdx.x * THREADS + threadIdx.x;
    float dose = 0;
    for (int beam = 0; beam < BEAMS; beam++) {
        float2 place = in_beam(voxel, position, plan.directions[beam]);
        int first = max(int(ceilf(place.x - REACH)), 0), last = min(int(floorf(place.x + REACH)), LEAVES - 1);
        for (int leaf = first; leaf <= last; leaf++)
            dose += influence(place, leaf) * plan.fluence[beam * LEAVES + leaf];
    }
    plan.dose[position * VOXELS + voxel] = dose;
}

__device__ int item() {
    return blockIdx.x * THREADS + threadIdx.x;
}

__global__ void quotient(float *out, const float *above, const float *below) {
    out[item()] = above[item()] / below[item()];
}

__global__ void affine(float *out, float scale, const float *in, float constant) {
    out[item()] = scale * in[item()] + constant;
}

__global__ void product(float *out, const float *left, const float *right) {
    out[item()] = left[item()] * right[item()];
}

__global__ void subtract(float *values, const float *amounts) {
    values[item()] -= amounts[item()];
}

__global__ void at_least(float *values, const float *floors) {
    values[item()] = fmaxf(values[item()], floors[item()]);
}

__global__ void soften(float *values) {
    values[item()] = tanhf(values[item()]);
}

__global__ void penalty_slope_at_once(Plan plan) {
    float dose = plan.dose[item()], factor = dose / plan.alpha_beta[item()];
    float miss = fmaxf((factor + 1) * dose - plan.goal[item()], plan.least_miss[item()]);
    plan.slope[item()] = (2 * factor + 1) * (tanhf(miss) * plan.importance[item()]);
}

// A block for each beamlet gathers its gradient, and takes a step that leaves its fluence positive.
__global__ void descend(Plan plan, float step_size) {
    __shared__ float partial[THREADS];
    const float2 direction = plan.directions[blockIdx.x / LEAVES];
    const int leaf = blockIdx.x % LEAVES;
    float total = 0;
    for (int position = 0; position < POSITIONS; position++) {
        for (int row = 0; row < SIDE; row++) {
            int voxel = row * SIDE + threadIdx.x;
            total += influence(in_beam(voxel, position, direction), leaf) * plan.slope[position * VOXELS + voxel];
        }
    }
    partial[threadIdx.x] = total;
    __syncthreads();
    for (int half = THREADS / 2; half > 0; half /= 2) {
        if (threadIdx.x < half)
            partial[threadIdx.x] += partial[threadIdx.x + half];
        __syncthreads();
    }
    if (threadIdx.x == 0)
        plan.fluence[blockIdx.x] = fmaxf(plan.fluence[blockIdx.x] - step_size * partial[0] / (POSITIONS * BEAMS), 0.0f);
}
static_assert(THREADS == SIDE, "descend has a thread for each column");

static void compute_dose(const Plan &plan, int position, cudaStream_t stream) {
    deposit<<<VOXELS / THREADS, THREADS, 0, stream>>>(plan, position);
}

// The penalty is log cosh of the miss in biologically effective dose, which is dose (1 + dose / alpha_beta).
static void penalty_slope(const Plan &plan, cudaStream_t stream) {
    quotient<<<BLOCKS, THREADS, 0, stream>>>(plan.factor, plan.dose, plan.alpha_beta);
    affine<<<BLOCKS, THREADS, 0, stream>>>(plan.miss, 1, plan.factor, 1);
    product<<<BLOCKS, THREADS, 0, stream>>>(plan.miss, plan.miss, plan.dose);
    subtract<<<BLOCKS, THREADS, 0, stream>>>(plan.miss, plan.goal);
    at_least<<<BLOCKS, THREADS, 0, stream>>>(plan.miss, plan.least_miss);
    soften<<<BLOCKS, THREADS, 0, stream>>>(plan.miss);
    product<<<BLOCKS, THREADS, 0, stream>>>(plan.miss, plan.miss, plan.importance);
    affine<<<BLOCKS, THREADS, 0, stream>>>(plan.slope, 2, plan.factor, 1);
    product<<<BLOCKS, THREADS, 0, stream>>>(plan.slope, plan.slope, plan.miss);
}

static void improve(const Plan &plan, float step_size, bool at_once, cudaStream_t stream) {
    if (at_once)
        penalty_slope_at_once<<<BLOCKS, THREADS, 0, stream>>>(plan);
    else
        penalty_slope(plan, stream);
    descend<<<BEAMLETS, THREADS, 0, stream>>>(plan, step_size);
}

static cudaKernelNodeParams launch_of(void *kernel, int blocks, void **arguments) {
    cudaKernelNodeParams parameters = {};
    parameters.func = kernel;
    parameters.gridDim = dim3(blocks);
    parameters.blockDim = dim3(THREADS);
    parameters.kernelParams = arguments;
    return parameters;
}

static cudaGraphNode_t last_node(cudaGraph_t graph) {
    size_t count = 0;
    CHECK(cudaGraphGetNodes(graph, nullptr, &count));
    std::vector<cudaGraphNode_t> nodes(count);
    CHECK(cudaGraphGetNodes(graph, nodes.data(), &count));
    for (cudaGraphNode_t node : nodes) {
        size_t dependents = 0;
        CHECK(cudaGraphNodeGetDependentNodes(node, nullptr, nullptr, &dependents));
        if (dependents == 0)
            return node;
    }
    return nullptr;
}

struct Iteration {
    cudaGraph_t graph;
    cudaGraphNode_t descent;
    cudaGraphExec_t executable;
};

static Iteration build_iteration(Plan plan, bool at_once, cudaStream_t stream) {
    cudaGraph_t nominal;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
    compute_dose(plan, 0, stream);
    CHECK(cudaStreamEndCapture(stream, &nominal));

    Iteration iteration;
    cudaGraphNode_t doses[POSITIONS];
    CHECK(cudaGraphCreate(&iteration.graph, 0));
    CHECK(cudaGraphAddChildGraphNode(&doses[0], iteration.graph, nullptr, 0, nominal));
    for (int position = 1; position < POSITIONS; position++) {
        cudaGraph_t shifted;
        CHECK(cudaGraphClone(&shifted, nominal));
        void *arguments[] = {&plan, &position};
        const auto parameters = launch_of(reinterpret_cast<void *>(deposit), VOXELS / THREADS, arguments);
        CHECK(cudaGraphKernelNodeSetParams(last_node(shifted), &parameters));
        CHECK(cudaGraphAddChildGraphNode(&doses[position], iteration.graph, nullptr, 0, shifted));
        CHECK(cudaGraphDestroy(shifted));
    }
    CHECK(cudaGraphDestroy(nominal));

    CHECK(cudaStreamBeginCaptureToGraph(stream, iteration.graph, doses, nullptr, POSITIONS,
                                        cudaStreamCaptureModeThreadLocal));
    improve(plan, FIRST_STEP, at_once, stream);
    CHECK(cudaStreamEndCapture(stream, &iteration.graph));
    iteration.descent = last_node(iteration.graph);
    CHECK(cudaGraphInstantiate(&iteration.executable, iteration.graph, 0));
    return iteration;
}

static void launch(const Iteration &iteration, Plan plan, float step_size, cudaStream_t stream) {
    void *arguments[] = {&plan, &step_size};
    const auto parameters = launch_of(reinterpret_cast<void *>(descend), BEAMLETS, arguments);
    CHECK(cudaGraphExecKernelNodeSetParams(iteration.executable, iteration.descent, &parameters));
    CHECK(cudaGraphLaunch(iteration.executable, stream));
}

enum Tissue { AIR, HEALTHY, CORD, TUMOUR };

// A tumour that curls around the spinal cord.
static Tissue tissue_at(int voxel) {
    float x = voxel % SIDE - SIDE / 2, y = voxel / SIDE - SIDE / 2, radius = std::hypot(x, y);
    if (radius < 12)
        return CORD;
    if (radius > 28 && radius < 60 && y < 15)
        return TUMOUR;
    return radius < 120 ? HEALTHY : AIR;
}

template <typename Value> static Value *on_device(const std::vector<Value> &values) {
    Value *copy;
    CHECK(cudaMalloc(&copy, values.size() * sizeof(Value)));
    CHECK(cudaMemcpy(copy, values.data(), values.size() * sizeof(Value), cudaMemcpyHostToDevice));
    return copy;
}

static float *by_tissue(float air, float healthy, float cord, float tumour) {
    const float choices[] = {air, healthy, cord, tumour};
    std::vector<float> values(DOSES);
    for (int index = 0; index < DOSES; index++)
        values[index] = choices[tissue_at(index % VOXELS)];
    return on_device(values);
}

static Plan make_plan() {
    std::vector<float2> directions;
    for (int beam = 0; beam < BEAMS; beam++) {
        float angle = 6.2831853f * beam / BEAMS;
        directions.push_back(make_float2(std::cos(angle), std::sin(angle)));
    }
    Plan plan;
    plan.directions = on_device(directions);
    plan.fluence = on_device(std::vector<float>(BEAMLETS, 0.1f));
    for (float **values : {&plan.dose, &plan.factor, &plan.miss, &plan.slope})
        CHECK(cudaMalloc(values, DOSES * sizeof(float)));
    plan.alpha_beta = by_tissue(3, 3, 2, 10);
    plan.goal = by_tissue(0, 1.2f, 0.6f, FRACTION_DOSE * (1 + FRACTION_DOSE / 10));
    plan.least_miss = by_tissue(0, 0, 0, -100); // only the tumour can get too little
    plan.importance = by_tissue(0, 0.1f, 1, 1);
    return plan;
}

static double mean_tumour_dose(const Plan &plan) {
    std::vector<float> dose(VOXELS);
    CHECK(cudaMemcpy(dose.data(), plan.dose, VOXELS * sizeof(float), cudaMemcpyDeviceToHost));
    double total = 0, count = 0;
    for (int voxel = 0; voxel < VOXELS; voxel++) {
        if (tissue_at(voxel) == TUMOUR) {
            total += dose[voxel];
            count++;
        }
    }
    return total / count;
}

int main(int argc, char **argv) {
    const bool eager = argc > 1 && std::strcmp(argv[1], "eager") == 0;
    const bool at_once = argc > 1 && std::strcmp(argv[1], "fused") == 0;
    const int warm_up = 10, steps = 5500;
    const Plan plan = make_plan();
    CHECK(cudaDeviceSynchronize());
    cudaStream_t stream;
    CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    const Iteration iteration = eager ? Iteration{} : build_iteration(plan, at_once, stream);

    auto optimise = [&](int first, int count) {
        for (int step = first; step < first + count; step++) {
            const float step_size = FIRST_STEP / std::sqrt(1 + step / 100.0f);
            if (eager) {
                for (int position = 0; position < POSITIONS; position++)
                    compute_dose(plan, position, stream);
                improve(plan, step_size, at_once, stream);
            } else {
                launch(iteration, plan, step_size, stream);
            }
        }
        CHECK(cudaStreamSynchronize(stream));
        CHECK(cudaGetLastError());
    };
    optimise(0, warm_up);
    auto start = std::chrono::steady_clock::now();
    optimise(warm_up, steps);
    std::chrono::duration<double, std::nano> elapsed = std::chrono::steady_clock::now() - start;

    if (!eager) {
        CHECK(cudaGraphExecDestroy(iteration.executable));
        CHECK(cudaGraphDestroy(iteration.graph));
    }
    std::printf("result %.6f\n", mean_tumour_dose(plan));
    std::printf("step_ns %.0f\n", elapsed.count() / steps);
    return 0;
}
