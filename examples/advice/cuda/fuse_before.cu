#include "../stopwatch.cuh"

int main() {
    float *x = on_gpu(waves(COUNT, 1)), *input = on_gpu(waves(COUNT, 2));
    cudaStream_t stream = new_stream();
    for (int i = 0; tick(i, 2000); i++) {
        for (int pass = 0; pass < 30; pass++)
            relax<<<BLOCKS, THREADS, 0, stream>>>(x, input, 1e-5f);
        cudaStreamSynchronize(stream);
    }
    return report(x);
}
