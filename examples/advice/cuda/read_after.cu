#include "../stopwatch.cuh"

static void step(float *x, const float *input, cudaStream_t stream) {
    for (int i = 0; i < 30; i++)
        relax<<<BLOCKS, THREADS, 0, stream>>>(x, input, 1e-5f);
}

int main() {
    float *x = on_gpu(waves(COUNT, 1)), *input = on_gpu(waves(COUNT, 2));
    cudaStream_t stream = new_stream();
    float *seen = nullptr;
    cudaMallocHost(&seen, 1500 * sizeof(float));
    for (int i = 0; tick(i, 1500); i++) {
        step(x, input, stream);
        grind<<<BLOCKS, THREADS, 0, stream>>>(x);
        cudaMemcpyAsync(seen + i, x + 1, sizeof(float), cudaMemcpyDeviceToHost, stream);
    }
    cudaStreamSynchronize(stream);
    return report(x, seen[100]);
}
