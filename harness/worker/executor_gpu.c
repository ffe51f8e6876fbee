#include "common/clock.h"
#include "worker/schedule.h"

struct Executor {
    const Plan *plan;
    const Strategy *strategy;
    Schedule schedule;
    Operations operations;
    cudaGraphExec_t graph;
    GraphSetup setup;
};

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

/* The issue loop of every strategy. The wait after the last step is left to the caller. */
static bool issue(const Schedule *schedule, bool waits, Error *error) {
    for (size_t i = 0; i < schedule->launch_count; i++) {
        if (waits && i > 0 && !CUDA(error, cudaStreamSynchronize, schedule->streams[0]))
            return false;
        if (!issue_one(&schedule->launches[i], error))
            return false;
    }
    return true;
}

static bool wait_for(const Schedule *schedule, size_t queues, Error *error) {
    for (size_t queue = 0; queue < queues; queue++)
        if (!CUDA(error, cudaStreamSynchronize, schedule->streams[queue]))
            return false;
    return true;
}

bool executor_run(Executor *executor, RoundTime *time, Error *error) {
    const Schedule *schedule = &executor->schedule;
    int64_t start = clock_now_ns();
    bool ok = executor->graph ? CUDA(error, cudaGraphLaunch, executor->graph, schedule->streams[0])
                              : issue(schedule, executor->strategy->waits, error);
    int64_t issued = clock_now_ns();
    ok = ok && wait_for(schedule, executor->graph ? 1 : schedule->queue_count, error);
    *time = (RoundTime){.host_ns = issued - start, .total_ns = clock_now_ns() - start};
    return ok;
}

static bool follow(cudaStream_t follower, cudaStream_t leader, cudaEvent_t event, Error *error) {
    return CUDA(error, cudaEventRecord, event, leader) && CUDA(error, cudaStreamWaitEvent, follower, event, 0);
}

static bool issue_forked(const Schedule *schedule, Error *error) {
    cudaEvent_t event = NULL;
    if (!CUDA(error, cudaEventCreateWithFlags, &event, cudaEventDisableTiming))
        return false;
    bool ok = true;
    for (size_t queue = 1; ok && queue < schedule->queue_count; queue++)
        ok = follow(schedule->streams[queue], schedule->streams[0], event, error);
    ok = ok && issue(schedule, false, error);
    for (size_t queue = 1; ok && queue < schedule->queue_count; queue++)
        ok = follow(schedule->streams[0], schedule->streams[queue], event, error);
    cudaEventDestroy(event);
    return ok;
}

/* NULL on failure, and the capture has ended either way. */
static cudaGraph_t capture(const Schedule *schedule, Error *error) {
    if (!CUDA(error, cudaStreamBeginCapture, schedule->streams[0], cudaStreamCaptureModeThreadLocal))
        return NULL;
    bool issued = issue_forked(schedule, error);
    cudaGraph_t graph = NULL;
    if (CUDA(error, cudaStreamEndCapture, schedule->streams[0], &graph) && issued)
        return graph;
    if (graph)
        cudaGraphDestroy(graph);
    return NULL;
}

/* Only a capture can tell how many operations a library call makes. */
static bool count_call_operations(Launch *launch, size_t *count, Error *error) {
    Schedule alone = {.launches = launch, .launch_count = 1, .streams = &launch->config.stream, .queue_count = 1};
    cudaGraph_t graph = capture(&alone, error);
    if (!graph)
        return false;
    bool ok = CUDA(error, cudaGraphGetNodes, graph, NULL, count);
    cudaGraphDestroy(graph);
    return ok && (*count > 0 || failure(error, STATUS_UNMEASURED, "a library call queued nothing in its stream"));
}

static bool list_operations(Executor *executor, Error *error) {
    for (size_t i = 0; i < executor->schedule.launch_count; i++) {
        Launch *launch = &executor->schedule.launches[i];
        size_t count = 1;
        if (launch->step->kind == STEP_CALL && !count_call_operations(launch, &count, error))
            return false;
        while (count-- > 0)
            PUSH(executor->operations,
                 (Operation){(size_t)(launch->step - executor->plan->steps.items), launch->queue});
    }
    return true;
}

