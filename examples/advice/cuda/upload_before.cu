#include "../stopwatch.cuh"

int main() {
    std::vector<float> frame = waves(256 * COUNT, 2);
    float *x = on_gpu(waves(COUNT, 1)), *input = on_gpu(waves(frame.size(), 0));
    cudaStream_t stream = new_stream();
    for (int i = 0; tick(i, 600); i++) {
        cudaMemcpy(input, frame.data(), frame.size() * sizeof(float), cudaMemcpyHostToDevice);
        relax<<<BLOCKS, THREADS, 0, stream>>>(x, input, 1e-3f);
    }
    return report(x);
}
