#include "profile/events/time_shares.h"

#include <sys/param.h>

/* Beyond so many operations that outlast a stretch, the last one kept stands for the rest. */
enum { MOST_UNFINISHED = 64 };

/* On an idle GPU an operation starts about 2 us after its call, and a wait returns about 5 us after the last one. In
 * real traces, hardly one in a hundred of either takes this long. */
enum { LONGEST_HANDOVER_NS = 25000 };

typedef struct {
    Timeline *timeline;
    Stretch stretch;
    int64_t at_ns;
    int64_t pause_ns; /* since the last call that launches or waits */
    size_t next_call; /* of `calls` */
} Sweep;

static int compare_starts(const void *a, const void *b) {
    return ORDER((*(Event *const *)a)->start_ns, (*(Event *const *)b)->start_ns);
}

static int64_t spend(Sweep *sweep, Share share, int64_t until_ns) {
    int64_t ns = MAX(until_ns - sweep->at_ns, 0);
    sweep->stretch.shares_ns[share] += ns;
    sweep->at_ns += ns;
    return ns;
}

static Share share_of(const Event *event) {
    return event->prepares                                             ? SHARE_CUDA
           : event->role == ROLE_LAUNCH || event->kind == SPOOL_KERNEL ? SHARE_LAUNCHING
                                                                       : SHARE_WAITING;
}

/* The host has done its part, so only something that the trace does not show can take long now. */
static Share handover_share(const Sweep *sweep, const Event *event, int64_t done_ns) {
    return done_ns - sweep->at_ns > LONGEST_HANDOVER_NS ? SHARE_UNEXPLAINED : share_of(event);
}

/* Idle time with nothing on its way to the GPU goes to whatever the host was doing. Code is loaded when the program has
 * just compiled it, so that is part of the pause. */
static void follow_host(Sweep *sweep, int64_t until_ns) {
    Timeline *timeline = sweep->timeline;
    while (sweep->at_ns < until_ns && sweep->next_call < timeline->calls.count) {
        Event *call = timeline->calls.items[sweep->next_call];
        int64_t end_ns = MIN(call->end_ns, until_ns);
        sweep->pause_ns += spend(sweep, SHARE_HOST, MIN(call->start_ns, until_ns));
        bool only_waits = call->drains && !token_operations(call->token);
        Share share = only_waits ? handover_share(sweep, call, end_ns) : share_of(call);
        share = share == SHARE_UNEXPLAINED && call->trims_pool ? SHARE_CUDA : share;
        int64_t ns = spend(sweep, share, end_ns);
        call->cuda_ns += share == SHARE_CUDA ? ns : 0;
        sweep->pause_ns += call->loads ? ns : 0;
        if (call->token) {
            call->pause_ns += sweep->pause_ns;
            sweep->pause_ns = 0;
        }
        sweep->next_call += call->end_ns <= until_ns;
    }
    sweep->pause_ns += spend(sweep, SHARE_HOST, until_ns);
}

/* A wait ends a step even if a kernel runs on in another stream, as a resident one does for ever. Without one, the
 * step lasts until the GPU is through, since the host may be far ahead. */
static int64_t gather_events(Timeline *timeline, Event *events, size_t count) {
    timeline->operations.count = timeline->calls.count = 0;
    FOR_EACH (operation, timeline->carried)
        PUSH(timeline->operations, operation);
    int64_t end_ns = 0;
    for (Event *event = events; event < events + count; event++) {
        if (event->start_ns == ABSENT)
            continue;
        if (!timeline->started)
            timeline->now_ns = event->start_ns;
        timeline->started = true;
        event->trims_pool = event->drains && timeline->pool_grew;
        timeline->pool_grew =
            !event->drains &&
            (timeline->pool_grew || (event->pools && event->end_ns - event->start_ns > LONGEST_HANDOVER_NS));
        if (event->kind != SPOOL_CALL)
            PUSH(timeline->operations, event);
        else if (event->token || event->prepares)
            PUSH(timeline->calls, event);
        if (event->own && (event->kind != SPOOL_CALL || event->token))
            end_ns = event->drains ? event->end_ns : MAX(end_ns, event->end_ns);
    }
    SORT(timeline->operations, compare_starts);
    SORT(timeline->calls, compare_starts);
    return end_ns;
}

