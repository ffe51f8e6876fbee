/* A user's call that forgets the stream for one of its kernels, whose result nothing checks. */
#include <launchtax.cuh>

constexpr uint64_t STRAY_NS = 1000000;

__global__ void store_one(int *value) {
    *value = 1;
}

__global__ void linger() {
    for (uint64_t start_ns = lt_gpu_now_ns(); lt_gpu_now_ns() - start_ns < STRAY_NS;)
        continue;
}

static const char *step(void *value, cudaStream_t stream) {
    store_one<<<1, 1, 0, stream>>>((int *)value);
    linger<<<1, 1>>>();
    return nullptr;
}

static void check(lt_job *job, void *value) {
    int found = 0;
    if (lt_download(job, &found, value, sizeof found) && found != 1)
        lt_wrong(job, "the value is %d", found);
}

static void build(lt_job *job) {
    void *value = lt_device_output(job, sizeof(int));
    lt_add_call(job, step, value);
    lt_set_items(job, 1);
    lt_set_check(job, check, value);
}

static lt_variant variants[] = {{"call", "one kernel in the default stream", 0, build}, {}};
static lt_workload stray = {.name = "stray", .variants = variants};
LT_REGISTER(stray)
