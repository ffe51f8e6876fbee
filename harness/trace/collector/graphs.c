#include "trace/collector/graphs.h"

#include "trace/collector/origins.h"
#include "trace/collector/recording.h"
#include "trace/collector/replays.h"
#include "trace/collector/stopwatch.h"
#include "trace/spool.h"

#include <errno.h>

typedef enum { NOT_FOLLOWED, LAUNCHES, INSTANTIATES, UPDATES, DESTROYS, CLONES } GraphCall;

/* The runtime's calls for these make the driver's. */
static const struct {
    const char *start;
    GraphCall call;
} followed[] = {{"cuGraphLaunch", LAUNCHES},    {"cuGraphInstantiate", INSTANTIATES},
                {"cuGraphExecUpdate", UPDATES}, {"cuGraphExecDestroy", DESTROYS},
                {"cuGraphClone", CLONES},       {"cuGraphAddChild", CLONES}};

/* How their parameters begin, unless they clone. */
typedef struct {
    union {
        CUgraphExec executable, *made;
    };
    union {
        CUgraph source;
        CUstream stream;
    };
} Parameters;

/* CUPTI's callbacks take no context. */
static bool has_stacks;
static _Thread_local GraphCall current; /* nodes that appear within one are CUDA's own, or clones */

static GraphCall call_named(const char *name) {
    for (size_t i = 0; i < sizeof followed / sizeof followed[0]; i++)
        if (strncmp(name, followed[i].start, strlen(followed[i].start)) == 0)
            return followed[i].call;
    return NOT_FOLLOWED;
}

bool graphs_need_call(const char *name) {
    return call_named(name) != NOT_FOLLOWED;
}

void graphs_watch(CUpti_SubscriberHandle subscriber, bool takes_stacks) {
    has_stacks = takes_stacks;
    call_back_from(subscriber, graphs_need_call);
    cupti.EnableCallback(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED);
    cupti.EnableCallback(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING);
    cupti.EnableCallback(takes_stacks, subscriber, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED);
    cupti.EnableCallback(takes_stacks, subscriber, CUPTI_CB_DOMAIN_RESOURCE,
                         CUPTI_CBID_RESOURCE_GRAPH_DESTROY_STARTING);
}

static void enter(GraphCall kind, const CUpti_CallbackData *call) {
    const Parameters *parameters = call->functionParams;
    if (kind == INSTANTIATES || kind == UPDATES)
        origins_mark_call(call->correlationId);
    if (kind == LAUNCHES)
        replays_enter(parameters->executable,
                      !parameters->stream && strstr(call->functionName, "ptsz") ? CU_STREAM_PER_THREAD
                                                                                : parameters->stream,
                      call->correlationId);
    if (kind == DESTROYS)
        replays_forget(parameters->executable);
    current = kind;
}

static void leave(GraphCall kind, const CUpti_CallbackData *call) {
    const Parameters *parameters = call->functionParams;
    bool succeeded = *(const CUresult *)call->functionReturnValue == CUDA_SUCCESS;
    current = NOT_FOLLOWED;
    GraphShape shape = kind == INSTANTIATES ? shape_finish(succeeded) : (GraphShape){0};
    if (kind == INSTANTIATES && succeeded)
        replays_add(*parameters->made, shape);
    if (kind == LAUNCHES)
        replays_leave(parameters->executable, succeeded);
    if (kind == UPDATES && succeeded && replays_number(parameters->executable))
        shape_update(replays_number(parameters->executable), parameters->source);
}

void graphs_follow_call(const CUpti_CallbackData *call) {
    GraphCall kind = call_named(call->functionName);
    if (kind == NOT_FOLLOWED)
        return;
    int programs_errno = errno;
    (call->callbackSite == CUPTI_API_ENTER ? enter : leave)(kind, call);
    errno = programs_errno;
}

void graphs_follow_resource(CUpti_CallbackId id, const CUpti_ResourceData *resource) {
    const CUpti_GraphData *data = resource->resourceDescriptor;
    int programs_errno = errno;
    uint32_t graph = 0;
    if (id == CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING)
        stopwatches_note_lost_context();
    else if (id == CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED && current == NOT_FOLLOWED)
        origins_take(node_id(data->node));
    else if (id == CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED && current == INSTANTIATES)
        shape_note_clone(data->originalNode, data->node);
    else if (id == CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED && has_stacks)
        origins_copy(node_id(data->originalNode), node_id(data->node));
    else if (id == CUPTI_CBID_RESOURCE_GRAPH_DESTROY_STARTING && cupti.GetGraphId(data->graph, &graph) == CUPTI_SUCCESS)
        origins_forget(graph);
    errno = programs_errno;
}
