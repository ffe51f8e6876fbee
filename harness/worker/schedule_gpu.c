#include "worker/schedule.h"

/* Deals out a step of each queue in turn, so that no stream idles while the host fills another. Where each queue has a
 * thread, the steps stay in the order of the plan. */
static void order_launches(Schedule *schedule, const Plan *plan, bool threads) {
    AUTO_FREE size_t *next = allocate(schedule->queue_count, sizeof *next);
    bool shared = schedule->queue_count == 1;
    for (size_t i = plan->steps.count; i-- > 0;)
        next[shared ? 0 : plan->steps.items[i].lane] = i;
    for (size_t queue = 0; schedule->launch_count < plan->steps.count;) {
        bool has_more = next[queue] < plan->steps.count && (shared || plan->steps.items[next[queue]].lane == queue);
        if (has_more)
            schedule->launches[schedule->launch_count++] = (Launch){
                .step = &plan->steps.items[next[queue]++], .queue = queue, .config.stream = schedule->streams[queue]};
        if (!has_more || !threads)
            queue = (queue + 1) % schedule->queue_count;
    }
}

static bool wants_pdl(const Step *step, const Plan *plan) {
    if (step == plan->steps.items || step == plan->steps.items + plan->loop.first_step ||
        !(step->kernel.flags & LT_KERNEL_WAITS) || (step->kernel.flags & LT_KERNEL_COOPERATIVE))
        return false;
    const Step *previous = step - 1;
    return previous->lane == step->lane && previous->kind == STEP_KERNEL &&
           !(previous->kernel.flags & LT_KERNEL_COOPERATIVE);
}

/* Each list ends in a null. A driver too old to tell a kernel's parameters then refuses a list that is too short. */
static void list_arguments(Schedule *schedule, const Plan *plan) {
    size_t count = 0;
    FOR_EACH (step, plan->steps)
        count += step->kind == STEP_KERNEL ? step_is_stamped(step) + step->argument_count + 1 : 0;
    void **next = schedule->arguments = allocate(count, sizeof *next);
    for (Launch *launch = schedule->launches; launch < schedule->launches + schedule->launch_count; launch++) {
        if (launch->step->kind != STEP_KERNEL)
            continue;
        launch->arguments = next;
        if (step_is_stamped(launch->step))
            *next++ = &launch->stamp;
        for (size_t i = 0; i < launch->step->argument_count; i++)
            *next++ = (void *)launch->step->arguments[i].value;
        next++;
    }
}

static bool prepare_kernels(Schedule *schedule, const Plan *plan, bool pdl, const Gpu *gpu, Error *error) {
    list_arguments(schedule, plan);
    for (Launch *launch = schedule->launches; launch < schedule->launches + schedule->launch_count; launch++) {
        if (launch->step->kind != STEP_KERNEL)
            continue;
        bool overlaps = pdl && wants_pdl(launch->step, plan);
        if (!kernel_launch_prepare(launch, overlaps, schedule->queue_count, gpu, error))
            return false;
        schedule->pdl_count += overlaps;
    }
    return plan->has_run || signatures_match(plan, gpu, error);
}

bool schedule_open(Schedule *schedule, const Plan *plan, const Strategy *strategy, const Gpu *gpu, Error *error) {
    size_t queues = strategy_has(strategy, TRAIT_LANE_STREAMS) ? plan->lane_count : 1;
    *schedule = (Schedule){.launches = allocate(plan->steps.count, sizeof(Launch)),
                           .streams = allocate(queues, sizeof(cudaStream_t)),
                           .loop_start = plan->loop.done ? plan->loop.first_step : plan->steps.count};
    if (strategy_has(strategy, TRAIT_THREADS) && plan_has(plan, STEP_CALL) && !plan->calls_are_thread_safe)
        return failure(error, STATUS_SKIPPED, "its variant makes calls, and does not declare them LT_THREAD_SAFE");
    StreamPool *pool = gpu->streams ? gpu->streams : &schedule->own_streams;
    if (!stream_pool_get(pool, queues - 1, error))
        return false;
    memcpy(schedule->streams, pool->items, queues * sizeof(cudaStream_t));
    schedule->queue_count = queues;
    /* A job of lt_open has no streams to borrow, and shares the GPU with other threads' work. */
    schedule->waits_for_device = plan_has(plan, STEP_CALL) && gpu->streams && !strategy_has(strategy, TRAIT_GRAPH);
    order_launches(schedule, plan, strategy_has(strategy, TRAIT_THREADS));
    if (!prepare_kernels(schedule, plan, strategy_has(strategy, TRAIT_PDL), gpu, error))
        return false;
    if (strategy_has(strategy, TRAIT_PDL) && schedule->pdl_count == 0)
        return failure(error, STATUS_SKIPPED, "no kernel follows another in its lane, so PDL would have no effect");
    return true;
}

void schedule_close(Schedule *schedule) {
    stream_pool_free(&schedule->own_streams);
    free(schedule->streams);
    free(schedule->arguments);
    free(schedule->launches);
}
