/* The collector does not know what a step is. So a look goes on while it meets new stacks, and then takes in a few
 * waits alone, which may come only every so many steps. */
#include "trace/collector/looks.h"

#include "trace/calls.h"
#include "trace/collector/arguments.h"
#include "trace/collector/frames.h"
#include "trace/collector/graphs.h"
#include "trace/collector/native_stack.h"
#include "trace/collector/python_stack.h"
#include "trace/collector/recording.h"
#include "trace/collector/records.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/param.h>
#include <time.h>

/* A look ends after so many calls with no new stack. Loading code starts no more once so many in a row found none. */
enum { QUIET_CALLS = 32, MOST_FRUITLESS = 3 };

/* A later look comes when the calls have grown by the first factor. It has at most this part of those since the last
 * one. Four for each of its different stacks is enough, if that makes so many and has taken so long: a step may have
 * many launches from one line. */
enum { GROWTH = 2, LOOK_PART = 6, PASSES = 4, ENOUGH_CALLS = 256, ENOUGH_NS = 10000000, MOST_WAITS = 24 };

/* All looks together take this part of the program's time so far, or else the least. */
enum { TIME_PART = 14, LEAST_BUDGET_NS = 10000000 };

/* A call goes without its stack if another thread's takes longer than this. */
enum { PATIENCE_S = 1 };

typedef enum { SEE_NOTHING, SEE_WAITS, SEE_ALL } Sight;

typedef struct {
    uint64_t allowed, calls, waits, stacks, quiet;
    uint64_t spent_before_ns, waits_left;
    bool found_new;
} Look;

/* CUPTI's callbacks take no context. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static CUpti_SubscriberHandle subscriber;
static _Atomic Sight sight;
static Look look;
static uint32_t number, first_number = 1; /* of this look; of the first whose stacks count as known */
static uint64_t spent_ns, stacks, fruitless;
static uint64_t calls_at_start, calls_at_end; /* as recorded when the first look began, and when the last one ended */

static bool take_lock(void) {
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_sec += PATIENCE_S;
    return pthread_mutex_timedlock(&lock, &until) == 0;
}

static Sight sight_needed(const char *name) {
    CallKind kind = call_kind(name);
    bool matters = kind == CALL_LAUNCH || kind == CALL_GRAPH_LAUNCH || kind == CALL_COPY || kind == CALL_ALLOCATE ||
                   kind == CALL_POOL || kind == CALL_LOAD || kind == CALL_BUILD || kind == CALL_NOTABLE ||
                   call_polls(kind);
    return spool_call_waits(name) ? SEE_WAITS : matters ? SEE_ALL : SEE_NOTHING;
}

static bool is_wait(const char *name) {
    return sight_needed(name) == SEE_WAITS;
}

/* The callbacks of the rest are jax_waits.c's and graphs.c's to switch. */
static bool is_other(const char *name) {
    return sight_needed(name) == SEE_ALL && !strstr(name, "LaunchHostFunc") && !graphs_need_call(name);
}

static void set_sight(Sight wanted) {
    static CallList waits, others;
    uint64_t start_ns = monotonic_now_ns();
    if (!waits.count) {
        list_calls(is_wait, &waits);
        list_calls(is_other, &others);
    }
    if ((sight == SEE_ALL) != (wanted == SEE_ALL))
        switch_callbacks(subscriber, &others, wanted == SEE_ALL);
    if ((sight == SEE_NOTHING) != (wanted == SEE_NOTHING))
        switch_callbacks(subscriber, &waits, wanted != SEE_NOTHING);
    if (sight == SEE_ALL && wanted != SEE_ALL) {
        calls_at_end = records_calls() + look.calls;
        fruitless = look.found_new ? 0 : fruitless + 1;
    }
    sight = wanted;
    python_rest();
    spent_ns += monotonic_now_ns() - start_ns;
}

static bool can_afford(void) {
    return stacks < SPOOL_MAX_STACKS && spent_ns < MAX(program_age_ns() / TIME_PART, LEAST_BUDGET_NS);
}

static void start_look(uint64_t allowed) {
    if (!subscriber || sight == SEE_ALL || !can_afford())
        return;
    look = (Look){allowed, .spent_before_ns = spent_ns};
    number++;
    set_sight(SEE_ALL);
}

void looks_allow(CUpti_SubscriberHandle tracing) {
    if (!take_lock())
        return;
    if (!tracing && sight != SEE_NOTHING)
        set_sight(SEE_NOTHING);
    subscriber = tracing;
    if (number < first_number) {
        calls_at_start = records_calls();
        start_look(0);
    }
    pthread_mutex_unlock(&lock);
}

