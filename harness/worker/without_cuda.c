/* Takes the place of the *_gpu.c files where there is no toolkit. No GPU can be opened, so only CPU variants run. */
#include "worker/executor.h"
#include "worker/gpu.h"
#include "worker/stream_state.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

static bool refuse(Error *error) {
    return failure(error, STATUS_SKIPPED, "this build has no CUDA");
}

void gpu_versions(int *driver, int *toolkit) {
    *driver = *toolkit = 0;
}

int gpu_count(Error *error) {
    refuse(error);
    return 0;
}

bool gpu_describe(int ordinal, Gpu *gpu, Error *error) {
    return refuse(error);
}

bool gpu_open(const Gpu *gpu, Error *error) {
    return refuse(error);
}

bool gpu_use_several_streams(Error *error) {
    return refuse(error);
}

bool gpu_sleep_in_waits(Error *error) {
    return refuse(error);
}

bool gpu_describe_kernel(const void *kernel, BuiltKernel *built, Error *error) {
    return refuse(error);
}

char *gpu_kernel_name(const Gpu *gpu, const void *kernel) {
    return NULL;
}

lt_stream stream_pool_get(StreamPool *pool, size_t index, Error *error) {
    refuse(error);
    return NULL;
}

void stream_pool_free(StreamPool *pool) {}

bool gpu_healthy(void) {
    return false;
}

void *gpu_allocate(size_t bytes, Error *error) {
    refuse(error);
    return NULL;
}

void *gpu_allocate_pinned(size_t bytes, Error *error) {
    return gpu_allocate(bytes, error);
}

void gpu_free(void *device) {}

void gpu_free_pinned(void *host) {}

void gpu_transfer_in(lt_stream stream) {}

bool stream_state_open(StreamState *state, lt_stream stream, Error *error) {
    return refuse(error);
}

void stream_state_close(StreamState *state) {}

bool stream_state_is_fresh(StreamState *state) {
    return false;
}

bool gpu_finish(Error *error) {
    return refuse(error);
}

bool gpu_copy(void *to, const void *from, size_t bytes, Error *error) {
    return refuse(error);
}

bool gpu_fill(void *device, uint8_t value, size_t bytes, Error *error) {
    return refuse(error);
}

bool gpu_fill_randomly(RandomFill fill, Error *error) {
    return refuse(error);
}

bool gpu_align_clock(ClockAlignment *alignment, Error *error) {
    return refuse(error);
}

Executor *executor_open(Plan *plan, const Strategy *strategy, const Gpu *gpu, Error *error) {
    refuse(error);
    return NULL;
}

Executor *executor_open_stamped(Plan *plan, const Strategy *strategy, const Gpu *gpu, Error *error) {
    return executor_open(plan, strategy, gpu, error);
}

bool executor_read_stamps(Executor *executor, CallLog *calls, Spans *spans, Error *error) {
    return refuse(error);
}

void executor_close(Executor *executor) {}

bool executor_run(Executor *executor, RoundTime *time, Error *error) {
    return refuse(error);
}

GraphSetup executor_setup(const Executor *executor) {
    return (GraphSetup){0};
}

const Operations *executor_operations(const Executor *executor) {
    return NULL;
}

void range_begin(size_t case_index, size_t round) {}

void range_end(void) {}
