/* Simulates a ladder of resistors, capacitors and diodes. Each time step solves its equations by elimination. */
#include <cstdio>
#include <cstdlib>
#include <cuda_runtime.h>

static void check(cudaError_t result) {
    if (result != cudaSuccess) {
        fprintf(stderr, "%s\n", cudaGetErrorString(result));
        exit(1);
    }
}

constexpr int NODES = 128, COLUMNS = NODES + 1;
constexpr float DT = 1e-5f, LINK = 1e-2f, CAPACITY = 1e-8f / DT;

__global__ void tick(float *time) {
    *time += DT;
}

__global__ void stamp(float *matrix, const float *volts, const float *time) {
    int row = blockIdx.x, column = threadIdx.x;
    float diode = volts[row] > 0.6f ? 2e-3f : 0, entry = abs(row - column) == 1 ? -LINK : 0;
    if (column == row)
        entry = 2 * LINK + CAPACITY + diode;
    if (column == NODES)
        entry = CAPACITY * volts[row] + 0.6f * diode + (row == 0 ? 5 * LINK * sinf(2000 * *time) : 0);
    matrix[row * COLUMNS + column] = entry;
}

__global__ void find_factors(float *factors, const float *matrix, int pivot) {
    int row = threadIdx.x;
    factors[row] = matrix[row * COLUMNS + pivot] / matrix[pivot * COLUMNS + pivot];
}

__global__ void eliminate(float *matrix, const float *factors, int pivot) {
    int row = blockIdx.x, column = pivot + threadIdx.x;
    if (row != pivot)
        matrix[row * COLUMNS + column] -= factors[row] * matrix[pivot * COLUMNS + column];
}

__global__ void read_off(float *volts, const float *matrix) {
    int row = threadIdx.x;
    volts[row] = matrix[row * COLUMNS + NODES] / matrix[row * COLUMNS + row];
}

[[gnu::noinline]] void solve(float *volts, float *matrix, float *factors, cudaStream_t stream) {
    for (int pivot = 0; pivot < NODES; pivot++) {
        find_factors<<<1, NODES, 0, stream>>>(factors, matrix, pivot);
        eliminate<<<NODES, COLUMNS - pivot, 0, stream>>>(matrix, factors, pivot);
    }
    read_off<<<1, NODES, 0, stream>>>(volts, matrix);
    check(cudaGetLastError());
}

int main() {
    float *matrix, *volts, probe;
    cudaStream_t stream;
    check(cudaStreamCreate(&stream));
    check(cudaMalloc(&matrix, NODES * COLUMNS * sizeof *matrix));
    check(cudaMalloc(&volts, (2 * NODES + 1) * sizeof *volts));
    check(cudaMemset(volts, 0, (2 * NODES + 1) * sizeof *volts));
    float *factors = volts + NODES, *time = factors + NODES;
    for (int step = 1; step <= 900; step++) {
        tick<<<1, 1, 0, stream>>>(time);
        stamp<<<NODES, COLUMNS, 0, stream>>>(matrix, volts, time);
        solve(volts, matrix, factors, stream);
        if (step % 100 == 0) {
            check(cudaMemcpy(&probe, volts + 8, sizeof probe, cudaMemcpyDeviceToHost));
            printf("step %d: %.3f V\n", step, probe);
        }
    }
}
