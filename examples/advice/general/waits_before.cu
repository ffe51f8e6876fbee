#include "../stopwatch.cuh"

int main() {
    float *x = on_gpu(waves(COUNT, 1)), *input = on_gpu(waves(COUNT, 2));
    cudaStream_t stream = new_stream();
    for (int i = 0; tick(i, 3000); i++) {
        relax<<<BLOCKS, THREADS, 0, stream>>>(x, input, 1e-4f);
        cudaDeviceSynchronize();
        relax<<<BLOCKS, THREADS, 0, stream>>>(input, x, 1e-4f);
        cudaDeviceSynchronize();
    }
    return report(x);
}
