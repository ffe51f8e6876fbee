#include "trace/collector/host_waits.h"

#include "trace/calls.h"
#include "trace/collector/frames.h"
#include "trace/collector/loaded_objects.h"
#include "trace/collector/recording.h"
#include "trace/collector/records.h"

#include <sys/resource.h>
#include <time.h>

/* How often a thread has gone to sleep, and how long it has not run, both from some moment. */
typedef struct {
    int64_t count, ns;
} Sleep;

static bool is_watching; /* CUPTI's callbacks take no context */

bool host_waits_need(const char *name) {
    return is_watching && strstr(name, "LaunchHostFunc");
}

void host_waits_watch(CUpti_SubscriberHandle subscriber) {
    is_watching = objects_named("jaxlib") > 0;
    if (is_watching)
        call_back_from(subscriber, host_waits_need);
}

static Sleep sleep_so_far(void) {
    struct rusage usage = {0};
    struct timespec run = {0};
    getrusage(RUSAGE_THREAD, &usage);
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &run);
    return (Sleep){usage.ru_nvcsw, (int64_t)monotonic_now_ns() - run.tv_sec * 1000000000 - run.tv_nsec};
}

void host_waits_follow(const CUpti_CallbackData *call, void (*tracers_work)(const CUpti_CallbackData *call)) {
    static _Thread_local Sleep then; /* at the thread's last host function, with the tracer's sleep added */
    static _Thread_local uint32_t correlation;
    static _Thread_local uint64_t queued_ns;
    if (tracers_work) {
        Sleep before = correlation ? sleep_so_far() : then;
        tracers_work(call);
        Sleep after = correlation ? sleep_so_far() : then;
        then = (Sleep){then.count + after.count - before.count, then.ns + after.ns - before.ns};
    }
    if (call->callbackSite != CUPTI_API_EXIT || !host_waits_need(call->functionName) ||
        call->correlationId == correlation)
        return;
    Sleep now = sleep_so_far();
    if (correlation && now.count > then.count && now.ns > then.ns)
        records_add_call(HOST_WAIT_CALL, correlation, queued_ns, queued_ns + (uint64_t)(now.ns - then.ns));
    then = sleep_so_far();
    correlation = call->correlationId;
    cupti.GetTimestamp(&queued_ns);
}
