/* The collector. CUDA loads it through CUDA_INJECTION64_PATH, and NVTX through NVTX_INJECTION64_PATH. This file starts
 * it, and ends it by whichever way the process leaves. */
#include "trace/collector/loaded_objects.h"
#include "trace/collector/recording.h"
#include "trace/collector/records.h"
#include "trace/collector/watch.h"
#include "trace/collector/wide_ranges.h"
#include "trace/spool_writer.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

/* CUDA's callbacks take no context. */
static pid_t owner; /* a forked child has no part in its spool */
static SpoolRequest request;
static AnyFunction programs_subscribe, programs_subscribe_v2;

static void finish_run(void) {
    if (getpid() != owner)
        return;
    cupti.ActivityFlushAll(0);
    cupti.ActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    records_close();
}

static void finish_profile(void) {
    if (getpid() != owner)
        return;
    if (!programs_subscribe && !programs_subscribe_v2 && objects_named("libcupti.so") > 1)
        records_add(
            (SpoolRecord){.kind = SPOOL_NOTE},
            "it loaded a CUPTI of its own after starting CUDA; if it ran a profiler with that, ours blinded it");
    watch_finish();
}

/* For _exit, which runs no handlers. Every forked worker of Python's multiprocessing ends so. */
static void finish_and_exit(int status) {
    if (getpid() == owner)
        watch_finish_elsewhere();
    syscall(SYS_exit_group, status);
}

static CUptiResult note_refusal(CUptiResult result) {
    if (result != CUPTI_SUCCESS && getpid() == owner)
        records_add(
            (SpoolRecord){.kind = SPOOL_NOTE},
            "its own profiler, such as torch.profiler, was blinded: CUPTI serves one tracer, and that was ours");
    return result;
}

static CUptiResult subscribe(void *subscriber, CUpti_CallbackFunc callback, void *context) {
    return note_refusal(((__typeof__(&subscribe))programs_subscribe)(subscriber, callback, context));
}

static CUptiResult subscribe_v2(void *subscriber, CUpti_CallbackFunc callback, void *context, void *parameters) {
    return note_refusal(((__typeof__(&subscribe_v2))programs_subscribe_v2)(subscriber, callback, context, parameters));
}

static void start_profile(void) {
    atexit(finish_profile);
    const char *blocking = getenv("CUDA_LAUNCH_BLOCKING");
    if (blocking && *blocking && strcmp(blocking, "0") != 0)
        records_add((SpoolRecord){.kind = SPOOL_NOTE}, "CUDA_LAUNCH_BLOCKING is set, which makes every launch wait");
    watch_start(&request);
    at_quick_exit(finish_profile);
    redirect_calls("_exit", (AnyFunction)finish_and_exit, NULL);
    redirect_calls("_Exit", (AnyFunction)finish_and_exit, NULL);
    redirect_calls("cuptiSubscribe", (AnyFunction)subscribe, &programs_subscribe);
    redirect_calls("cuptiSubscribe_v2", (AnyFunction)subscribe_v2, &programs_subscribe_v2);
}

static void initialize(void) {
    const char *folder = getenv(SPOOL_FOLDER_VARIABLE);
    bool profiling = spool_request_read(&request);
    if (!folder || !records_open(folder, profiling ? &request : NULL, cupti_load()))
        return;
    owner = getpid();
    if (profiling) {
        start_profile();
    } else {
        atexit(finish_run);
        record_everything();
    }
}

__attribute__((visibility("default"))) int InitializeInjection(void);
__attribute__((visibility("default"))) int InitializeInjectionNvtx2(void *get_export_table);

int InitializeInjection(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, initialize);
    return 1;
}

int InitializeInjectionNvtx2(void *get_export_table) {
    if (cupti_load() || !cupti.NvtxInitialize2 || cupti.NvtxInitialize2(get_export_table) != CUPTI_SUCCESS)
        return 0;
    narrow_wide_ranges(get_export_table);
    return 1;
}
