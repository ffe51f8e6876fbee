#include "stand_in/activity.h"

#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

/* Records are as far apart as the largest is long. */
enum { SLOT_BYTES = 256, DRIVER_ID = CUPTI_DRIVER_TRACE_CBID_cuDriverGetVersion };

/* What a callback on entry costs the program. */
enum { ENTRY_NS = 50000 };

/* All are the runtime's here, whatever their names. */
static const char *const calls[] = {"",
                                    "cudaLaunchKernel_v7000",
                                    "cuLaunchKernel_ptsz",
                                    "cuMemcpyHtoDAsync_v2",
                                    "cudaGraphLaunch_v10000",
                                    "cudaMemcpyAsync_v3020",
                                    "cudaMemcpy_v3020",
                                    "cudaMemcpyPeerAsync_v4000",
                                    "cudaMemset_v3020",
                                    "cudaMemsetAsync_v3020",
                                    "cudaStreamSynchronize_v3020",
                                    "cudaStreamWaitEvent_v3020",
                                    "cudaStreamQuery_v3020",
                                    "cudaEventQuery_v3020",
                                    "cudaEventRecord_v3020",
                                    "cudaLaunchHostFunc_v10000",
                                    "cudaStreamAddCallback_v5000",
                                    "cudaMemPrefetchAsync_v12020",
                                    "cuStreamWaitValue32_v2",
                                    "cudaMalloc_v3020",
                                    "cudaMallocAsync_v11020",
                                    "cudaGraphInstantiate_v12000",
                                    "cudaGraphExecUpdate_v10020",
                                    "cuGraphExecKernelNodeSetParams_v2",
                                    "cudaMemset_ptds_v7000",
                                    "cudaHostRegister_v4000",
                                    "cudaGetDevice_v3020",
                                    "cudaStreamBeginCapture_v10000",
                                    "cudaStreamEndCapture_v10000",
                                    "cudaProfilerStart_v4000",
                                    "cudaProfilerStop_v4000",
                                    "cuGraphInstantiate_v2",
                                    "cuGraphLaunch_ptsz"};
enum { CALL_COUNT = sizeof calls / sizeof calls[0], PTHREAD_BITS = 0x7b000000 };

typedef struct {
    uint8_t *bytes;
    size_t size, used;
} Buffer;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Buffer buffers[2]; /* the host's records and the GPU's, which so arrive out of order */
static CUpti_BuffersCallbackRequestFunc request;
static CUpti_BuffersCallbackCompleteFunc complete;
static atomic_bool enabled[CUPTI_ACTIVITY_KIND_COUNT], chosen_calls[CALL_COUNT];
static atomic_bool chosen_ping, calls_back[CALL_COUNT], slows_launches, system_threads;
static _Atomic CUpti_CallbackFunc callback;
static _Atomic uint64_t now_ns, dropped, entries, flushes;
static atomic_bool calls_back_on_entry, resources_call_back[CUPTI_CBID_RESOURCE_SIZE];
static _Atomic uint32_t correlations;

uint64_t cupti_advance(uint64_t ns) {
    return atomic_fetch_add(&now_ns, ns) + ns;
}

void cupti_catch_up(void) {
    struct timespec real;
    clock_gettime(CLOCK_REALTIME, &real);
    uint64_t real_ns = (uint64_t)real.tv_sec * 1000000000 + (uint64_t)real.tv_nsec;
    now_ns = real_ns > now_ns ? real_ns : now_ns;
}

bool cupti_slows_launches(void) {
    return slows_launches;
}

void cupti_drop(void) {
    dropped++;
}

static void hand_over(Buffer *buffer) {
    if (buffer->bytes)
        complete(NULL, 0, buffer->bytes, buffer->size, buffer->used);
    *buffer = (Buffer){0};
}

static void store(Buffer *buffer, const void *record, size_t bytes) {
    pthread_mutex_lock(&lock);
    if (buffer->used + SLOT_BYTES > buffer->size) {
        hand_over(buffer);
        request(&buffer->bytes, &buffer->size, &(size_t){0});
    }
    memcpy(buffer->bytes + buffer->used, record, bytes < SLOT_BYTES ? bytes : SLOT_BYTES);
    buffer->used += SLOT_BYTES;
    pthread_mutex_unlock(&lock);
}

