/* A chain of masses sways under a wind that changes with time. A frame is 120 steps of the integrator. */
#include <cstdio>
#include <cstdlib>
#include <cuda_runtime.h>

static void check(cudaError_t result) {
    if (result != cudaSuccess) {
        fprintf(stderr, "%s\n", cudaGetErrorString(result));
        exit(1);
    }
}

constexpr int MASSES = 512, SUBSTEPS = 120;
constexpr float DT = 0.001f;

__global__ void blow(float *loads, float time) {
    loads[threadIdx.x] = sinf(1.3f * time + 0.01f * threadIdx.x);
}

__global__ void kick(float *speeds, const float *sways, const float *loads) {
    int i = threadIdx.x;
    if (i > 0 && i < MASSES - 1)
        speeds[i] += DT * (900 * (sways[i - 1] - 2 * sways[i] + sways[i + 1]) - 0.2f * speeds[i] + loads[i]);
}

__global__ void drift(float *sways, const float *speeds) {
    sways[threadIdx.x] += DT * speeds[threadIdx.x];
}

[[gnu::noinline]] void set_wind(float *loads, float time) { // hazard: value
    blow<<<1, MASSES>>>(loads, time);
    check(cudaGetLastError());
}

[[gnu::noinline]] void integrate(float *sways, float *speeds, const float *loads) {
    for (int i = 0; i < SUBSTEPS; i++) {
        kick<<<1, MASSES>>>(speeds, sways, loads);
        drift<<<1, MASSES>>>(sways, speeds);
    }
    check(cudaGetLastError());
}

int main() {
    float *sways, middle;
    check(cudaMalloc(&sways, 3 * MASSES * sizeof(float)));
    check(cudaMemset(sways, 0, 3 * MASSES * sizeof(float)));
    float *speeds = sways + MASSES, *loads = speeds + MASSES;
    for (int frame = 0; frame < 800; frame++) {
        set_wind(loads, frame * SUBSTEPS * DT);
        integrate(sways, speeds, loads);
        check(cudaDeviceSynchronize());
    }
    check(cudaMemcpy(&middle, sways + MASSES / 2, sizeof middle, cudaMemcpyDeviceToHost));
    printf("the middle is at %.4f\n", middle);
}
