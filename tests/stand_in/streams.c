/* The stand-in's streams, events and graphs. Pending work and a graph are the same thing: nodes with dependencies. */
#include "stand_in/stand_in.h"

#include "common/memory.h"
#include "harness/loop_test.h"
#include "launchtax_stamp.cuh"
#include "trace/spool.h"
#include "worker/capture.h"

#include <cuda_runtime_api.h>
#include <pthread.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"

typedef ARRAY(size_t) Indices;

typedef struct {
    SpoolKind kind;
    const StandInKernel *kernel;
    const void *from;       /* or the kernel's argument */
    void *to;               /* or its stamps */
    void *const *arguments; /* of a kernel with `run_grid` */
    StandInShape shape;
    LoopTest test;    /* the one argument that does not outlive its launch */
    cudaGraph_t body; /* of a `while` node */
    size_t size;      /* bytes, or blocks */
    int value;
    bool pdl, done;
    uint32_t correlation, stream;
    uint64_t graph_node;
    Indices after;
} Node;

struct CUgraph_st {
    ARRAY(Node) nodes;
    ARRAY(cudaStream_t) members; /* the streams that are capturing into it */
};

struct CUstream_st {
    uint32_t id;
    cudaGraph_t capture;
    Indices tail; /* what its next node must follow */
};

struct CUevent_st {
    cudaGraph_t capture;
    Indices tail;
};

static struct CUgraph_st pending;
static unsigned random_state, pdl_launches, stream_count;
static cudaError_t sticky;
static unsigned the_condition;    /* no two loops run at once */
static ARRAY(cudaGraph_t) bodies; /* shared by the copies of a graph, and so never freed */

/* Held by the calls that the threads of lanes make. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uint32_t first_used;
static bool several_used;

void stand_in_seed(unsigned seed) {
    random_state = seed;
}

void stand_in_fault(void) {
    sticky = cudaErrorIllegalAddress;
}

void stand_in_use_another_stream(void) {
    several_used = true;
}

unsigned stand_in_pdl_launches(void) {
    unsigned count = pdl_launches;
    pdl_launches = 0;
    return count;
}

static void append(Indices *to, const Indices *from, size_t offset) {
    FOR_EACH (index, *from)
        PUSH(*to, *index + offset);
}

/* Pending nodes are numbered from the start of the process; those below this have run and been freed. */
static size_t retired;

static bool has_run(size_t number) {
    return number < retired || pending.nodes.items[number - retired].done;
}

static bool all_have_run(const Indices *numbers) {
    FOR_EACH (number, *numbers)
        if (!has_run(*number))
            return false;
    return true;
}

static void execute_once(const Node *node) {
    uint64_t start_ns = stand_in_gpu_now_ns();
    lt_stamp *own = node->to;
    if (node->kind == SPOOL_KERNEL && node->kernel->run_grid)
        node->kernel->run_grid(node->arguments, &node->shape);
    else if (node->kind == SPOOL_KERNEL && node->kernel->run)
        node->kernel->run(node->from, (unsigned)node->size);
    else if (node->kind == SPOOL_KERNEL)
        own = stand_in_test_loop(own, &node->test);
    else if (node->kind == SPOOL_COPY)
        memcpy(node->to, node->from, node->size);
    else
        memset(node->to, node->value, node->size);
    stand_in_record((int)node->kind, node->kernel ? node->kernel->name : "transfer", node->correlation, node->stream,
                    node->graph_node);
    if (!node->kernel || !node->to || node->kernel->unstamped)
        return;
    /* Only one block starts first, and another ends last. */
    for (size_t block = 0; block < node->size; block++)
        own[block] =
            (lt_stamp){start_ns + (block == node->size / 2 ? 0 : 300), stand_in_gpu_now_ns() - (block ? 300 : 0)};
}

static void execute(Node *node) {
    node->done = true;
    if (!node->body) {
        execute_once(node);
        return;
    }
    for (the_condition = 1; the_condition;) {
        FOR_EACH (inner, node->body->nodes) {
            inner->correlation = 0; /* as in CUPTI 13.0 */
            inner->graph_node = node->graph_node + (uint64_t)(inner - node->body->nodes.items) + 1;
            execute_once(inner);
        }
    }
}

