/* An epidemic moves along a ring of towns. Each day has 96 quarters of an hour, and adds a row to a history. */
#include <cstdio>
#include <cstdlib>
#include <cuda_runtime.h>
#include <vector>

static void check(cudaError_t result) {
    if (result != cudaSuccess) {
        fprintf(stderr, "%s\n", cudaGetErrorString(result));
        exit(1);
    }
}

constexpr int TOWNS = 256, DAYS = 900, QUARTERS = 96;
constexpr float DT = 1.0f / QUARTERS;

__global__ void travel(float *exposure, const float *ill) {
    int i = threadIdx.x;
    exposure[i] = 0.9f * ill[i] + 0.05f * (ill[(i + 1) % TOWNS] + ill[(i + TOWNS - 1) % TOWNS]);
}

__global__ void infect(float *ill, float *immune, const float *exposure) {
    int i = threadIdx.x;
    float caught = 0.3f * exposure[i] * (1 - ill[i] - immune[i]), healed = 0.1f * ill[i];
    ill[i] += DT * (caught - healed);
    immune[i] += DT * (healed - 0.005f * immune[i]);
}

__global__ void count_cases(float *cases, const float *ill, float people) {
    cases[threadIdx.x] = people * ill[threadIdx.x];
}

[[gnu::noinline]] void pass_day(float *ill, float *immune, float *exposure) {
    for (int quarter = 0; quarter < QUARTERS; quarter++) {
        travel<<<1, TOWNS>>>(exposure, ill);
        infect<<<1, TOWNS>>>(ill, immune, exposure);
    }
    check(cudaGetLastError());
}

[[gnu::noinline]] void record_day(float *history, int day, const float *ill) { // hazard: address
    count_cases<<<1, TOWNS>>>(history + day * TOWNS, ill, 20000);
    check(cudaGetLastError());
}

int main() {
    std::vector<float> start(3 * TOWNS), cases(DAYS * TOWNS);
    start[0] = 0.01f;
    float *ill, *history;
    check(cudaMalloc(&ill, start.size() * sizeof(float)));
    check(cudaMalloc(&history, cases.size() * sizeof(float)));
    check(cudaMemcpy(ill, start.data(), start.size() * sizeof(float), cudaMemcpyHostToDevice));
    for (int day = 0; day < DAYS; day++) {
        pass_day(ill, ill + TOWNS, ill + 2 * TOWNS);
        record_day(history, day, ill);
    }
    check(cudaMemcpy(cases.data(), history, cases.size() * sizeof(float), cudaMemcpyDeviceToHost));
    printf("the first town ends with %.0f cases\n", cases[(DAYS - 1) * TOWNS]);
}
