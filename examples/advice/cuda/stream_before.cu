#include "../stopwatch.cuh"

static void step(float *x, float *scratch, const float *input, cudaStream_t stream) {
    for (int i = 0; i < 15; i++)
        relax<<<BLOCKS, THREADS, 0, stream>>>(x, scratch, 1e-5f);
    cudaMemset(scratch, 0, BYTES);
    for (int i = 0; i < 15; i++)
        relax<<<BLOCKS, THREADS, 0, stream>>>(scratch, input, 0.1f);
}

int main() {
    float *x = on_gpu(waves(COUNT, 1)), *input = on_gpu(waves(COUNT, 2));
    cudaStream_t stream = new_stream();
    float *scratch = on_gpu(waves(COUNT, 0));
    for (int i = 0; tick(i, 2000); i++) {
        step(x, scratch, input, stream);
        cudaStreamSynchronize(stream);
    }
    return report(x);
}
