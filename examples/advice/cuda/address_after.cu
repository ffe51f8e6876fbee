#include "../stopwatch.cuh"

static void step(float *x, const float *input, cudaStream_t stream) {
    for (int i = 0; i < 30; i++)
        relax<<<BLOCKS, THREADS, 0, stream>>>(x, input, 1e-5f);
}

int main() {
    float *x = on_gpu(waves(COUNT, 1)), *frames = on_gpu(waves(2000 * COUNT, 2));
    cudaStream_t stream = new_stream();
    float *input = on_gpu(waves(COUNT, 0));
    cudaGraphExec_t graph = capture(stream, [&] { step(x, input, stream); });
    for (int i = 0; tick(i, 2000); i++) {
        cudaMemcpyAsync(input, frames + i * COUNT, BYTES, cudaMemcpyDeviceToDevice, stream);
        cudaGraphLaunch(graph, stream);
        cudaStreamSynchronize(stream);
    }
    return report(x);
}