void cupti_move_ends(uint32_t correlation, uint64_t ns) {
    pthread_mutex_lock(&lock);
    for (size_t at = 0; at < buffers[1].used; at += SLOT_BYTES) {
        CUpti_ActivityKernel9 *kernel = (CUpti_ActivityKernel9 *)(buffers[1].bytes + at);
        if (kernel->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL && kernel->correlationId == correlation)
            kernel->end = ns;
    }
    pthread_mutex_unlock(&lock);
}

void cupti_deliver(const void *record, size_t bytes) {
    CUpti_ActivityKind kind;
    memcpy(&kind, record, sizeof kind);
    if (enabled[kind])
        store(&buffers[kind != CUPTI_ACTIVITY_KIND_DRIVER && kind != CUPTI_ACTIVITY_KIND_MARKER], record, bytes);
}

void cupti_call_back_on_entry(void) {
    calls_back_on_entry = true;
}

uint64_t cupti_flushes(void) {
    return flushes;
}

uint64_t cupti_callbacks(void) {
    return entries;
}

static _Thread_local const char *symbol;
static _Thread_local const void *call_parameters;

void cupti_describe_calls(const char *kernel, const void *parameters) {
    symbol = kernel;
    call_parameters = parameters;
}

/* Early releases of CUDA 12 do not declare the first two. NOLINTBEGIN(readability-redundant-declaration) */
CUresult cuFuncGetParamInfo(CUfunction func, size_t paramIndex, size_t *paramOffset, size_t *paramSize);
CUresult cuKernelGetParamInfo(CUkernel kernel, size_t paramIndex, size_t *paramOffset, size_t *paramSize);
/* NOLINTEND(readability-redundant-declaration) */

CUresult cuFuncGetParamInfo(CUfunction func, size_t paramIndex, size_t *paramOffset, size_t *paramSize) {
    const KernelLayout *layout = (const KernelLayout *)func;
    if (paramIndex >= layout->count)
        return CUDA_ERROR_INVALID_VALUE;
    *paramOffset = 0;
    for (size_t i = 0; i < paramIndex; i++)
        *paramOffset += roundup(layout->sizes[i], sizeof(uint64_t));
    *paramSize = layout->sizes[paramIndex];
    return CUDA_SUCCESS;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): CUDA's header has it so */
CUresult cuKernelGetParamInfo(CUkernel kernel, size_t paramIndex, size_t *paramOffset, size_t *paramSize) {
    (void)kernel, (void)paramIndex, (void)paramOffset, (void)paramSize;
    return CUDA_ERROR_INVALID_HANDLE;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): likewise */
CUresult cuPointerGetAttributes(unsigned numAttributes, CUpointer_attribute *attributes, void **data, CUdeviceptr ptr) {
    (void)numAttributes, (void)attributes;
    *(unsigned *)*data = ptr >= FIRST_GPU_ADDRESS ? CU_MEMORYTYPE_DEVICE : 0;
    return CUDA_SUCCESS;
}

static CUpti_ActivityAPI call_named(const char *name, uint32_t thread, uint64_t ns) {
    CUpti_ActivityAPI call = {CUPTI_ACTIVITY_KIND_RUNTIME,
                              1,
                              now_ns,
                              now_ns + ns,
                              .threadId = system_threads ? thread : thread | PTHREAD_BITS,
                              .correlationId = ++correlations};
    while (strncmp(calls[call.cbid], name, strlen(name)) != 0 || calls[call.cbid][strlen(name)] != '_')
        call.cbid++;
    return call;
}

static void call_back(const OpenCall *call, CUpti_ApiCallbackSite site) {
    if (calls_back[call->record.cbid])
        callback(NULL, CUPTI_CB_DOMAIN_RUNTIME_API, call->record.cbid,
                 &(CUpti_CallbackData){site, calls[call->record.cbid], call->parameters, &(CUresult){CUDA_SUCCESS},
                                       .correlationId = call->record.correlationId});
}

