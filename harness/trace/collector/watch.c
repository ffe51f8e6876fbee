/* Once CUPTI has traced launches, it slows them until it is detached, which is safe only as a CUDA call returns. So
 *
 *   WAITS -> LAUNCHES              when --delay is over, and cudaProfilerStart has come if that is awaited
 *   LAUNCHES -> LEAVING            a while after cudaProfilerStop, or when the spool is full
 *   LEAVING -> DETACHED            as the program's next wait returns
 *   DETACHED -> WAITS              to time the steps that follow, and to hear of the next cudaProfilerStart */
#include "trace/collector/watch.h"

#include "trace/collector/frames.h"
#include "trace/collector/looks.h"
#include "trace/collector/recording.h"
#include "trace/collector/records.h"
#include "trace/spool_writer.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <time.h>

enum { TICK_NS = 20000000, TICKS_A_SAVE = 10, TICKS_TO_FINISH = 250 };

/* A program that starts and stops the profiler around each step stays traced. */
enum { TICKS_BEFORE_LEAVING = 10 };

/* A start is not heard while CUPTI is detached. So once this many waits have been timed untraced, leaving can wait. */
enum { ENOUGH_UNTRACED_WAITS = 32, TICKS_WITH_UNTRACED_TIME = 250 };

typedef enum { WAITS, LAUNCHES, LEAVING, DETACHED } Stage;

/* Held around every use of CUPTI, and for what follows. CUPTI's callbacks take no context. */
static pthread_mutex_t control = PTHREAD_MUTEX_INITIALIZER;
static const SpoolRequest *request;
static _Atomic Stage stage;
static CUpti_SubscriberHandle subscriber; /* NULL if the program has the only one */
static bool paused, has_traced, may_have_missed_start, was_started, has_untraced_time;
static uint64_t paused_ticks, untraced_from_ns;

static atomic_bool watching, finished, must_finish;

static uint64_t cupti_now_ns(void) {
    uint64_t ns = 0;
    cupti.GetTimestamp(&ns);
    return ns;
}

/* The part of it that is next to the trace. */
static void end_untraced(bool comes_first) {
    SpoolRecord part = {SPOOL_UNTRACED, .name = comes_first, .start_ns = untraced_from_ns, .end_ns = cupti_now_ns()};
    if (part.end_ns - part.start_ns > SPOOL_UNTRACED_NS && comes_first)
        part.start_ns = part.end_ns - SPOOL_UNTRACED_NS;
    else if (part.end_ns - part.start_ns > SPOOL_UNTRACED_NS)
        part.end_ns = part.start_ns + SPOOL_UNTRACED_NS;
    records_add(part, NULL);
}

static bool launches_are_wanted(void) {
    return !request->waits_only && !paused && !finished && spool_is_due(request);
}

static void trace_if_wanted(void) {
    if (!launches_are_wanted() || (stage != WAITS && stage != LEAVING))
        return;
    if (stage == WAITS && untraced_from_ns)
        end_untraced(true);
    has_untraced_time |= !has_traced && records_calls() >= ENOUGH_UNTRACED_WAITS;
    if (stage == WAITS)
        record_launches();
    stage = LAUNCHES;
    has_traced = true;
}

/* Stacks from the margin ahead of the window would be of no use. */
static void allow_looks(void) {
    if (request->takes_stacks)
        looks_allow(stage == LAUNCHES && launches_are_wanted() && monotonic_now_ns() >= request->from_ns ? subscriber
                                                                                                         : NULL);
}

static void follow_switch(bool starts) {
    pthread_mutex_lock(&control);
    if (may_have_missed_start && !starts)
        records_add((SpoolRecord){.kind = SPOOL_NOTE},
                    "a stretch is missing: its cudaProfilerStart came while the tracer was being attached again");
    may_have_missed_start = false;
    paused = !starts;
    paused_ticks = 0;
    trace_if_wanted();
    if (starts && !was_started)
        looks_start_afresh();
    was_started |= starts;
    allow_looks();
    pthread_mutex_unlock(&control);
}

/* CUPTI itself may have made this call, with the lock held. */
static void detach_if_leaving(void) {
    if (pthread_mutex_trylock(&control) != 0)
        return;
    if (stage == LEAVING) {
        cupti.ActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
        record_nothing();
        cupti.Unsubscribe(subscriber);
        cupti.Finalize();
        may_have_missed_start = true;
        records_restart();
        stage = DETACHED;
        paused_ticks = 0;
    }
    pthread_mutex_unlock(&control);
}

static bool is_switch(const char *name) {
    return strstr(name, "ProfilerSt");
}

static bool synchronises(const char *name) {
    return strstr(name, "Synchronize");
}

