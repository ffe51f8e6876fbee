#include "../stopwatch.cuh"

int main() {
    float *x = on_gpu(waves(COUNT, 1)), *input = on_gpu(waves(COUNT, 2));
    cudaStream_t stream = new_stream();
    float *scratch = nullptr;
    cudaMalloc(&scratch, 16 << 20);
    for (int i = 0; tick(i, 400); i++) {
        cudaMemcpyAsync(scratch, input, BYTES, cudaMemcpyDeviceToDevice, stream);
        relax<<<BLOCKS, THREADS, 0, stream>>>(x, scratch, 1e-3f);
    }
    return report(x);
}
