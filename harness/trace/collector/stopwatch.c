#include "trace/collector/stopwatch.h"

#include "trace/collector/loaded_objects.h"
#include "trace/collector/recording.h"
#include "trace/collector/records.h"

#include <dlfcn.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/param.h>
#include <time.h>

/* The stream is held for no longer, since a launch may itself wait for room in it. */
enum { LONGEST_HOLD_NS = 20000000, SECOND_NS = 1000000000 };

/* Measured on Hopper: what it takes to get from an event into a graph and out again, beyond what an event adds. */
enum { HANDOVER_NS = 2000 };

/* The time between the first two is what an event adds. */
enum { SPARE, BEFORE, AFTER, EVENTS };

struct Stopwatch {
    CUstream stream;
    CUevent events[EVENTS];
    uint32_t graph, correlation;
    unsigned contexts_lost; /* before it started */
    sem_t launched;
    _Atomic uint64_t start_ns;
    bool is_sound;
};

static struct {
    CUresult (*create)(CUevent *event, unsigned flags);
    CUresult (*destroy)(CUevent event);
    CUresult (*record)(CUevent event, CUstream stream);
    CUresult (*elapsed)(float *ms, CUevent from, CUevent to);
    CUresult (*queue_function)(CUstream stream, CUhostFn function, void *context);
    CUresult (*is_capturing)(CUstream stream, CUstreamCaptureStatus *status);
    CUresult (*exchange_mode)(CUstreamCaptureMode *mode);
    bool is_whole;
} driver;

static atomic_uint contexts_lost;

static void load_driver(void) {
    void *library = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
#define TAKE(field, name) (driver.field = (__typeof__(driver.field))function_in(library, name))
    driver.is_whole = library && TAKE(create, "cuEventCreate") && TAKE(destroy, "cuEventDestroy_v2") &&
                      TAKE(record, "cuEventRecord") && TAKE(elapsed, "cuEventElapsedTime") &&
                      TAKE(queue_function, "cuLaunchHostFunc") && TAKE(is_capturing, "cuStreamIsCapturing") &&
                      TAKE(exchange_mode, "cuThreadExchangeStreamCaptureMode");
#undef TAKE
}

/* Under the tracer a launch takes tens of microseconds, which an idle GPU would count from the first event on. */
static void CUDA_CB hold_stream(void *context) {
    Stopwatch *watch = context;
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_sec += (until.tv_nsec + LONGEST_HOLD_NS) / SECOND_NS;
    until.tv_nsec = (until.tv_nsec + LONGEST_HOLD_NS) % SECOND_NS;
    sem_timedwait(&watch->launched, &until);
    uint64_t now_ns = 0;
    cupti.GetTimestamp(&now_ns);
    watch->start_ns = now_ns;
}

static void destroy_events(const Stopwatch *watch) {
    for (size_t i = 0; i < EVENTS && watch->contexts_lost == contexts_lost; i++)
        if (watch->events[i])
            driver.destroy(watch->events[i]);
}

static bool prepare(Stopwatch *watch) {
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_ACTIVE;
    bool ok = driver.is_capturing(watch->stream, &status) == CUDA_SUCCESS && status == CU_STREAM_CAPTURE_STATUS_NONE;
    for (size_t i = 0; ok && i < EVENTS; i++)
        ok = driver.create(&watch->events[i], CU_EVENT_DEFAULT) == CUDA_SUCCESS;
    return ok && sem_init(&watch->launched, 0, 0) == 0;
}

Stopwatch *stopwatch_start(CUstream stream, uint32_t graph, uint32_t correlation) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_driver);
    Stopwatch *watch = driver.is_whole ? malloc(sizeof *watch) : NULL;
    if (!watch)
        return NULL;
    *watch = (Stopwatch){stream, .graph = graph, .correlation = correlation, contexts_lost};
    if (!prepare(watch) || !pause_operations()) {
        destroy_events(watch);
        free(watch);
        return NULL;
    }
    watch->is_sound = driver.queue_function(stream, hold_stream, watch) == CUDA_SUCCESS &&
                      driver.record(watch->events[SPARE], stream) == CUDA_SUCCESS &&
                      driver.record(watch->events[BEFORE], stream) == CUDA_SUCCESS;
    return watch;
}

void stopwatch_stop(Stopwatch *watch, bool was_launched) {
    watch->is_sound &= was_launched && driver.record(watch->events[AFTER], watch->stream) == CUDA_SUCCESS;
    sem_post(&watch->launched);
    resume_operations();
}

/* Asking about an event would otherwise ruin a capture that another thread has under way. */
bool stopwatch_read(Stopwatch *watch) {
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    float ms = 0, own_ms = 0;
    if (!watch->is_sound || watch->contexts_lost != contexts_lost) {
        stopwatch_abandon(watch);
        return true;
    }
    if (!watch->start_ns || driver.exchange_mode(&mode) != CUDA_SUCCESS)
        return false;
    bool is_over = driver.elapsed(&ms, watch->events[BEFORE], watch->events[AFTER]) == CUDA_SUCCESS &&
                   driver.elapsed(&own_ms, watch->events[SPARE], watch->events[BEFORE]) == CUDA_SUCCESS;
    driver.exchange_mode(&mode);
    if (!is_over)
        return false;
    uint64_t ns = (uint64_t)(1e6 * (double)(ms > own_ms ? ms - own_ms : ms));
    ns -= MIN(ns / 2, HANDOVER_NS);
    records_add_replay(watch->graph, watch->correlation, watch->start_ns, watch->start_ns + ns);
    destroy_events(watch);
    free(watch);
    return true;
}

/* CUDA may yet call hold_stream with it. */
void stopwatch_abandon(Stopwatch *watch) {
    records_add_replay(watch->graph, watch->correlation, 0, 0);
    destroy_events(watch);
    if (watch->start_ns)
        free(watch);
}

void stopwatches_note_lost_context(void) {
    contexts_lost++;
}
