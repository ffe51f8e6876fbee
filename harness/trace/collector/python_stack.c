#include "trace/collector/python_stack.h"

#include "trace/collector/python_frames.h"
#include "trace/collector/watch.h"

#include <pthread.h>
#include <sys/param.h>
#include <time.h>

/* Python hands the GIL over within 5 ms, unless native code holds it. */
enum { PATIENCE_NS = 100000000, MOST_TIMEOUTS = 3, FORCED_SWITCH_NS = 4500000 };

/* The samples of a pause start so far apart, and then spread out to this part of its length so far. */
enum { SAMPLE_NS = 200000, SAMPLE_PART = 8, MOST_SAMPLES = 128 };

typedef struct {
    uint32_t frame;
    uint64_t ns;
} Sample;

/* Never held while waiting for the GIL. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t asked, answered;
static PythonThread *subject; /* who asks; and then, whose pauses are sampled */
static uint64_t turn;         /* rises whenever what our thread may be at is no longer wanted */
static bool is_asked, is_awake, has_python;
static uint32_t answer;
static uint64_t pause_from_ns, sampled_until_ns, sampling_ns;
static Sample samples[MOST_SAMPLES];
static size_t sample_count;

static bool wait_until(pthread_cond_t *condition, uint64_t ns) {
    struct timespec until = {(time_t)(ns / 1000000000), (long)(ns % 1000000000)};
    return pthread_cond_timedwait(condition, &lock, &until) == 0;
}

static void await_work(void) {
    while (!is_asked) {
        uint64_t now_ns = monotonic_now_ns();
        bool sampling = pause_from_ns && subject && sample_count < MOST_SAMPLES;
        uint64_t due_ns = sampling ? sampled_until_ns + MAX(SAMPLE_NS, (sampled_until_ns - pause_from_ns) / SAMPLE_PART)
                                   : now_ns + SAMPLE_NS;
        if (due_ns <= now_ns)
            return;
        if (is_awake && sample_count < MOST_SAMPLES)
            wait_until(&asked, due_ns);
        else
            pthread_cond_wait(&asked, &lock);
    }
}

/* If the thread gave up the GIL of its own accord, it has left the code that it was in when the sample was due. */
static void add_sample(uint32_t frame, uint64_t due_ns, uint64_t locked_ns) {
    uint64_t now_ns = monotonic_now_ns(), until_ns = locked_ns - due_ns < FORCED_SWITCH_NS ? due_ns : locked_ns;
    if (frame && sample_count < MOST_SAMPLES && until_ns > sampled_until_ns)
        samples[sample_count++] = (Sample){frame, until_ns - sampled_until_ns};
    sampled_until_ns = now_ns;
    sampling_ns += now_ns - locked_ns;
}

static void *serve(void *unused) {
    static Stack stack;
    pthread_mutex_lock(&lock);
    for (await_work(); python_is_running(); await_work()) {
        uint64_t due_ns = monotonic_now_ns(), due_turn = turn;
        pthread_mutex_unlock(&lock);
        python_lock();
        pthread_mutex_lock(&lock);
        uint64_t locked_ns = monotonic_now_ns(), own_turn = turn;
        bool wanted = is_asked || turn == due_turn;
        PythonThread *thread = subject;
        pthread_mutex_unlock(&lock);
        thread = wanted ? python_read(thread, &stack) : NULL;
        python_unlock();
        uint32_t frame = thread ? frames_add(&stack) : 0;
        pthread_mutex_lock(&lock);
        if (turn == own_turn && is_asked) {
            answer = frame;
            subject = thread;
            is_asked = false;
            pthread_cond_signal(&answered);
        } else if (turn == own_turn && wanted) {
            add_sample(frame, due_ns, locked_ns);
        }
    }
    pthread_mutex_unlock(&lock);
    return unused;
}

static void start(void) {
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&asked, &monotonic);
    pthread_cond_init(&answered, &monotonic);
    has_python = python_load() && start_own_thread(serve);
}

/* False if no answer came. */
static bool ask(void) {
    subject = python_this_thread();
    is_asked = true;
    pthread_cond_signal(&asked);
    for (uint64_t until_ns = monotonic_now_ns() + PATIENCE_NS; is_asked && wait_until(&answered, until_ns);)
        continue;
    bool in_time = !is_asked;
    is_asked = false;
    return in_time;
}

bool python_stack(uint32_t *frame) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    static Stack stack;
    static int timeouts;
    pthread_once(&once, start);
    *frame = 0;
    if (!has_python || !python_is_running())
        return false;
    if (python_is_in_subinterpreter()) { /* which may have a GIL and a heap of its own */
        frames_note("some calls come from a subinterpreter");
        return true;
    }
    bool holds_lock = python_holds_lock();
    PythonThread *thread = holds_lock ? python_read(python_this_thread(), &stack) : NULL;
    *frame = thread ? frames_add(&stack) : 0;
    pthread_mutex_lock(&lock);
    turn++;
    subject = thread;
    if (!is_awake)
        pthread_cond_signal(&asked);
    is_awake = true;
    bool failed = !holds_lock && (timeouts == MOST_TIMEOUTS || !ask());
    *frame = holds_lock || failed ? *frame : answer;
    bool in_python = failed || subject;
    turn++;
    pthread_mutex_unlock(&lock);
    timeouts = MIN(timeouts + failed, MOST_TIMEOUTS);
    if (failed)
        frames_note("another thread held Python's GIL for too long");
    return in_python;
}

void python_pause_begin(void) {
    pthread_mutex_lock(&lock);
    turn++;
    pause_from_ns = sampled_until_ns = is_awake ? monotonic_now_ns() : 0;
    sample_count = 0;
    pthread_mutex_unlock(&lock);
}

static uint64_t time_within(uint32_t outer) {
    uint64_t ns = 0;
    for (const Sample *sample = samples; sample < samples + sample_count; sample++) {
        uint32_t frame = sample->frame;
        while (frame > outer) /* a caller has the lower number */
            frame = frames_caller(frame);
        ns += frame == outer ? sample->ns : 0;
    }
    return ns;
}

uint32_t python_pause_end(uint64_t *cost_ns) {
    pthread_mutex_lock(&lock);
    uint64_t half_ns = (monotonic_now_ns() - pause_from_ns) / 2;
    uint32_t innermost = 0;
    for (const Sample *sample = samples; sample < samples + sample_count; sample++)
        for (uint32_t frame = sample->frame; frame > innermost; frame = frames_caller(frame))
            innermost = time_within(frame) > half_ns ? frame : innermost;
    *cost_ns += sampling_ns;
    turn++;
    pause_from_ns = sampling_ns = sample_count = 0;
    pthread_mutex_unlock(&lock);
    return innermost;
}

void python_rest(void) {
    pthread_mutex_lock(&lock);
    turn++;
    is_awake = false;
    pause_from_ns = sample_count = 0;
    pthread_mutex_unlock(&lock);
}
