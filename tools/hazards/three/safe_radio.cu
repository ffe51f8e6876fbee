/* Receives an FM station block by block: filters and decimates the samples, then demodulates them. */
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cuda_runtime.h>

static void check(cudaError_t result) {
    if (result != cudaSuccess) {
        fprintf(stderr, "%s\n", cudaGetErrorString(result));
        exit(1);
    }
}

constexpr int BLOCK = 16384, TAPS = 16, STAGES = 4, AUDIO = BLOCK >> STAGES, THREADS = 256;

/* Each stage begins with the last TAPS samples of the block before. */
struct Receiver {
    float2 *samples, *stages[STAGES + 1];
    float *audio, *speaker;
    cudaStream_t stream;
};

__global__ void halve(float2 *out, const float2 *in) {
    int i = blockIdx.x * THREADS + threadIdx.x;
    float2 sum = {0, 0};
    for (int tap = 0; tap < TAPS; tap++) {
        float weight = (1 - cospif((2.0f * tap + 1) / TAPS)) / TAPS;
        sum.x += weight * in[2 * i + tap].x;
        sum.y += weight * in[2 * i + tap].y;
    }
    out[TAPS + i] = sum;
}

__global__ void discriminate(float *audio, const float2 *in) {
    int i = blockIdx.x * THREADS + threadIdx.x;
    float2 a = in[TAPS + i], b = in[TAPS + i - 1];
    audio[i] = atan2f(a.y * b.x - a.x * b.y, a.x * b.x + a.y * b.y);
}

__global__ void keep_tail(float2 *stage, int length) {
    stage[threadIdx.x] = stage[length + threadIdx.x];
}

[[gnu::noinline]] void read_tuner(float2 *samples, long first) {
    for (int i = 0; i < BLOCK; i++) {
        float phase = 5 * sinf((first + i) % 2400 * float(2 * M_PI / 2400));
        samples[i] = make_float2(cosf(phase), sinf(phase));
    }
}

[[gnu::noinline]] void demodulate(const Receiver &r) {
    check(cudaMemcpyAsync(r.stages[0] + TAPS, r.samples, BLOCK * sizeof(float2), cudaMemcpyHostToDevice, r.stream));
    for (int stage = 1; stage <= STAGES; stage++)
        halve<<<(BLOCK >> stage) / THREADS, THREADS, 0, r.stream>>>(r.stages[stage], r.stages[stage - 1]);
    discriminate<<<AUDIO / THREADS, THREADS, 0, r.stream>>>(r.audio, r.stages[STAGES]);
    for (int stage = 0; stage <= STAGES; stage++)
        keep_tail<<<1, TAPS, 0, r.stream>>>(r.stages[stage], BLOCK >> stage);
    check(cudaGetLastError());
    check(cudaMemcpyAsync(r.speaker, r.audio, AUDIO * sizeof(float), cudaMemcpyDeviceToHost, r.stream));
}

int main() {
    Receiver r;
    check(cudaStreamCreate(&r.stream));
    check(cudaMallocHost(&r.samples, BLOCK * sizeof(float2)));
    check(cudaMallocHost(&r.speaker, AUDIO * sizeof(float)));
    check(cudaMalloc(&r.audio, AUDIO * sizeof(float)));
    for (int stage = 0; stage <= STAGES; stage++) {
        check(cudaMalloc(&r.stages[stage], (TAPS + (BLOCK >> stage)) * sizeof(float2)));
        check(cudaMemset(r.stages[stage], 0, TAPS * sizeof(float2)));
    }
    double power = 0;
    constexpr int BLOCKS = 700;
    for (long block = 0; block < BLOCKS; block++) {
        read_tuner(r.samples, block * BLOCK);
        demodulate(r);
        check(cudaStreamSynchronize(r.stream));
        for (int i = 0; i < AUDIO; i++)
            power += r.speaker[i] * r.speaker[i];
    }
    printf("the audio level is %.4f\n", sqrt(power / BLOCKS / AUDIO));
}
