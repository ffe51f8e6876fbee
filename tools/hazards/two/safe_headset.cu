/* Sorts a cloud of splats by depth for each eye of a headset, on two streams. */
#include <cmath>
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

constexpr int SPLATS = 32768, THREADS = 256, BLOCKS = SPLATS / THREADS;

struct Key {
    float depth;
    int splat;
};

__global__ void measure(Key *keys, const float3 *splats, const float3 *eye) {
    int i = blockIdx.x * THREADS + threadIdx.x;
    keys[i] = {norm3df(splats[i].x - eye->x, splats[i].y - eye->y, splats[i].z - eye->z), i};
}

__global__ void exchange(Key *keys, int run, int gap) {
    int i = blockIdx.x * THREADS + threadIdx.x, other = i ^ gap;
    if (other < i)
        return;
    Key first = keys[i], second = keys[other];
    if ((first.depth > second.depth) == ((i & run) == 0)) {
        keys[i] = second;
        keys[other] = first;
    }
}

[[gnu::noinline]] void sort_by_depth(Key *keys, const float3 *splats, const float3 *eye, cudaStream_t stream) {
    measure<<<BLOCKS, THREADS, 0, stream>>>(keys, splats, eye);
    for (int run = 2; run <= SPLATS; run *= 2)
        for (int gap = run / 2; gap > 0; gap /= 2)
            exchange<<<BLOCKS, THREADS, 0, stream>>>(keys, run, gap);
    check(cudaGetLastError());
}

int main() {
    std::vector<float3> cloud(SPLATS);
    for (float3 &splat : cloud)
        splat = {rand() % 2000 / 100.0f - 10, rand() % 300 / 100.0f, rand() % 2000 / 100.0f - 10};
    float3 *splats, *eyes, *pose;
    Key *keys, *nearest;
    cudaStream_t left, right;
    cudaEvent_t posed, sorted;
    check(cudaMalloc(&splats, SPLATS * sizeof *splats));
    check(cudaMalloc(&eyes, 2 * sizeof *eyes));
    check(cudaMalloc(&keys, 2 * SPLATS * sizeof *keys));
    check(cudaMallocHost(&pose, 2 * sizeof *pose));
    check(cudaMallocHost(&nearest, sizeof *nearest));
    check(cudaMemcpy(splats, cloud.data(), SPLATS * sizeof *splats, cudaMemcpyHostToDevice));
    check(cudaStreamCreate(&left));
    check(cudaStreamCreate(&right));
    check(cudaEventCreateWithFlags(&posed, cudaEventDisableTiming));
    check(cudaEventCreateWithFlags(&sorted, cudaEventDisableTiming));
    int too_close = 0;
    for (int frame = 0; frame < 900; frame++) {
        for (int eye = 0; eye < 2; eye++)
            pose[eye] = {5 * cosf(0.01f * frame) + 0.06f * eye, 1.7f, 5 * sinf(0.01f * frame)};
        check(cudaMemcpyAsync(eyes, pose, 2 * sizeof *eyes, cudaMemcpyHostToDevice, left));
        check(cudaEventRecord(posed, left));
        check(cudaStreamWaitEvent(right, posed));
        sort_by_depth(keys, splats, eyes, left);
        sort_by_depth(keys + SPLATS, splats, eyes + 1, right);
        check(cudaEventRecord(sorted, right));
        check(cudaStreamWaitEvent(left, sorted));
        check(cudaMemcpyAsync(nearest, keys, sizeof *keys, cudaMemcpyDeviceToHost, left));
        check(cudaStreamSynchronize(left));
        too_close += nearest->depth < 0.1f;
    }
    printf("a splat was too close in %d frames\n", too_close);
}
