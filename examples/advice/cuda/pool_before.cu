#include "../stopwatch.cuh"

int main() {
    float *x = on_gpu(waves(COUNT, 1)), *input = on_gpu(waves(COUNT, 2));
    cudaStream_t stream = new_stream();
    for (int i = 0; tick(i, 300); i++) {
        float *scratch = nullptr;
        cudaMallocAsync(&scratch, 256 << 20, stream);
        cudaMemcpyAsync(scratch, input, BYTES, cudaMemcpyDeviceToDevice, stream);
        relax<<<BLOCKS, THREADS, 0, stream>>>(x, scratch, 1e-3f);
        cudaFreeAsync(scratch, stream);
        cudaStreamSynchronize(stream);
    }
    return report(x);
}
