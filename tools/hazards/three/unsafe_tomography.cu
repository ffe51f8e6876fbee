/* Reconstructs a slice from its X-ray projections, one view at a time, and smooths it after each. */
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

constexpr int N = 128, VIEWS = 720;

struct View {
    float cosine, sine, measured[N];
};

/* The detector cell that this thread's pixel falls on, or -1 outside the field of view. */
__device__ int cell_of(const View *view) {
    float x = threadIdx.x - (N - 1) / 2.0f, y = blockIdx.x - (N - 1) / 2.0f;
    return hypotf(x, y) < N / 2 - 1 ? int(x * view->cosine + y * view->sine + N / 2) : -1;
}

__global__ void project(float *predicted, const float *slice, const View *view) {
    if (int cell = cell_of(view); cell >= 0)
        atomicAdd(&predicted[cell], slice[blockIdx.x * N + threadIdx.x]);
}

__global__ void back_project(float *slice, const float *predicted, const View *view) {
    int i = blockIdx.x * N + threadIdx.x;
    if (int cell = cell_of(view); cell >= 0)
        slice[i] = fmaxf(0, slice[i] + 0.5f * (view->measured[cell] - predicted[cell]) / N);
}

__global__ void smooth(float *to, const float *from) {
    int i = (blockIdx.x + 1) * N + threadIdx.x + 1;
    float change = 0;
    const int neighbours[] = {-N, -1, 1, N};
    for (int offset : neighbours)
        change += tanhf(20 * (from[i + offset] - from[i]));
    to[i] = from[i] + 0.0005f * change;
}

[[gnu::noinline]] void match_view(float *slice, float *predicted, const View *view) { // hazard: address
    check(cudaMemsetAsync(predicted, 0, N * sizeof(float)));
    project<<<N, N>>>(predicted, slice, view);
    back_project<<<N, N>>>(slice, predicted, view);
    check(cudaGetLastError());
}

[[gnu::noinline]] void regularise(float *slice, float *scratch) {
    for (int pass = 0; pass < 8; pass++) {
        smooth<<<N - 2, N - 2>>>(scratch, slice);
        smooth<<<N - 2, N - 2>>>(slice, scratch);
    }
    check(cudaGetLastError());
}

int main() {
    std::vector<View> scan(VIEWS);
    for (int v = 0; v < VIEWS; v++) {
        scan[v].cosine = cosf(1.9416f * v);
        scan[v].sine = sinf(1.9416f * v);
        for (int cell = 0; cell < N; cell++) {
            float offset = cell + 0.5f - N / 2 - 12 * scan[v].cosine;
            scan[v].measured[cell] = 2 * sqrtf(fmaxf(0, 900 - offset * offset));
        }
    }
    View *views;
    float *slice, *scratch, *predicted, centre;
    check(cudaMalloc(&views, VIEWS * sizeof(View)));
    check(cudaMemcpy(views, scan.data(), VIEWS * sizeof(View), cudaMemcpyHostToDevice));
    check(cudaMalloc(&predicted, N * sizeof(float)));
    for (float **image : {&slice, &scratch}) {
        check(cudaMalloc(image, N * N * sizeof(float)));
        check(cudaMemset(*image, 0, N * N * sizeof(float)));
    }
    for (int v = 0; v < VIEWS; v++) {
        match_view(slice, predicted, views + v);
        regularise(slice, scratch);
    }
    check(cudaMemcpy(&centre, slice + N / 2 * N + N / 2, sizeof centre, cudaMemcpyDeviceToHost));
    printf("the density at the centre is %.3f\n", centre);
}