static void CUPTIAPI called_back(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data) {
    (void)unused;
    if (in_forked_child)
        return;
    const CUpti_CallbackData *call = data;
    if (domain == CUPTI_CB_DOMAIN_RESOURCE && id == CUPTI_CBID_RESOURCE_MODULE_LOADED)
        looks_code_loaded();
    if (domain != CUPTI_CB_DOMAIN_RUNTIME_API && domain != CUPTI_CB_DOMAIN_DRIVER_API)
        return;
    looks_call(call);
    if (call->callbackSite != CUPTI_API_EXIT)
        return;
    /* Once CUPTI has been detached, only callbacks tell of single calls. */
    if (stage == WAITS && records_have_restarted() &&
        (domain == CUPTI_CB_DOMAIN_RUNTIME_API || is_switch(call->functionName)))
        records_add_call(domain, id, call->correlationId);
    if (is_switch(call->functionName))
        follow_switch(strstr(call->functionName, "Start"));
    else if (domain == CUPTI_CB_DOMAIN_RUNTIME_API) /* a call of the driver may be part of one that goes on */
        detach_if_leaving();
}

static bool attach(void) {
    if (request->waits_only || cupti.Subscribe(&subscriber, called_back, NULL) != CUPTI_SUCCESS)
        subscriber = NULL;
    if (subscriber) {
        call_back_from(subscriber, is_switch);
        if (has_traced)
            call_back_from(subscriber, spool_call_waits);
        cupti.EnableCallback(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_MODULE_LOADED);
    }
    paused = paused && subscriber; /* or nothing would tell us when to start */
    stage = WAITS;
    return record_waits();
}

/* After it is attached again, CUPTI 13.0 ties the nodes of a graph to the wrong calls. */
static void leave(void) {
    if (stage == LAUNCHES && subscriber && !records_have_graphs()) {
        call_back_from(subscriber, synchronises);
        stage = LEAVING;
    }
}

static void finish(void) {
    if (finished)
        return;
    if (stage != DETACHED) {
        cupti.ActivityFlushAll(0);
        cupti.ActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    }
    if (stage == WAITS && has_traced)
        end_untraced(false);
    records_close();
    finished = true;
    allow_looks();
}

void watch_finish(void) {
    pthread_mutex_lock(&control);
    finish();
    pthread_mutex_unlock(&control);
}

static void sleep_a_tick(void) {
    nanosleep(&(struct timespec){.tv_nsec = TICK_NS}, NULL);
}

void watch_finish_elsewhere(void) {
    must_finish = true;
    for (int i = 0; i < TICKS_TO_FINISH && watching && !finished; i++)
        sleep_a_tick();
}

/* Once nothing more is wanted, the program runs on untraced. */
static void save(void) {
    if (stage == LAUNCHES)
        records_ping();
    cupti.ActivityFlushAll(0);
    if (records_save())
        return;
    record_nothing();
    finish();
    if (!request->until_ns) /* or the program is about to be stopped, and detaching would be a needless risk */
        leave();
}

static void tick(uint64_t number) {
    paused_ticks += paused || stage == DETACHED;
    if (must_finish) {
        finish();
    } else if (stage == DETACHED) {
        /* By the second tick, the call that detached it has returned. */
        if (paused_ticks > 1 && attach())
            untraced_from_ns = cupti_now_ns();
    } else {
        trace_if_wanted();
        allow_looks();
        looks_tick();
        if (number % TICKS_A_SAVE != 0)
            return;
        save(); /* so graphs have been heard of by now */
        if (paused_ticks >= (has_untraced_time ? TICKS_WITH_UNTRACED_TIME : TICKS_BEFORE_LEAVING))
            leave();
    }
}

static void *keep_watch(void *unused) {
    for (uint64_t number = 1; !finished; number++) {
        sleep_a_tick();
        pthread_mutex_lock(&control);
        if (!finished)
            tick(number);
        pthread_mutex_unlock(&control);
    }
    return unused;
}

bool start_own_thread(void *(*run)(void *)) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t thread;
    bool started = pthread_create(&thread, NULL, run, NULL) == 0;
    if (started)
        pthread_detach(thread);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started;
}

void watch_start(const SpoolRequest *profile_request) {
    request = profile_request;
    paused = request->awaits_start;
    pthread_mutex_lock(&control);
    if (attach()) {
        trace_if_wanted();
        untraced_from_ns = cupti_now_ns();
        allow_looks();
        watching = start_own_thread(keep_watch);
        if (request->takes_stacks && !subscriber)
            frames_note("the program has taken CUPTI's callbacks for itself");
    }
    if (request->waits_only && !cupti.ActivityEnableRuntimeApi) {
        char text[FRAME_TEXT_BYTES];
        snprintf(text, sizeof text, "the CUPTI that it uses, %s, is too old to time single calls", cupti_path());
        records_add((SpoolRecord){.kind = SPOOL_PROBLEM}, text);
    }
    pthread_mutex_unlock(&control);
}
