#include "../stopwatch.cuh"

__global__ void relax_often(float *x, const float *input, float rate, int times) {
    int i = blockIdx.x * THREADS + threadIdx.x;
    while (times-- > 0)
        x[i] += rate * (input[i] - x[i]);
}

int main() {
    float *x = on_gpu(waves(COUNT, 1)), *input = on_gpu(waves(COUNT, 2));
    cudaStream_t stream = new_stream();
    for (int i = 0; tick(i, 2000); i++) {
        relax_often<<<BLOCKS, THREADS, 0, stream>>>(x, input, 1e-5f, 30);
        cudaStreamSynchronize(stream);
    }
    return report(x);
}