static void clear(struct CUgraph_st *graph) {
    FOR_EACH (node, graph->nodes)
        free(node->after.items);
    free(graph->nodes.items);
    free(graph->members.items);
    *graph = (struct CUgraph_st){0};
}

/* Runs no more than it must, so that a missing wait leaves work undone. */
static void run_until(const Indices *goal) {
    while (!all_have_run(goal)) {
        Node *node = &pending.nodes.items[(size_t)rand_r(&random_state) % pending.nodes.count];
        while (node->done || !all_have_run(&node->after))
            node = node == LAST(pending.nodes) ? pending.nodes.items : node + 1;
        execute(node);
    }
    FOR_EACH (node, pending.nodes)
        if (!node->done)
            return;
    retired += pending.nodes.count;
    FOR_EACH (node, pending.nodes)
        free(node->after.items);
    pending.nodes.count = 0; /* the array stays, since the sanitizer makes growing it slow */
}

static cudaError_t enqueue(cudaStream_t stream, Node node, const char *call) {
    static struct CUstream_st default_stream = {.id = UINT32_MAX};
    stream = stream ? stream : &default_stream;
    pthread_mutex_lock(&lock);
    cudaGraph_t graph = stream->capture ? stream->capture : &pending;
    first_used = first_used ? first_used : stream->id;
    several_used = several_used || stream->id != first_used;
    pdl_launches += node.pdl;
    node.correlation = stand_in_call(call, stand_in_number("STAND_IN_LAUNCH_NS", STAND_IN_LAUNCH_NS));
    node.stream = stream->id;
    node.after = stream->tail;
    stream->tail = (Indices){0};
    PUSH(stream->tail, graph->nodes.count + (stream->capture ? 0 : retired));
    PUSH(graph->nodes, node);
    pthread_mutex_unlock(&lock);
    return sticky;
}

static void read_attribute(Node *node, const cudaLaunchAttribute *attribute) {
    node->shape.cooperative = node->shape.cooperative || attribute->id == cudaLaunchAttributeCooperative;
    node->pdl = node->pdl || attribute->id == cudaLaunchAttributeProgrammaticStreamSerialization;
    if (attribute->id == cudaLaunchAttributeClusterDimension)
        node->shape.cluster =
            (dim3){attribute->val.clusterDim.x, attribute->val.clusterDim.y, attribute->val.clusterDim.z};
}

static size_t count_blocks(dim3 extent) {
    return (size_t)extent.x * (extent.y ? extent.y : 1) * (extent.z ? extent.z : 1);
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t *config, const void *func, void **args) {
    const StandInKernel *kernel = func;
    Node node = {.kind = SPOOL_KERNEL,
                 .kernel = kernel,
                 .arguments = args,
                 .size = count_blocks(config->gridDim),
                 .shape = {config->gridDim, config->blockDim, .shared_bytes = config->dynamicSmemBytes}};
    for (size_t i = 0; kernel->parameter_bytes[i]; i++)
        if (!args[i])
            return cudaErrorInvalidValue;
    if (!kernel->run_grid || !kernel->unstamped)
        node.to = args[0] ? *(lt_stamp **)args[0] : NULL;
    if (kernel->run)
        node.from = args[1];
    else if (!kernel->run_grid)
        node.test = *(const LoopTest *)args[1];
    for (unsigned i = 0; i < config->numAttrs; i++)
        read_attribute(&node, &config->attrs[i]);
    struct cudaDeviceProp gpu;
    cudaGetDeviceProperties(&gpu, 0);
    if (config->dynamicSmemBytes > stand_in_dynamic_shared_limit(kernel))
        return cudaErrorInvalidValue;
    if (node.shape.cooperative && node.size > (size_t)gpu.multiProcessorCount * STAND_IN_BLOCKS_PER_SM)
        return cudaErrorCooperativeLaunchTooLarge;
    if (count_blocks(node.shape.cluster) > (stand_in_allows_large_clusters(kernel) ? STAND_IN_LARGEST_CLUSTER : 8))
        return cudaErrorInvalidClusterSize;
    return enqueue(config->stream, node, "cudaLaunchKernelExC");
}

cudaError_t cudaMemcpyAsync(void *dst, const void *src, size_t count, enum cudaMemcpyKind kind, cudaStream_t stream) {
    return enqueue(stream, (Node){.kind = SPOOL_COPY, .to = dst, .from = src, .size = count}, "cudaMemcpyAsync");
}

