#include "../stopwatch.cuh"

static double forecast(int step) {
    double sum = 0;
    for (int i = 1; i <= 25000; i++)
        sum += sin((double)i * step) / i;
    return sum;
}

int main() {
    float *x = on_gpu(waves(COUNT, 1)), *input = on_gpu(waves(COUNT, 2));
    cudaStream_t stream = new_stream();
    double total = 0;
    for (int i = 0; tick(i, 600); i++) {
        relax<<<BLOCKS, THREADS, 0, stream>>>(x, input, 1e-3f);
        for (int pass = 0; pass < 4; pass++)
            grind<<<BLOCKS, THREADS, 0, stream>>>(x);
        cudaStreamSynchronize(stream);
        total += forecast(i);
    }
    return report(x, total);
}
