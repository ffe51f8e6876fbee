// nvcc existing.cu -o existing-worker -arch=native $(pkg-config --cflags --libs launchtax)
#include <launchtax.h>

// Code that you already have, unchanged.
__global__ void add(int *values, int amount) {
    values[threadIdx.x] += amount;
}

void add_up_to(int *values, int size, int last, cudaStream_t stream) {
    cudaMemsetAsync(values, 0, size * sizeof(int), stream);
    for (int amount = 1; amount <= last; amount++)
        add<<<1, size, 0, stream>>>(values, amount);
}

// What hands it over.
enum { SIZE = 256, LAST = 100 };

static const char *step(void *values, cudaStream_t stream) {
    add_up_to((int *)values, SIZE, LAST, stream);
    cudaError_t error = cudaGetLastError();
    return error ? cudaGetErrorName(error) : nullptr;
}

static void check(lt_job *job, void *values) {
    int found[SIZE] = {};
    lt_download(job, found, values, sizeof found);
    for (int value : found)
        if (value != LAST * (LAST + 1) / 2)
            lt_wrong(job, "a sum is %d", value);
}

static void build(lt_job *job) {
    void *values = lt_device_output(job, SIZE * sizeof(int));
    lt_add_call(job, step, values);
    lt_set_check(job, check, values);
}

static lt_variant variants[] = {{"existing", "add_up_to, as it is", 0, build}, {}};
static lt_workload sums = {.name = "sums", .item = "call", .variants = variants};
LT_REGISTER(sums)