cudaError_t cudaMemsetAsync(void *devPtr, int value, size_t count, cudaStream_t stream) {
    return enqueue(stream, (Node){.kind = SPOOL_FILL, .to = devPtr, .value = value, .size = count}, "cudaMemsetAsync");
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
    if (stream->capture)
        return cudaErrorStreamCaptureUnsupported;
    pthread_mutex_lock(&lock);
    run_until(&stream->tail);
    stand_in_call("cudaStreamSynchronize", STAND_IN_WAIT_NS);
    pthread_mutex_unlock(&lock);
    return sticky;
}

cudaError_t cudaDeviceSynchronize(void) {
    Indices all = {0};
    for (size_t i = 0; i < pending.nodes.count; i++)
        PUSH(all, retired + i);
    run_until(&all);
    free(all.items);
    return sticky;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *pStream, unsigned flags) {
    *pStream = allocate(1, sizeof(struct CUstream_st));
    (*pStream)->id = ++stream_count;
    return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
    free(stream->tail.items);
    free(stream);
    return cudaSuccess;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags) {
    *event = allocate(1, sizeof(struct CUevent_st));
    return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
    free(event->tail.items);
    free(event);
    return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
    event->capture = stream->capture;
    event->tail.count = 0;
    append(&event->tail, &stream->tail, 0);
    return cudaSuccess;
}

static void join_capture(cudaStream_t stream, cudaGraph_t graph) {
    stream->capture = graph;
    stream->tail.count = 0;
    PUSH(graph->members, stream);
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
    if (event->capture && !stream->capture)
        join_capture(stream, event->capture);
    append(&stream->tail, &event->tail, 0);
    return cudaSuccess;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, enum cudaStreamCaptureMode mode) {
    join_capture(stream, allocate(1, sizeof(struct CUgraph_st)));
    return cudaSuccess;
}

cudaError_t cudaStreamBeginCaptureToGraph(cudaStream_t stream, cudaGraph_t graph, const cudaGraphNode_t *dependencies,
                                          const cudaGraphEdgeData *dependencyData, size_t numDependencies,
                                          enum cudaStreamCaptureMode mode) {
    if (stand_in_needs_driver(12030))
        return cudaErrorCallRequiresNewerDriver;
    join_capture(stream, graph);
    return cudaSuccess;
}

/* A node's handle is its position. */
cudaError_t cudaStreamGetCaptureInfo(cudaStream_t stream, enum cudaStreamCaptureStatus *captureStatus_out,
                                     unsigned long long *id_out, cudaGraph_t *graph_out,
                                     const cudaGraphNode_t **dependencies_out, const cudaGraphEdgeData **edgeData_out,
                                     size_t *numDependencies_out) {
    if (stand_in_needs_driver(12030))
        return cudaErrorCallRequiresNewerDriver;
    *graph_out = stream->capture;
    *dependencies_out = (const cudaGraphNode_t *)stream->tail.items;
    *numDependencies_out = stream->tail.count;
    return cudaSuccess;
}

cudaError_t cudaStreamUpdateCaptureDependencies(cudaStream_t stream, cudaGraphNode_t *dependencies,
                                                const cudaGraphEdgeData *dependencyData, size_t numDependencies,
                                                unsigned flags) {
    if (stand_in_needs_driver(12030))
        return cudaErrorCallRequiresNewerDriver;
    stream->tail.count = 0;
    append(&stream->tail, &(Indices){(size_t *)dependencies, numDependencies}, 0);
    return cudaSuccess;
}

cudaError_t cudaGraphConditionalHandleCreate(cudaGraphConditionalHandle *pHandle_out, cudaGraph_t graph,
                                             unsigned defaultLaunchValue, unsigned flags) {
    if (stand_in_needs_driver(12030))
        return cudaErrorCallRequiresNewerDriver;
    *pHandle_out = (uintptr_t)&the_condition;
    return defaultLaunchValue && flags == cudaGraphCondAssignDefault ? cudaSuccess : cudaErrorInvalidValue;
}

