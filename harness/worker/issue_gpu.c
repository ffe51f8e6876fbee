#include "worker/issue.h"

static const char *const call_names[] = {[STEP_KERNEL] = "cudaLaunchKernelExC",
                                         [STEP_COPY] = "cudaMemcpyAsync",
                                         [STEP_FILL] = "cudaMemsetAsync",
                                         [STEP_CALL] = "library call"};

static inline bool issue_one(Launch *launch, Error *error) {
    const Step *step = launch->step;
    cudaStream_t stream = launch->config.stream;
    switch (step->kind) {
    case STEP_KERNEL:
        return CUDA(error, cudaLaunchKernelExC, &launch->config, step->kernel.function, launch->arguments);
    case STEP_COPY:
        return CUDA(error, cudaMemcpyAsync, step->to, step->from, step->bytes, cudaMemcpyDefault, stream);
    case STEP_FILL:
        return CUDA(error, cudaMemsetAsync, step->to, step->value, step->bytes, stream);
    case STEP_CALL:
        break;
    }
    const char *problem = step->call(step->context, stream);
    return !problem || failure(error, STATUS_UNMEASURED, "library call: %s", problem);
}

bool issue(const Schedule *schedule, bool waits, Error *error) {
    for (size_t i = 0; i < schedule->launch_count; i++) {
        if (waits && i > 0 && !wait_for_queues(schedule, 1, error))
            return false;
        int64_t start_ns = call_begin(schedule);
        if (!issue_one(&schedule->launches[i], error))
            return false;
        call_end(schedule, call_names[schedule->launches[i].step->kind], start_ns, false);
    }
    return true;
}

bool wait_for_queues(const Schedule *schedule, size_t queues, Error *error) {
    if (schedule->waits_for_device)
        return gpu_finish(error);
    for (size_t queue = 0; queue < queues; queue++) {
        int64_t start_ns = call_begin(schedule);
        if (!CUDA(error, cudaStreamSynchronize, schedule->streams[queue]))
            return false;
        call_end(schedule, "cudaStreamSynchronize", start_ns, true);
    }
    return true;
}
