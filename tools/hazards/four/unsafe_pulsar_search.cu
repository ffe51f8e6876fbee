/* Searches a radio recording for dispersed pulses, one block of samples after another. */
#include <algorithm>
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

constexpr int CHANNELS = 32, SAMPLES = 256, MOST_DELAY = 64, SPAN = SAMPLES + MOST_DELAY, TRIALS = 64, BLOCKS = 600;

struct Search {
    float *clean, *series, *smooth;
    int *strongest;
};

__global__ void remove_interference(float *clean, const unsigned char *raw) {
    const unsigned char *spectrum = raw + blockIdx.x * CHANNELS;
    float mean = 0;
    for (int channel = 0; channel < CHANNELS; channel++)
        mean += spectrum[channel] / float(CHANNELS);
    clean[threadIdx.x * SPAN + blockIdx.x] = spectrum[threadIdx.x] - mean;
}

__global__ void dedisperse(float *series, const float *clean) {
    float sum = 0;
    for (int channel = 0; channel < CHANNELS; channel++)
        sum += clean[channel * SPAN + threadIdx.x + blockIdx.x * channel * channel / (CHANNELS * CHANNELS)];
    series[blockIdx.x * SAMPLES + threadIdx.x] = sum;
}

__global__ void boxcar(float *smooth, const float *series, int width) {
    float sum = 0;
    for (int sample = threadIdx.x; sample < min(int(threadIdx.x) + width, SAMPLES); sample++)
        sum += series[blockIdx.x * SAMPLES + sample];
    smooth[blockIdx.x * SAMPLES + threadIdx.x] = sum * rsqrtf(width);
}

__global__ void keep_strongest(int *strongest, const float *smooth) {
    atomicMax(&strongest[blockIdx.x], int(smooth[blockIdx.x * SAMPLES + threadIdx.x]));
}

[[gnu::noinline]] void prepare_block(const Search &s, const unsigned char *recording, int block) { // hazard: address
    remove_interference<<<SPAN, CHANNELS>>>(s.clean, recording + size_t(block) * SAMPLES * CHANNELS);
    check(cudaGetLastError());
}

[[gnu::noinline]] void find_pulses(const Search &s) {
    dedisperse<<<TRIALS, SAMPLES>>>(s.series, s.clean);
    for (int width = 1; width <= 16; width *= 2) {
        boxcar<<<TRIALS, SAMPLES>>>(s.smooth, s.series, width);
        keep_strongest<<<TRIALS, SAMPLES>>>(s.strongest, s.smooth);
    }
    check(cudaGetLastError());
}

int main() {
    std::vector<unsigned char> sky((BLOCKS * SAMPLES + MOST_DELAY) * CHANNELS);
    for (unsigned char &power : sky)
        power = rand() % 32;
    for (int channel = 0; channel < CHANNELS; channel++)
        sky[(90000 + 37 * channel * channel / (CHANNELS * CHANNELS)) * CHANNELS + channel] += 60;

    unsigned char *recording;
    Search search;
    check(cudaMalloc(&recording, sky.size()));
    check(cudaMemcpy(recording, sky.data(), sky.size(), cudaMemcpyHostToDevice));
    check(cudaMalloc(&search.clean, CHANNELS * SPAN * sizeof(float)));
    check(cudaMalloc(&search.series, TRIALS * SAMPLES * sizeof(float)));
    check(cudaMalloc(&search.smooth, TRIALS * SAMPLES * sizeof(float)));
    check(cudaMalloc(&search.strongest, TRIALS * sizeof(int)));
    check(cudaMemset(search.strongest, 0, TRIALS * sizeof(int)));
    for (int block = 0; block < BLOCKS; block++) {
        prepare_block(search, recording, block);
        find_pulses(search);
    }
    int strongest[TRIALS];
    check(cudaMemcpy(strongest, search.strongest, sizeof strongest, cudaMemcpyDeviceToHost));
    printf("the strongest pulse is in trial %d\n", int(std::max_element(strongest, strongest + TRIALS) - strongest));
}