/* From its call on, the operation is on its way, whatever the host turns to next. It is handed over when that call
 * returns, or at once if the call waits for it: only an upload has the host copy something first. */
static void follow_operation(Sweep *sweep, const Event *operation, int64_t end_ns) {
    int64_t begins_ns = MIN(operation->start_ns, end_ns);
    follow_host(sweep, operation->call_start_ns == ABSENT ? begins_ns : MIN(operation->call_start_ns, begins_ns));
    if (!operation->is_read)
        spend(sweep, share_of(operation), MIN(operation->call_end_ns, begins_ns));
    spend(sweep, handover_share(sweep, operation, operation->start_ns), begins_ns);
    spend(sweep, SHARE_BUSY, MIN(operation->end_ns, end_ns));
}

/* Another thread's operation may start long after this stretch, and the GPU is not busy until then. */
static void keep_unfinished(Timeline *timeline, const Event *operation) {
    if (timeline->unfinished.count < MOST_UNFINISHED)
        PUSH(timeline->unfinished, *operation);
    LAST(timeline->unfinished)->is_carried = true;
    LAST(timeline->unfinished)->end_ns = MAX(LAST(timeline->unfinished)->end_ns, operation->end_ns);
}

Stretch timeline_measure(Timeline *timeline, Event *events, size_t count, int64_t until_ns) {
    Events spare = {timeline->carried.items, 0, timeline->carried.capacity};
    timeline->carried = timeline->unfinished;
    timeline->unfinished = spare;
    int64_t end_ns = gather_events(timeline, events, count);
    if (!timeline->started)
        timeline->now_ns = until_ns;
    timeline->started = timeline->started || until_ns > 0;
    int64_t start_ns = timeline->now_ns;
    end_ns = MAX(MAX(end_ns, until_ns), start_ns);
    Sweep sweep = {timeline, {end_ns - start_ns, .start_ns = start_ns}, start_ns};
    timeline->gaps.count = 0;
    FOR_EACH (pointer, timeline->operations) {
        const Event *operation = *pointer;
        Gap gap = {sweep.at_ns, MAX(MIN(operation->start_ns, end_ns), sweep.at_ns),
                   timeline->latest.kind ? (int64_t)timeline->latest.name : ABSENT,
                   operation->is_carried ? NULL : operation};
        if (gap.end_ns > gap.start_ns || (gap.after && !timeline->gaps.count))
            PUSH(timeline->gaps, gap);
        follow_operation(&sweep, operation, end_ns);
        if (operation->end_ns >= timeline->latest.end_ns)
            timeline->latest = *operation;
        if (operation->end_ns > end_ns)
            keep_unfinished(timeline, operation);
    }
    if (sweep.at_ns < end_ns)
        PUSH(timeline->gaps, (Gap){sweep.at_ns, end_ns});
    follow_host(&sweep, end_ns);
    Event *last = NULL;
    FOR_EACH (call, timeline->calls) {
        last = (*call)->token ? *call : last;
        if ((*call)->token && (*call)->role != ROLE_WAIT)
            sweep.stretch.host_ns = MAX(sweep.stretch.host_ns, MIN((*call)->end_ns, end_ns) - start_ns);
    }
    if (last)
        last->pause_ns += sweep.pause_ns;
    timeline->now_ns = end_ns;
    return sweep.stretch;
}

void timeline_free(Timeline *timeline) {
    free(timeline->operations.items);
    free(timeline->calls.items);
    free(timeline->gaps.items);
    free(timeline->unfinished.items);
    free(timeline->carried.items);
}
