/* A flag flutters in the wind. Each frame moves the cloth, then pulls its threads back to their length. */
#include <cstdio>
#include <cstdlib>
#include <cuda_runtime.h>
#include <utility>

static void check(cudaError_t result) {
    if (result != cudaSuccess) {
        fprintf(stderr, "%s\n", cudaGetErrorString(result));
        exit(1);
    }
}

constexpr int COLUMNS = 96, ROWS = 64, POINTS = COLUMNS * ROWS, PASSES = 24;
constexpr float GAP = 0.02f, DT = 1.0f / 240;
static_assert(PASSES % 2 == 0, "the last pass must write the cloth itself");

struct Flag {
    float3 *points, *previous, *scratch;
    float *time;
    cudaStream_t stream;
};

__global__ void hoist(float3 *points, float3 *previous) {
    int i = blockIdx.x * COLUMNS + threadIdx.x;
    points[i] = previous[i] = make_float3(threadIdx.x * GAP, blockIdx.x * GAP, 0);
}

__global__ void tick(float *time) {
    *time += DT;
}

__global__ void blow(float3 *points, float3 *previous, const float *time) {
    if (threadIdx.x == 0)
        return;
    int i = blockIdx.x * COLUMNS + threadIdx.x;
    float3 p = points[i], q = previous[i];
    previous[i] = p;
    points[i] = make_float3(p.x + 0.99f * (p.x - q.x) + 14 * DT * DT, p.y + 0.99f * (p.y - q.y) - 9.8f * DT * DT,
                            p.z + 0.99f * (p.z - q.z) + 8 * sinf(6 * *time - 5 * p.x) * DT * DT);
}

__global__ void tighten(float3 *to, const float3 *from) {
    int column = threadIdx.x, row = blockIdx.x, i = row * COLUMNS + column;
    float3 p = from[i], moved = p;
    for (int side = 0; side < 4 && column > 0; side++) {
        int x = column + (side == 0) - (side == 1), y = row + (side == 2) - (side == 3);
        if (x >= COLUMNS || y < 0 || y >= ROWS)
            continue;
        float3 q = from[y * COLUMNS + x], d = make_float3(q.x - p.x, q.y - p.y, q.z - p.z);
        float pull = 0.25f * (1 - GAP / fmaxf(norm3df(d.x, d.y, d.z), 1e-6f));
        moved = make_float3(moved.x + pull * d.x, moved.y + pull * d.y, moved.z + pull * d.z);
    }
    to[i] = moved;
}

[[gnu::noinline]] void apply_forces(const Flag &flag) {
    tick<<<1, 1, 0, flag.stream>>>(flag.time);
    blow<<<ROWS, COLUMNS, 0, flag.stream>>>(flag.points, flag.previous, flag.time);
    check(cudaGetLastError());
}

[[gnu::noinline]] void solve_constraints(const Flag &flag) {
    float3 *from = flag.points, *to = flag.scratch;
    for (int pass = 0; pass < PASSES; pass++) {
        tighten<<<ROWS, COLUMNS, 0, flag.stream>>>(to, from);
        std::swap(from, to);
    }
    check(cudaGetLastError());
}

int main() {
    Flag flag;
    check(cudaStreamCreate(&flag.stream));
    for (float3 **array : {&flag.points, &flag.previous, &flag.scratch})
        check(cudaMalloc(array, POINTS * sizeof(float3)));
    check(cudaMalloc(&flag.time, sizeof(float)));
    check(cudaMemset(flag.time, 0, sizeof(float)));
    hoist<<<ROWS, COLUMNS, 0, flag.stream>>>(flag.points, flag.previous);
    for (int frame = 1; frame <= 800; frame++) {
        apply_forces(flag);
        solve_constraints(flag);
        if (frame % 200 == 0) {
            float3 tip;
            check(cudaMemcpy(&tip, flag.points + POINTS - 1, sizeof tip, cudaMemcpyDeviceToHost));
            printf("frame %d: the tip is at %.3f %.3f %.3f\n", frame, tip.x, tip.y, tip.z);
        }
    }
}