cudaError_t cudaGraphAddNode(cudaGraphNode_t *pGraphNode, cudaGraph_t graph, const cudaGraphNode_t *pDependencies,
                             const cudaGraphEdgeData *dependencyData, size_t numDependencies,
                             struct cudaGraphNodeParams *nodeParams) {
    if (stand_in_needs_driver(12030))
        return cudaErrorCallRequiresNewerDriver;
    PUSH(bodies, allocate(1, sizeof(struct CUgraph_st)));
    nodeParams->conditional.phGraph_out = LAST(bodies);
    Node node = {.body = *LAST(bodies)};
    append(&node.after, &(Indices){(size_t *)pDependencies, numDependencies}, 0);
    memcpy(pGraphNode, &graph->nodes.count, sizeof(size_t));
    PUSH(graph->nodes, node);
    return cudaSuccess;
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
    clear(graph);
    free(graph);
    return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *pGraph) {
    cudaGraph_t graph = stream->capture;
    bool joined = true;
    FOR_EACH (index, stream->tail)
        graph->nodes.items[*index].done = true;
    for (size_t i = graph->nodes.count; i-- > 0;) {
        joined = joined && graph->nodes.items[i].done;
        graph->nodes.items[i].done = false;
        FOR_EACH (index, graph->nodes.items[i].after)
            graph->nodes.items[*index].done = true;
    }
    FOR_EACH (member, graph->members) {
        (*member)->capture = NULL;
        (*member)->tail.count = 0;
    }
    *pGraph = joined ? graph : NULL;
    if (!joined)
        cudaGraphDestroy(graph);
    return joined ? cudaSuccess : cudaErrorStreamCaptureUnjoined;
}

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t *nodes, size_t *numNodes) {
    *numNodes = graph->nodes.count;
    return cudaSuccess;
}

cudaError_t cudaGraphGetRootNodes(cudaGraph_t graph, cudaGraphNode_t *pRootNodes, size_t *pNumRootNodes) {
    *pNumRootNodes = 0;
    FOR_EACH (node, graph->nodes)
        *pNumRootNodes += node->after.count == 0;
    return cudaSuccess;
}

cudaError_t cudaGraphGetEdges(cudaGraph_t graph, cudaGraphNode_t *from, cudaGraphNode_t *to,
                              cudaGraphEdgeData *edgeData, size_t *numEdges) {
    if (stand_in_needs_driver(12030))
        return cudaErrorCallRequiresNewerDriver;
    *numEdges = 0;
    FOR_EACH (node, graph->nodes)
        for (size_t i = 0; i < node->after.count; i++, ++*numEdges)
            if (edgeData && node->pdl && !getenv("STAND_IN_IGNORES_PDL"))
                edgeData[*numEdges].type = cudaGraphDependencyTypeProgrammatic;
    return cudaSuccess;
}

/* Copies the nodes, which are numbered from `offset` in their new place. */
static void copy_nodes(cudaGraph_t to, cudaGraph_t from, size_t offset) {
    FOR_EACH (node, from->nodes) {
        Node copy = *node;
        copy.after = (Indices){0};
        copy.graph_node = (uint64_t)(node - from->nodes.items) + 1;
        append(&copy.after, &node->after, offset);
        PUSH(to->nodes, copy);
    }
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t *pGraphExec, cudaGraph_t graph, unsigned long long flags) {
    cudaGraph_t copy = allocate(1, sizeof *copy);
    copy_nodes(copy, graph, 0);
    stand_in_spend(STAND_IN_LAUNCH_NS * (long)graph->nodes.count);
    *pGraphExec = (cudaGraphExec_t)copy;
    return cudaSuccess;
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t graphExec) {
    return cudaGraphDestroy((cudaGraph_t)graphExec);
}

cudaError_t cudaGraphUpload(cudaGraphExec_t graphExec, cudaStream_t stream) {
    return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t graphExec, cudaStream_t stream) {
    uint32_t correlation = stand_in_call("cudaGraphLaunch", STAND_IN_LAUNCH_NS);
    if (several_used)
        stand_in_spend(stand_in_number("STAND_IN_STREAMS_PRICE_NS", 0) * (long)((cudaGraph_t)graphExec)->nodes.count);
    size_t first = pending.nodes.count;
    copy_nodes(&pending, (cudaGraph_t)graphExec, retired + first);
    Indices tail = {0};
    for (size_t i = first; i < pending.nodes.count; i++) {
        pending.nodes.items[i].correlation = correlation;
        append(&pending.nodes.items[i].after, &stream->tail, 0);
        PUSH(tail, retired + i);
    }
    free(stream->tail.items);
    stream->tail = tail;
    return sticky;
}