#if CUDART_VERSION < 13000
#define cudaGraphGetEdges cudaGraphGetEdges_v2
#endif

static bool count_pdl_edges(cudaGraph_t graph, size_t *programmatic, Error *error) {
    size_t count = 0;
    if (!CUDA(error, cudaGraphGetEdges, graph, NULL, NULL, NULL, &count))
        return false;
    cudaGraphNode_t *ends = allocate(2 * count, sizeof(cudaGraphNode_t));
    cudaGraphEdgeData *edges = allocate(count, sizeof *edges);
    bool ok = count == 0 || CUDA(error, cudaGraphGetEdges, graph, ends, ends + count, edges, &count);
    for (size_t i = 0; ok && i < count; i++)
        *programmatic += edges[i].type == cudaGraphDependencyTypeProgrammatic;
    free(edges);
    free(ends);
    return ok;
}

/* A capture shows what the driver made of the calls: every operation, independent lanes, and the PDL edges. */
static bool prove_in_effect(const Executor *executor, cudaGraph_t graph, Error *error) {
    const Schedule *schedule = &executor->schedule;
    size_t nodes = 0, roots = 0, pdl_edges = 0;
    if (!CUDA(error, cudaGraphGetNodes, graph, NULL, &nodes) ||
        !CUDA(error, cudaGraphGetRootNodes, graph, NULL, &roots) ||
        (executor->strategy->pdl && !count_pdl_edges(graph, &pdl_edges, error)))
        return false;
    if (nodes != executor->operations.count || roots < schedule->queue_count || pdl_edges < schedule->pdl_count)
        return failure(
            error, STATUS_UNMEASURED,
            "%s did not take effect: its capture has %zu of %zu operations, %zu of %zu independent lanes and "
            "%zu of %zu PDL edges",
            executor->strategy->name, nodes, executor->operations.count, roots, schedule->queue_count, pdl_edges,
            schedule->pdl_count);
    return true;
}

static bool instantiate(Executor *executor, cudaGraph_t graph, Error *error) {
    int64_t start = clock_now_ns();
    if (!CUDA(error, cudaGraphInstantiateWithFlags, &executor->graph, graph, 0))
        return false;
    int64_t instantiated = clock_now_ns();
    bool ok = CUDA(error, cudaGraphUpload, executor->graph, executor->schedule.streams[0]) &&
              wait_for(&executor->schedule, 1, error);
    executor->setup.instantiate_ns = instantiated - start;
    executor->setup.upload_ns = clock_now_ns() - instantiated;
    return ok;
}

static bool prepare(Executor *executor, Error *error) {
    const Strategy *strategy = executor->strategy;
    if (!executor_run(executor, &(RoundTime){0}, error) || !list_operations(executor, error))
        return false;
    if (!strategy->captures && !strategy->pdl && !strategy->stream_per_lane)
        return true;
    int64_t start = clock_now_ns();
    cudaGraph_t graph = capture(&executor->schedule, error);
    if (!graph)
        return false;
    if (strategy->captures)
        executor->setup.capture_ns = clock_now_ns() - start;
    bool ok = prove_in_effect(executor, graph, error) && (!strategy->captures || instantiate(executor, graph, error));
    cudaGraphDestroy(graph);
    return ok;
}

Executor *executor_open(const Plan *plan, const Strategy *strategy, const Gpu *gpu, Error *error) {
    Executor *executor = allocate(1, sizeof *executor);
    executor->plan = plan;
    executor->strategy = strategy;
    if (schedule_open(&executor->schedule, plan, strategy, gpu, error) && prepare(executor, error))
        return executor;
    executor_close(executor);
    return NULL;
}

void executor_close(Executor *executor) {
    if (!executor)
        return;
    if (executor->graph)
        cudaGraphExecDestroy(executor->graph);
    schedule_close(&executor->schedule);
    free(executor->operations.items);
    free(executor);
}

GraphSetup executor_setup(const Executor *executor) {
    return executor->setup;
}

const Operations *executor_operations(const Executor *executor) {
    return &executor->operations;
}
