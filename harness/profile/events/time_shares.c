#include "profile/events/time_shares.h"

#include <sys/param.h>

/* Beyond so many operations that outlast a stretch, the last one kept stands for the rest. */
enum { MOST_UNFINISHED = 64 };

typedef struct {
    Timeline *timeline;
    Stretch stretch;
    int64_t at_ns;
    size_t next_call, next_unseen; /* of `calls` */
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
    return event->role == ROLE_LAUNCH || (event->kind == SPOOL_KERNEL) ? SHARE_LAUNCHING : SHARE_WAITING;
}

/* The last call of unseen work before this event, unless an earlier event was behind it. */
static Event *unseen_before(Sweep *sweep, const Event *event) {
    Event *unseen = NULL, **calls = sweep->timeline->calls.items;
    for (; sweep->next_unseen < sweep->timeline->calls.count &&
           calls[sweep->next_unseen]->start_ns < event->call_start_ns;
         sweep->next_unseen++)
        unseen = calls[sweep->next_unseen]->role == ROLE_UNSEEN ? calls[sweep->next_unseen] : unseen;
    return unseen;
}

/* Idle time with nothing on its way to the GPU goes to whatever the host was doing. */
static void follow_host(Sweep *sweep, int64_t until_ns) {
    Timeline *timeline = sweep->timeline;
    while (sweep->at_ns < until_ns && sweep->next_call < timeline->calls.count) {
        Event *call = timeline->calls.items[sweep->next_call];
        call->pause_ns += spend(sweep, SHARE_HOST, MIN(call->start_ns, until_ns));
        int64_t ns = spend(sweep, share_of(call), MIN(call->end_ns, until_ns));
        Event *unseen = call->drains && ns ? unseen_before(sweep, call) : NULL;
        if (unseen)
            unseen->held_ns += ns;
        sweep->next_call += call->end_ns <= until_ns;
    }
    int64_t rest_ns = spend(sweep, SHARE_HOST, until_ns);
    if (timeline->calls.count)
        (*LAST(timeline->calls))->pause_ns += rest_ns;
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
        if (event->kind != SPOOL_CALL)
            PUSH(timeline->operations, event);
        else if (event->token)
            PUSH(timeline->calls, event);
        if (event->own && (event->kind != SPOOL_CALL || event->token))
            end_ns = event->drains ? event->end_ns : MAX(end_ns, event->end_ns);
    }
    SORT(timeline->operations, compare_starts);
    SORT(timeline->calls, compare_starts);
    return end_ns;
}

/* From its call on, the operation is on its way, whatever the host turns to next. Once that call has returned, only
 * unseen work ahead of it can keep it for long. */
static void follow_operation(Sweep *sweep, const Event *operation, int64_t end_ns) {
    int64_t begins_ns = MIN(operation->start_ns, end_ns), idle_from_ns = sweep->at_ns;
    follow_host(sweep, operation->call_start_ns == ABSENT ? begins_ns : MIN(operation->call_start_ns, begins_ns));
    Event *unseen = unseen_before(sweep, operation);
    spend(sweep, share_of(operation), unseen ? MIN(operation->call_end_ns, begins_ns) : begins_ns);
    if (unseen)
        unseen->held_ns += MAX(begins_ns - MAX(idle_from_ns, unseen->end_ns), 0);
    spend(sweep, SHARE_WAITING, begins_ns);
    spend(sweep, SHARE_BUSY, MIN(operation->end_ns, end_ns));
}

/* Another thread's operation may start long after this stretch, and the GPU is not busy until then. */
static void keep_unfinished(Timeline *timeline, const Event *operation) {
    if (timeline->unfinished.count < MOST_UNFINISHED)
        PUSH(timeline->unfinished, *operation);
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
    FOR_EACH (operation, timeline->operations) {
        follow_operation(&sweep, *operation, end_ns);
        if ((*operation)->end_ns > end_ns)
            keep_unfinished(timeline, *operation);
    }
    follow_host(&sweep, end_ns);
    FOR_EACH (call, timeline->calls)
        if ((*call)->role != ROLE_WAIT)
            sweep.stretch.host_ns = MAX(sweep.stretch.host_ns, MIN((*call)->end_ns, end_ns) - start_ns);
    timeline->now_ns = end_ns;
    return sweep.stretch;
}

void timeline_free(Timeline *timeline) {
    free(timeline->operations.items);
    free(timeline->calls.items);
    free(timeline->unfinished.items);
    free(timeline->carried.items);
}