OpenCall cupti_enter(const char *name, uint32_t thread, const void *parameters) {
    OpenCall call = {call_named(name, thread, 0), parameters};
    call_back(&call, CUPTI_API_ENTER);
    return call;
}

void cupti_leave(OpenCall call) {
    call.record.end = now_ns;
    if (enabled[call.record.kind] || chosen_calls[call.record.cbid])
        store(&buffers[0], &call.record, sizeof call.record);
    call_back(&call, CUPTI_API_EXIT);
}

void cupti_tell(CUpti_CallbackId id, CUpti_GraphData *data) {
    if (resources_call_back[id])
        callback(NULL, CUPTI_CB_DOMAIN_RESOURCE, id, &(CUpti_ResourceData){.resourceDescriptor = data});
}

bool cupti_records_kernels(void) {
    return enabled[CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL];
}

uint32_t cupti_call(const char *name, uint32_t thread, uint64_t ns) {
    CUpti_ActivityAPI call = call_named(name, thread, ns);
    if (calls_back_on_entry && calls_back[call.cbid]) {
        callback(NULL, CUPTI_CB_DOMAIN_RUNTIME_API, call.cbid,
                 &(CUpti_CallbackData){CUPTI_API_ENTER, calls[call.cbid], .correlationId = call.correlationId});
        entries++;
        cupti_advance(ENTRY_NS);
        call.start += ENTRY_NS;
        call.end += ENTRY_NS;
    }
    cupti_advance(ns);
    if (enabled[call.kind] || chosen_calls[call.cbid])
        store(&buffers[0], &call, sizeof call);
    if (calls_back[call.cbid])
        callback(NULL, CUPTI_CB_DOMAIN_RUNTIME_API, call.cbid,
                 &(CUpti_CallbackData){CUPTI_API_EXIT, calls[call.cbid], call_parameters, &(CUresult){CUDA_SUCCESS},
                                       symbol, .correlationId = call.correlationId});
    return call.correlationId;
}

void cupti_load_module(const char *code) {
    CUpti_ModuleResourceData module = {1, strlen(code), code};
    if (resources_call_back[CUPTI_CBID_RESOURCE_MODULE_LOADED])
        callback(NULL, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_MODULE_LOADED,
                 &(CUpti_ResourceData){.resourceDescriptor = &module});
}

void cupti_unload_module(void) {
    if (resources_call_back[CUPTI_CBID_RESOURCE_MODULE_LOADED])
        callback(NULL, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING, &(CUpti_ResourceData){0});
}

static NvtxFunctionPointer push_narrow;

void cupti_take_pushes(int (*push)(const char *name)) {
    push_narrow = (NvtxFunctionPointer)push;
}

CUptiResult cuptiNvtxInitialize2(NvtxGetExportTableFunc_t get_export_table);

CUptiResult cuptiNvtxInitialize2(NvtxGetExportTableFunc_t get_export_table) {
    const NvtxExportTableCallbacks *callbacks = get_export_table(NVTX_ETID_CALLBACKS);
    NvtxFunctionTable table = NULL;
    if (push_narrow && callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CORE, &table, &(unsigned){0}))
        *table[NVTX_CBID_CORE_RangePushA] = push_narrow;
    return push_narrow ? CUPTI_SUCCESS : CUPTI_ERROR_NOT_INITIALIZED;
}

CUresult cuDriverGetVersion(int *version) {
    CUpti_ActivityAPI call = {CUPTI_ACTIVITY_KIND_DRIVER, DRIVER_ID, now_ns, now_ns, .correlationId = ++correlations};
    if (enabled[call.kind] || chosen_ping)
        store(&buffers[0], &call, sizeof call);
    *version = CUDA_VERSION;
    return CUDA_SUCCESS;
}

