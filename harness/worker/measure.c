#include "worker/measure.h"

#include "common/clock.h"
#include "worker/affinity.h"
#include "worker/core_watch.h"
#include "worker/events.h"
#include "worker/gpu.h"
#include "worker/inspect.h"
#include "worker/monitor.h"
#include "worker/stamps.h"
#include "worker/stream_state.h"
#include "worker/timed_case.h"

enum { SETTLE_SLICE_NS = 2 * NS_PER_MS, FIRST_SETTLE_NS = 100 * NS_PER_MS, SETTLE_LIMIT_NS = 500 * NS_PER_MS };

typedef ARRAY(TimedCase) Group;

typedef struct {
    const MeasureOptions *options;
    Gpu *gpu; /* NULL if there is none */
    Monitor monitor;
    Affinity affinity;
    CoreWatch core;
    Stamps stamps;
    StreamState stream_state; /* open while untraced cases of one lane are timed */
    bool warm;                /* the clocks have settled once */
    bool spoiled;             /* the CUDA context no longer works, or no longer suits the cases that are left */
    Status worst;
} Session;

static bool one_stream_so_far(const Session *session) {
    return session->gpu && session->gpu->one_stream_so_far;
}

static bool running(const Session *session, const TimedCase *timed) {
    return !session->spoiled && !timed->put_off && timed->error.status == STATUS_OK;
}

/* Names the case to blame if this process dies, and shows that it is alive. */
static void announce(const TimedCase *timed) {
    event_send("at", json_pack("{s:I}", "case", (json_int_t)timed->index));
}

static void report_if_failed(Session *session, TimedCase *timed) {
    Status status = timed->error.status;
    if (status == STATUS_OK)
        return;
    if (status == STATUS_UNMEASURED && timed->job->gpu)
        add_foreign_targets(&timed->error, timed->job->gpu);
    const char *name = status == STATUS_SKIPPED ? "skipped" : status == STATUS_WRONG ? "wrong" : "failed";
    event_send(name,
               json_pack("{s:I, s:o}", "case", (json_int_t)timed->index, "reason", json_text(timed->error.message)));
    if (status == STATUS_SKIPPED)
        return;
    session->worst = status_worse(session->worst, status == STATUS_WRONG ? STATUS_WRONG : STATUS_UNMEASURED);
    session->spoiled = session->gpu && !gpu_healthy();
}

/* Builds the case, and checks its first round. */
static void prepare(Session *session, TimedCase *timed, const TimedCase *previous) {
    announce(timed);
    bool shares_job = previous && previous->subject->variant == timed->subject->variant;
    timed->job = shares_job ? previous->job : job_build(timed->subject, session->gpu, session->options->cache);
    timed->error = timed->job->error;
    timed->put_off =
        timed->job->wants_streams || (timed->job->gpu && one_stream_so_far(session) && timed->job->plan.lane_count > 1);
    if (timed->put_off)
        return;
    if (running(session, timed))
        timed_case_open(timed, session->options);
    report_if_failed(session, timed);
}

/* Keeps the GPU at work until its clock reads the same twice. */
static void settle(Session *session, TimedCase *timed) {
    announce(timed);
    int64_t start = clock_now_ns(), elapsed = 0, least_ns = session->warm ? 0 : FIRST_SETTLE_NS;
    long before = 0, after = monitor_sm_clock_mhz(&session->monitor);
    do {
        int64_t slice_end = clock_now_ns() + SETTLE_SLICE_NS;
        while (timed_case_warm_up(timed) && clock_now_ns() < slice_end)
            continue;
        before = after;
        after = monitor_sm_clock_mhz(&session->monitor);
        elapsed = clock_now_ns() - start;
    } while (running(session, timed) && elapsed < SETTLE_LIMIT_NS && (elapsed < least_ns || before != after));
    session->warm = true;
    report_if_failed(session, timed);
}

static bool time_runs(TimedCase *timed, bool traced) {
    bool ok = true;
    for (long i = 0; ok && i < timed->runs_a_turn; i++) {
        if (traced)
            range_begin(timed->index, timed->rounds.count);
        ok = timed_case_time_run(timed);
        if (traced)
            range_end();
    }
    return ok;
}

/* An untimed run comes first, to refill the caches after the other cases. Watched rounds are numbered, and so are
 * never retaken. */
static bool time_turn(Session *session, TimedCase *timed) {
    Observer observer = session->options->observer;
    size_t earlier_rounds = timed->rounds.count, earlier_samples = timed->samples.count;
    if (timed->host_bound)
        core_watch_begin_turn(&session->core);
    if (observer == OBSERVER_STAMPS)
        return stamps_watch(&session->stamps, timed);
    do {
        timed->rounds.count = earlier_rounds;
        timed->samples.count = earlier_samples;
        if ((timed->warms_up && !timed_case_warm_up(timed)) || !time_runs(timed, observer == OBSERVER_CUPTI))
            return false;
    } while (timed->host_bound && observer == OBSERVER_NONE && core_watch_retake(&session->core));
    return true;
}

/* The last turn starts from poisoned outputs and ends in a check, so a plan that works only once is caught. */
static void take_turn(Session *session, TimedCase *timed, bool last) {
    announce(timed);
    if ((!last || job_poison(timed->job, &timed->error)) && time_turn(session, timed) && last)
        timed_case_check(timed);
    report_if_failed(session, timed);
}

