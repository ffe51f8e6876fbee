#include "../stopwatch.cuh"

static void step(float *x, const float *input, cudaStream_t stream) {
    for (int i = 0; i < 30; i++)
        relax<<<BLOCKS, THREADS, 0, stream>>>(x, input, 1e-5f);
}

int main() {
    float *x = on_gpu(waves(COUNT, 1)), *input = on_gpu(waves(COUNT, 2));
    cudaStream_t stream = new_stream();
    for (int i = 0; tick(i, 2000); i++) {
        step(x, input, stream);
        cudaStreamSynchronize(stream);
    }
    return report(x);
}