CUptiResult cuptiGetVersion(uint32_t *version) {
    *version = CUPTI_API_VERSION;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetTimestamp(uint64_t *timestamp) {
    *timestamp = now_ns;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, uint32_t cbid, const char **name) {
    if (domain == CUPTI_CB_DOMAIN_DRIVER_API)
        *name = cbid == DRIVER_ID ? "cuDriverGetVersion" : NULL;
    else
        *name = cbid < CALL_COUNT ? calls[cbid] : NULL;
    return *name ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_PARAMETER;
}

/* As in the real one, a second client takes the first one's place without a word. */
CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc funcBufferRequested,
                                           CUpti_BuffersCallbackCompleteFunc funcBufferCompleted) {
    const char *fault = getenv("STAND_IN_TRACE");
    if (fault && strcmp(fault, "refused") == 0)
        return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    cuptiActivityFlushAll(0);
    pthread_mutex_lock(&lock);
    request = funcBufferRequested;
    complete = funcBufferCompleted;
    pthread_mutex_unlock(&lock);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) {
    enabled[kind] = true;
    if (kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)
        slows_launches = true;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind) {
    enabled[kind] = false;
    return CUPTI_SUCCESS;
}

/* Early releases of CUPTI 12 do not declare these. */
/* NOLINTBEGIN(readability-redundant-declaration) */
CUptiResult cuptiActivityEnableRuntimeApi(CUpti_CallbackId cbid, uint8_t enable);
CUptiResult cuptiActivityEnableDriverApi(CUpti_CallbackId cbid, uint8_t enable);
/* NOLINTEND(readability-redundant-declaration) */

CUptiResult cuptiActivityEnableDriverApi(CUpti_CallbackId cbid, uint8_t enable) {
    if (cbid == DRIVER_ID)
        chosen_ping = enable;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnableRuntimeApi(CUpti_CallbackId cbid, uint8_t enable) {
    chosen_calls[cbid] = enable;
    return CUPTI_SUCCESS;
}

static _Atomic enum { FLUSH_FREE, FLUSH_AWAITED, FLUSH_HELD } next_flush;

void cupti_during_flush(void (*act)(void)) {
    for (next_flush = FLUSH_AWAITED; next_flush != FLUSH_HELD;)
        usleep(1000);
    act();
    next_flush = FLUSH_FREE;
}

CUptiResult cuptiActivityFlushAll(uint32_t flag) {
    if (next_flush == FLUSH_AWAITED)
        next_flush = FLUSH_HELD;
    while (next_flush == FLUSH_HELD)
        usleep(1000);
    (void)flag;
    pthread_mutex_lock(&lock);
    hand_over(&buffers[1]);
    hand_over(&buffers[0]);
    flushes++;
    pthread_mutex_unlock(&lock);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *subscriber, CUpti_CallbackFunc function, void *userdata) {
    (void)userdata;
    if (callback)
        return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    callback = function;
    *subscriber = (CUpti_SubscriberHandle)buffers;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(uint32_t enable, CUpti_SubscriberHandle subscriber, CUpti_CallbackDomain domain,
                                CUpti_CallbackId cbid) {
    (void)subscriber;
    if (domain == CUPTI_CB_DOMAIN_RUNTIME_API)
        calls_back[cbid] = enable;
    else if (domain == CUPTI_CB_DOMAIN_RESOURCE)
        resources_call_back[cbid] = enable;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiSetThreadIdType(CUpti_ActivityThreadIdType type) {
    system_threads = type == CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM;
    return CUPTI_SUCCESS;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): CUPTI's header has it so */
CUptiResult cuptiActivitySetAttribute(CUpti_ActivityAttribute attr, size_t *valueSize, void *value) {
    (void)attr, (void)valueSize, (void)value;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetResultString(CUptiResult result, const char **str) {
    *str = result == CUPTI_SUCCESS ? "success" : "failure";
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t *buffer, size_t validBufferSizeBytes, CUpti_Activity **record) {
    uint8_t *next = *record ? (uint8_t *)*record + SLOT_BYTES : buffer;
    *record = (CUpti_Activity *)next;
    return next < buffer + validBufferSizeBytes ? CUPTI_SUCCESS : CUPTI_ERROR_MAX_LIMIT_REACHED;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext context, uint32_t streamId, size_t *count) {
    (void)context, (void)streamId;
    *count = atomic_exchange(&dropped, 0);
    return CUPTI_SUCCESS;
}
