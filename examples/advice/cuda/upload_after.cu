#include "../stopwatch.cuh"

int main() {
    std::vector<float> frame = waves(256 * COUNT, 2);
    float *x = on_gpu(waves(COUNT, 1)), *input = on_gpu(waves(frame.size(), 0));
    cudaStream_t stream = new_stream();
    float *pinned = nullptr;
    cudaMallocHost(&pinned, frame.size() * sizeof(float));
    std::copy(frame.begin(), frame.end(), pinned);
    for (int i = 0; tick(i, 600); i++) {
        cudaMemcpyAsync(input, pinned, frame.size() * sizeof(float), cudaMemcpyHostToDevice, stream);
        relax<<<BLOCKS, THREADS, 0, stream>>>(x, input, 1e-3f);
    }
    return report(x);
}