void looks_start_afresh(void) {
    if (!take_lock())
        return;
    if (sight != SEE_NOTHING)
        set_sight(SEE_NOTHING);
    first_number = number + 1;
    fruitless = 0;
    pthread_mutex_unlock(&lock);
}

/* The count lags behind the program, which only makes a look come later. */
void looks_tick(void) {
    if (!take_lock())
        return;
    uint64_t calls = records_calls(), since = calls - MIN(calls, calls_at_end);
    if (since >= LOOK_PART * MAX(QUIET_CALLS, look.stacks) &&
        calls - calls_at_start >= GROWTH * (calls_at_end - calls_at_start))
        start_look(since / LOOK_PART);
    pthread_mutex_unlock(&lock);
}

void looks_code_loaded(void) {
    if (!take_lock())
        return;
    if (fruitless < MOST_FRUITLESS)
        start_look(0);
    pthread_mutex_unlock(&lock);
}

static void count_call(uint32_t frame, bool waits) {
    uint32_t last_seen = frame ? frames_mark(frame, number) : number;
    bool is_new = last_seen < first_number;
    look.calls++;
    look.waits += waits;
    look.stacks += last_seen != number;
    look.quiet = is_new ? 0 : look.quiet + 1;
    look.found_new |= is_new;
}

static void go_on(void) {
    if (!can_afford() || (sight == SEE_WAITS && --look.waits_left == 0)) {
        set_sight(SEE_NOTHING);
    } else if (sight == SEE_ALL && look.quiet >= QUIET_CALLS &&
               (look.calls >= look.allowed || (look.calls >= MAX(ENOUGH_CALLS, PASSES * look.stacks) &&
                                               spent_ns - look.spent_before_ns >= ENOUGH_NS))) {
        look.waits_left = MIN(1 + look.allowed * look.waits / look.calls, MOST_WAITS);
        set_sight(SEE_WAITS);
    }
}

static uint32_t own_stack(void) {
    uint32_t frame = 0;
    return python_stack(&frame) ? frame : native_stack();
}

uint32_t looks_stack(void) {
    if (!take_lock())
        return 0;
    uint32_t frame = own_stack();
    if (sight != SEE_ALL)
        python_rest();
    pthread_mutex_unlock(&lock);
    return frame;
}

static void take_stack(const CUpti_CallbackData *call) {
    uint64_t start_ns = monotonic_now_ns(), cost_ns = 0;
    uint32_t pause = python_pause_end(&cost_ns), frame = own_stack();
    if (sight == SEE_WAITS)
        python_rest();
    count_call(frame, spool_call_waits(call->functionName));
    cost_ns += monotonic_now_ns() - start_ns;
    records_add_bytes(
        (SpoolRecord){SPOOL_STACK, .name = frame, .correlation = call->correlationId, .place = pause, .id = cost_ns},
        NULL);
    spent_ns += cost_ns;
    stacks++;
    go_on();
}

static void take_arguments(const CUpti_CallbackData *call) {
    uint64_t start_ns = monotonic_now_ns();
    arguments_take(call);
    spent_ns += monotonic_now_ns() - start_ns;
}

void looks_call(const CUpti_CallbackData *call) {
    /* A call of the runtime makes one of the driver, under the same ID. Of a run of polls, the first is enough. */
    static _Thread_local uint32_t last_correlation;
    static _Thread_local bool is_polling, drives_gpu;
    if (sight == SEE_NOTHING || (sight == SEE_WAITS && graphs_need_call(call->functionName)))
        return;
    CallKind kind = call_kind(call->functionName);
    drives_gpu |= !call_polls(kind) && kind != CALL_ALLOCATE;
    if (!drives_gpu) /* such as a loader's thread that pins memory, which has no part in the pauses */
        return;
    int programs_errno = errno;
    if (call->callbackSite == CUPTI_API_EXIT) {
        if (sight == SEE_ALL && call->correlationId == last_correlation && take_lock()) {
            take_arguments(call);
            pthread_mutex_unlock(&lock);
        }
        errno = programs_errno;
        python_pause_begin();
        return;
    }
    bool repeats = call->correlationId == last_correlation || (is_polling && call_polls(kind));
    last_correlation = call->correlationId;
    is_polling = call_polls(kind);
    if (!repeats && sight_needed(call->functionName) != SEE_NOTHING && take_lock()) {
        if (sight != SEE_NOTHING)
            take_stack(call);
        pthread_mutex_unlock(&lock);
    }
    errno = programs_errno;
}