static void take_turns(Session *session, Group *group) {
    TimedCase *shortest = NULL;
    FOR_EACH (timed, *group)
        if (running(session, timed) && timed->job->gpu && timed->turns &&
            (!shortest || timed->first_run_ns < shortest->first_run_ns))
            shortest = timed;
    if (shortest)
        settle(session, shortest);
    for (long turn = 0; turn < TURNS; turn++) {
        for (size_t i = 0; i < group->count; i++) {
            TimedCase *timed = &group->items[(i + (size_t)(turn + session->options->repetition)) % group->count];
            if (running(session, timed) && turn < timed->turns)
                take_turn(session, timed, turn + 1 == timed->turns);
        }
    }
}

static void report_group(const Session *session, Group *group) {
    long sm_clock_mhz = monitor_sm_clock_mhz(&session->monitor);
    const char *throttling = monitor_throttling(&session->monitor);
    if (throttling)
        event_send_note(
            phrase("the GPU was throttled by %s during %s", throttling, group->items[0].subject->workload->name));
    FOR_EACH (timed, *group)
        if (running(session, timed))
            timed_case_report(timed, session->options->observer != OBSERVER_NONE, one_stream_so_far(session),
                              sm_clock_mhz);
}

static void release_group(Group *group) {
    FOR_EACH (timed, *group) {
        timed_case_close(timed);
        if (timed->job && (timed == LAST(*group) || timed[1].job != timed->job))
            job_free(timed->job);
    }
    free(group->items);
}

/* These cases get what a program that did the same would, and the command starts a new process for the rest. */
static void note_slowing(Session *session, const Group *group) {
    session->gpu->one_stream_so_far = false;
    event_send_note(phrase("graphs became slower while %s was measured, as they do when several streams are used",
                           group->items[0].subject->workload->name));
}

static void measure_group(Session *session, Group *group) {
    for (size_t i = 0; i < group->count && !session->spoiled; i++)
        prepare(session, &group->items[i], i ? &group->items[i - 1] : NULL);
    affinity_pin(&session->affinity);
    take_turns(session, group);
    affinity_release(&session->affinity);
    bool slowed = !session->spoiled && session->stream_state.graph && !stream_state_is_fresh(&session->stream_state);
    if (slowed)
        note_slowing(session, group);
    report_group(session, group);
    session->spoiled = session->spoiled || slowed;
}

/* A plan may have lanes that its workload does not declare. Building it shows that, and it is then put off. */
static bool may_use_several_streams(const Case *c) {
    return c->variant->traits & LT_PROBE ? !(c->variant->traits & LT_LENT_STREAMS) : case_lanes(c) > 1;
}

/* Measures the cases that are not `done` and that this state of the process suits, comparable ones together. */
static void measure_in_groups(Session *session, const Cases *cases, bool *done) {
    for (size_t first = 0, end = 0; first < cases->count && !session->spoiled; first = end) {
        Group group = {0};
        for (; end < cases->count && cases_comparable(&cases->items[end], &cases->items[first]); end++)
            if (!done[end] && (!one_stream_so_far(session) || !may_use_several_streams(&cases->items[end])))
                PUSH(group, (TimedCase){.index = end, .subject = &cases->items[end]});
        if (group.count)
            measure_group(session, &group);
        FOR_EACH (timed, group)
            done[timed->index] = !timed->put_off;
        release_group(&group);
    }
}

/* Using several streams slows each node of a process's graphs for good. Cases of one lane come first, and so get what
 * a plain program with one stream would. The rest all start in the slower state, whichever cases ran before them. */
static void measure_all(Session *session, const Cases *cases, Error *error) {
    AUTO_FREE bool *done = allocate(cases->count, sizeof *done);
    const MeasureOptions *options = session->options;
    if (session->gpu && options->case_ms && options->observer == OBSERVER_NONE &&
        !stream_state_open(&session->stream_state, session->gpu->streams->items[0], error))
        return;
    measure_in_groups(session, cases, done);
    stream_state_close(&session->stream_state);
    if (!session->gpu || session->spoiled || !memchr(done, false, cases->count))
        return;
    session->gpu->one_stream_so_far = false;
    if (!options->case_ms || gpu_use_several_streams(error))
        measure_in_groups(session, cases, done);
}

Status measure_cases(const Cases *cases, const MeasureOptions *options, Error *error) {
    Session session = {.options = options};
    Gpu gpu = {0};
    StreamPool streams = {0};
    if (options->gpu >= 0) {
        if (!gpu_describe(options->gpu, &gpu, error) || !gpu_open(&gpu, error) || !stream_pool_get(&streams, 0, error))
            return error->status;
        gpu_transfer_in(streams.items[0]); /* the default stream would count as a second one */
        gpu.one_stream_so_far = true;
        gpu.streams = &streams;
        gpu.affinity = &session.affinity;
        session.gpu = &gpu;
        session.monitor = monitor_open(&gpu);
    }
    if (options->observer == OBSERVER_STAMPS && !stamps_open(&session.stamps, options->cache, error))
        return error->status;
    long index = monitor_index(&session.monitor);
    session.affinity = affinity_choose(session.gpu ? gpu.bus_id : NULL, index < 0 ? gpu.ordinal : index);
    event_send("process", json_pack("{s:i}", "core", session.affinity.core));
    affinity_pin(&session.affinity);
    session.core = core_watch_start(options->patience_ms, TURNS);
    affinity_release(&session.affinity);

    measure_all(&session, cases, error);
    if (session.gpu)
        gpu_transfer_in(NULL);
    stream_pool_free(&streams);
    stamps_close(&session.stamps);
    if (4 * session.core.shared_turns > 3 * session.core.turns)
        event_send_note(
            "the launching core was mostly shared in some processes, which slows launch calls; see --patience");
    return session.worst;
}
