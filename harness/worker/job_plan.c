/* The calls that build a job's plan. */
#include "worker/job.h"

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

void lt_add_kernel(lt_job *job, lt_kernel kernel, const void *argument, size_t argument_bytes) {
    if (!ALL_ZERO(kernel.reserved))
        lt_fail(job, "an lt_kernel " UNKNOWN_FIELDS);
    void *copy = argument_bytes ? lt_state(job, argument_bytes) : NULL;
    if (copy)
        memcpy(copy, argument, argument_bytes);
    add_step(job, (Step){.kind = STEP_KERNEL, .kernel = kernel, .argument = copy});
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
