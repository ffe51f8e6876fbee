#include "stand_in/graphs.h"

#include <stdlib.h>

enum { INSTANTIATE_NS = 100000, CONDITIONAL_NODE = 13 };

static uint32_t graphs;

/* Of the launch under way. An event that is recorded before it comes a little before its start, and one after it gets
 * its end. */
enum { HANDOVER_NS = 2000 };
static CUhostFn host_function;
static void *host_context;
static uint64_t *early_events[2], work_ends_ns, held_ns;
static size_t early_count;

void graph_begin(StandInGraph *graph) {
    graph->number = ++graphs;
    graph->count = 0;
}

void graph_add(StandInGraph *graph, StandInNode node) {
    if (graph->count == MOST_NODES)
        abort();
    node.id = (uint64_t)graph->number << 32 | graph->count;
    graph->nodes[graph->count] = node;
    cupti_tell(CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED,
               &(CUpti_GraphData){.node = (CUgraphNode)&graph->nodes[graph->count++]});
}

void graph_instantiate(StandInGraph *source, StandInGraph *executable, uint32_t thread) {
    void *parameters[] = {(void *)&executable, source};
    OpenCall call = cupti_enter("cuGraphInstantiate", thread, (const void *)parameters);
    graph_begin(executable);
    for (size_t i = 0; i < source->count; i++) {
        graph_add(executable, source->nodes[i]);
        cupti_tell(CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED,
                   &(CUpti_GraphData){.node = (CUgraphNode)&executable->nodes[i],
                                      .originalNode = (CUgraphNode)&source->nodes[i]});
    }
    cupti_advance(INSTANTIATE_NS);
    cupti_leave(call);
}

void graph_hold_up(uint64_t ns) {
    held_ns = ns;
}

void graph_launch(StandInGraph *executable, uint32_t thread, RunGraph *run, void *context) {
    void *parameters[] = {executable, NULL};
    uint64_t start_ns = 0;
    early_count = work_ends_ns = 0;
    OpenCall call = cupti_enter("cuGraphLaunch", thread, (const void *)parameters);
    run(context, call.record.correlationId, &start_ns, &work_ends_ns);
    for (size_t i = 0; i < early_count; i++)
        *early_events[i] = start_ns - HANDOVER_NS - held_ns;
    held_ns = 0;
    cupti_leave(call);
    if (host_function)
        host_function(host_context);
    host_function = NULL;
}

/* These keep the parameters of CUDA's headers, of which older ones lack some.
 * NOLINTBEGIN(readability-non-const-parameter,readability-redundant-declaration,readability-inconsistent-declaration-parameter-name)
 */
#undef cuEventElapsedTime
CUresult cuEventElapsedTime(float *ms, CUevent from, CUevent to);
CUresult ask_dependencies(CUgraphNode node, CUgraphNode *nodes, uint8_t (*data)[8],
                          size_t *count) __asm__("cuGraphNodeGetDependencies_v2");

CUptiResult cuptiGetGraphNodeId(CUgraphNode node, uint64_t *id) {
    *id = ((const StandInNode *)node)->id;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetGraphId(CUgraph graph, uint32_t *id) {
    *id = ((const StandInGraph *)graph)->number;
    return CUPTI_SUCCESS;
}

CUresult cuGraphNodeGetType(CUgraphNode node, CUgraphNodeType *type) {
    *type = ((const StandInNode *)node)->is_condition ? (CUgraphNodeType)CONDITIONAL_NODE : CU_GRAPH_NODE_TYPE_KERNEL;
    return CUDA_SUCCESS;
}

CUresult ask_dependencies(CUgraphNode node, CUgraphNode *nodes, uint8_t (*data)[8], size_t *count) {
    const StandInNode *asked = (const StandInNode *)node;
    for (*count = 0; *count < MOST_DEPENDENCIES && asked->dependencies[*count]; ++*count) {
        if (!nodes)
            continue;
        nodes[*count] = (CUgraphNode)asked->dependencies[*count];
        data[*count][2] = asked->is_programmatic;
    }
    return CUDA_SUCCESS;
}

CUresult cuGraphChildGraphNodeGetGraph(CUgraphNode node, CUgraph *graph) {
    (void)node, (void)graph;
    return CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGraphGetNodes(CUgraph graph, CUgraphNode *nodes, size_t *count) {
    *count = ((StandInGraph *)graph)->count;
    for (size_t i = 0; nodes && i < *count; i++)
        nodes[i] = (CUgraphNode) & ((StandInGraph *)graph)->nodes[i];
    return CUDA_SUCCESS;
}

CUresult cuEventCreate(CUevent *event, unsigned flags) {
    (void)flags;
    uint64_t *time_ns = calloc(1, sizeof *time_ns);
    *event = (CUevent)time_ns;
    return CUDA_SUCCESS;
}

CUresult cuEventDestroy(CUevent event) {
    free(event);
    return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
    (void)stream;
    *(uint64_t *)event = work_ends_ns;
    if (!work_ends_ns && early_count < 2)
        early_events[early_count++] = (uint64_t *)event;
    return CUDA_SUCCESS;
}

CUresult cuEventElapsedTime(float *ms, CUevent from, CUevent to) {
    *ms = (float)(*(const uint64_t *)to - *(const uint64_t *)from) / 1e6F;
    return *(const uint64_t *)to <= cupti_advance(0) ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void *context) {
    (void)stream;
    host_function = function;
    host_context = context;
    return CUDA_SUCCESS;
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus *status) {
    (void)stream;
    *status = CU_STREAM_CAPTURE_STATUS_NONE;
    return CUDA_SUCCESS;
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode) {
    (void)mode;
    return CUDA_SUCCESS;
}
/* NOLINTEND(readability-non-const-parameter,readability-redundant-declaration,readability-inconsistent-declaration-parameter-name)
 */
