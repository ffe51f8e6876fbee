/* The collector. CUDA loads it through CUDA_INJECTION64_PATH, and NVTX through NVTX_INJECTION64_PATH. It turns CUPTI's
 * activity records into a spool, on CUPTI's own thread; the launching thread only ever takes an empty buffer. */
#include "trace/spool_writer.h"

#include <cupti.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

/* Later layouts only append fields to these. */
#if CUPTI_API_VERSION >= 130000
typedef CUpti_ActivityKernel10 KernelRecord;
typedef CUpti_ActivityMemcpy6 CopyRecord;
#else
typedef CUpti_ActivityKernel9 KernelRecord;
typedef CUpti_ActivityMemcpy5 CopyRecord;
#endif

enum { BUFFER_BYTES = 4 << 20 };

/* CUPTI's callbacks take no context. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static SpoolWriter spool;
static uint64_t dropped;
static pid_t owner;

static void write_operation(SpoolKind kind, const char *name, uint32_t correlation, uint32_t stream, uint64_t node,
                            uint64_t start, uint64_t end) {
    spool_write(&spool,
                (SpoolRecord){(uint16_t)kind, 0, spool_name(&spool, name), correlation, stream, node, start, end},
                NULL);
}

static const char *copy_name(uint8_t kind) {
    switch (kind) {
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOD:
        return "copy to device";
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOH:
        return "copy to host";
    default:
        return "copy";
    }
}

static void write_call(const CUpti_ActivityAPI *call) {
    const char *name = NULL;
    bool driver = call->kind == CUPTI_ACTIVITY_KIND_DRIVER;
    cuptiGetCallbackName(driver ? CUPTI_CB_DOMAIN_DRIVER_API : CUPTI_CB_DOMAIN_RUNTIME_API, call->cbid, &name);
    write_operation(SPOOL_CALL, name ? name : "unknown call", call->correlationId, call->threadId, 0, call->start,
                    call->end);
}

static void write_marker(const CUpti_ActivityMarker2 *marker) {
    bool begins = marker->flags & CUPTI_ACTIVITY_FLAG_MARKER_START;
    if (begins || (marker->flags & CUPTI_ACTIVITY_FLAG_MARKER_END))
        spool_write(&spool,
                    (SpoolRecord){.kind = begins ? SPOOL_RANGE_BEGIN : SPOOL_RANGE_END,
                                  .place = marker->objectId.pt.threadId,
                                  .id = marker->id,
                                  .start_ns = marker->timestamp},
                    begins ? marker->name : NULL);
}

static void write_activity(const CUpti_Activity *activity) {
    if (activity->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
        const KernelRecord *r = (const KernelRecord *)activity;
        write_operation(SPOOL_KERNEL, r->name ? r->name : "unknown kernel", r->correlationId, r->streamId,
                        r->graphNodeId, r->start, r->end);
    } else if (activity->kind == CUPTI_ACTIVITY_KIND_MEMCPY) {
        const CopyRecord *r = (const CopyRecord *)activity;
        write_operation(SPOOL_COPY, copy_name(r->copyKind), r->correlationId, r->streamId, r->graphNodeId, r->start,
                        r->end);
    } else if (activity->kind == CUPTI_ACTIVITY_KIND_MEMSET) {
        const CUpti_ActivityMemset4 *r = (const CUpti_ActivityMemset4 *)activity;
        write_operation(SPOOL_FILL, "fill", r->correlationId, r->streamId, r->graphNodeId, r->start, r->end);
    } else if (activity->kind == CUPTI_ACTIVITY_KIND_RUNTIME || activity->kind == CUPTI_ACTIVITY_KIND_DRIVER) {
        write_call((const CUpti_ActivityAPI *)activity);
    } else if (activity->kind == CUPTI_ACTIVITY_KIND_MARKER) {
        write_marker((const CUpti_ActivityMarker2 *)activity);
    }
}

static void CUPTIAPI provide_buffer(uint8_t **buffer, size_t *size, size_t *max_records) {
    *buffer = calloc(1, BUFFER_BYTES);
    *size = *buffer ? BUFFER_BYTES : 0;
    *max_records = 0;
}

static void CUPTIAPI drain_buffer(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size, size_t used) {
    (void)size;
    pthread_mutex_lock(&lock);
    CUpti_Activity *activity = NULL;
    while (used && cuptiActivityGetNextRecord(buffer, used, &activity) == CUPTI_SUCCESS)
        write_activity(activity);
    size_t lost = 0;
    if (cuptiActivityGetNumDroppedRecords(context, stream, &lost) == CUPTI_SUCCESS)
        dropped += lost;
    pthread_mutex_unlock(&lock);
    free(buffer);
}

static void finish(void) {
    if (getpid() != owner)
        return;
    cuptiActivityFlushAll(0);
    cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    pthread_mutex_lock(&lock);
    spool_close(&spool, dropped);
    pthread_mutex_unlock(&lock);
}

static void write_problem(const char *what, const char *cause) {
    char text[512];
    snprintf(text, sizeof text, "%s: %s", what, cause);
    pthread_mutex_lock(&lock);
    spool_write(&spool, (SpoolRecord){.kind = SPOOL_PROBLEM}, text);
    pthread_mutex_unlock(&lock);
}

static bool succeeded(CUptiResult result, const char *call) {
    const char *cause = "unknown error";
    if (result == CUPTI_SUCCESS)
        return true;
    if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED)
        cause = "another tool (Nsight, DCGM, a debugger) holds CUPTI; stop it";
    else if (result == CUPTI_ERROR_INSUFFICIENT_PRIVILEGES)
        cause = "tracing is not permitted here; ask for NVreg_RestrictProfilingToAdminUsers=0";
    else
        cuptiGetResultString(result, &cause);
    write_problem(call, cause);
    return false;
}

static void start_tracing(void) {
    /* CONCURRENT_KERNEL, since KERNEL would serialise the launches. */
    static const CUpti_ActivityKind kinds[] = {
        CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMSET,
        CUPTI_ACTIVITY_KIND_RUNTIME,           CUPTI_ACTIVITY_KIND_DRIVER, CUPTI_ACTIVITY_KIND_MARKER};
    /* Spares the launching thread a memset of each buffer. */
    uint8_t zeroed = 1;
    size_t size = sizeof zeroed;
    bool ok = succeeded(cuptiActivitySetAttribute(CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER, &size, &zeroed),
                        "cuptiActivitySetAttribute") &&
              succeeded(cuptiActivityRegisterCallbacks(provide_buffer, drain_buffer), "cuptiActivityRegisterCallbacks");
    for (size_t i = 0; ok && i < sizeof kinds / sizeof kinds[0]; i++)
        ok = succeeded(cuptiActivityEnable(kinds[i]), "cuptiActivityEnable");
}

static void initialize(void) {
    const char *folder = getenv(SPOOL_FOLDER_VARIABLE);
    uint32_t version = 0;
    cuptiGetVersion(&version);
    if (!folder || !spool_open(&spool, folder, version))
        return;
    owner = getpid();
    atexit(finish);
    if (version < CUPTI_API_VERSION)
        write_problem("the CUPTI library is older than the headers of this build", "rebuild with `make clean all`");
    else
        start_tracing();
}

/* Exported by CUPTI, but declared in none of its headers. */
CUptiResult CUPTIAPI cuptiNvtxInitialize2(void *get_export_table);

__attribute__((visibility("default"))) int InitializeInjection(void);
__attribute__((visibility("default"))) int InitializeInjectionNvtx2(void *get_export_table);

int InitializeInjection(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, initialize);
    return 1;
}

int InitializeInjectionNvtx2(void *get_export_table) {
    return cuptiNvtxInitialize2(get_export_table) == CUPTI_SUCCESS;
}
