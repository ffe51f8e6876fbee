#include "../stopwatch.cuh"

static void prepare(float *frame, int step) {
    for (int i = 0; i < COUNT; i++) {
        frame[i] = 0;
        for (int tone = 1; tone <= 8; tone++)
            frame[i] += sinf((float)(tone * i + step)) / (float)tone;
    }
}

int main() {
    float *x = on_gpu(waves(COUNT, 1)), *input = on_gpu(waves(COUNT, 2));
    cudaStream_t stream = new_stream();
    float *frames = nullptr;
    cudaMallocHost(&frames, 2 * BYTES);
    for (int i = 0; tick(i, 600); i++) {
        float *frame = frames + i % 2 * COUNT;
        prepare(frame, i);
        cudaMemcpyAsync(input, frame, BYTES, cudaMemcpyHostToDevice, stream);
        relax<<<BLOCKS, THREADS, 0, stream>>>(x, input, 1e-2f);
        for (int pass = 0; pass < 3; pass++)
            grind<<<BLOCKS, THREADS, 0, stream>>>(x);
        cudaStreamSynchronize(stream);
    }
    return report(x);
}
