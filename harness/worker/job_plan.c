/* The calls that build a job's plan. */
#include "worker/job.h"

#include <stdalign.h>

void lt_begin_lane(lt_job *job) {
    job->lane_open = false;
}

static void add_step(lt_job *job, Step step) {
    if (!job->gpu && step.kind != STEP_CALL)
        lt_fail(job, "the plan of a CPU variant can hold only calls");
    if (job->plan.loop.done && !job->lane_open)
        lt_fail(job, "a plan with a loop can have only one lane");
    if (!lt_ok(job))
        return;
    /* A lane exists from its first step, so none is ever empty. */
    job->plan.lane_count += !job->lane_open;
    job->lane_open = true;
    step.lane = job->plan.lane_count - 1;
    PUSH(job->plan.steps, step);
}

static size_t aligned(size_t bytes) {
    return (bytes + alignof(max_align_t) - 1) / alignof(max_align_t) * alignof(max_align_t);
}

/* The list, and then the values, in one block that the job owns. */
static const lt_argument *copy_arguments(lt_job *job, const lt_argument *arguments, size_t count) {
    size_t list_bytes = aligned(count * sizeof *arguments), bytes = list_bytes;
    for (size_t i = 0; i < count; i++) {
        if (!arguments || !arguments[i].value || !arguments[i].bytes) {
            lt_fail(job, "argument %zu of step %zu has no value or no size", i + 1, job->plan.steps.count + 1);
            return NULL;
        }
        bytes += aligned(arguments[i].bytes);
    }
    lt_argument *copies = count ? lt_state(job, bytes) : NULL;
    for (size_t i = 0, at = list_bytes; copies && i < count; at += aligned(arguments[i++].bytes))
        copies[i] =
            (lt_argument){memcpy((char *)copies + at, arguments[i].value, arguments[i].bytes), arguments[i].bytes};
    return copies;
}

static void add_kernel_step(lt_job *job, Step step) {
    if (!step.kernel.function)
        lt_fail(job, "step %zu names no kernel", job->plan.steps.count + 1);
    step.arguments = copy_arguments(job, step.arguments, step.argument_count);
    add_step(job, step);
}

void lt_add_launch(lt_job *job, lt_launch launch, const lt_argument *arguments, size_t count) {
    add_kernel_step(job,
                    (Step){.kind = STEP_KERNEL, .kernel = launch, .arguments = arguments, .argument_count = count});
}

void lt_add_kernel(lt_job *job, lt_kernel kernel, const void *argument, size_t argument_bytes) {
    lt_launch launch = {.function = kernel.function,
                        .grid = {kernel.blocks, 1, 1},
                        .block = {kernel.threads, 1, 1},
                        .shared_bytes = kernel.shared_bytes,
                        .flags = kernel.flags | LT_KERNEL_STRIDES | LT_KERNEL_STAMPED,
                        .min_architecture = kernel.min_architecture};
    add_kernel_step(job, (Step){.kind = STEP_KERNEL,
                                .kernel = launch,
                                .arguments = &(lt_argument){argument, argument_bytes},
                                .argument_count = argument_bytes > 0,
                                .may_ignore_arguments = true});
}

void lt_add_copy(lt_job *job, void *to, const void *from, size_t bytes) {
    add_step(job, (Step){.kind = STEP_COPY, .to = to, .from = from, .bytes = bytes});
}

void lt_add_fill(lt_job *job, void *device, uint8_t value, size_t bytes) {
    add_step(job, (Step){.kind = STEP_FILL, .to = device, .value = value, .bytes = bytes});
}

void lt_add_call(lt_job *job, lt_call call, void *context) {
    add_step(job, (Step){.kind = STEP_CALL, .call = call, .context = context});
}

void lt_begin_loop(lt_job *job, const unsigned *done, long max_passes) {
    if (!job->gpu || !done || max_passes < 1 || job->plan.loop.done || job->plan.lane_count != 1)
        lt_fail(job, "a plan can have one loop, on the GPU, with a flag and a limit, after some steps of its one lane");
    job->plan.loop.first_step = job->plan.steps.count;
    job->plan.loop.done = done;
    job->plan.loop.max_passes = max_passes;
}

double lt_time_call(lt_job *job, lt_call call, void *context) {
    enum { ROUNDS = 8 };
    Plan plan = {.lane_count = 1};
    for (int i = 0; i < LT_TIMED_CALLS; i++)
        PUSH(plan.steps, (Step){.kind = STEP_CALL, .call = call, .context = context});
    Error error = {0};
    Executor *executor = job->gpu ? executor_open(&plan, strategy_find("graph", &error), job->gpu, &error) : NULL;
    int64_t best_ns = INT64_MAX;
    RoundTime time;
    for (int i = 0; executor && i < ROUNDS && executor_run(executor, &time, &error); i++)
        best_ns = time.total_ns < best_ns ? time.total_ns : best_ns;
    executor_close(executor);
    free(plan.steps.items);
    return executor && error.status == STATUS_OK ? (double)best_ns / LT_TIMED_CALLS : -1;
}
