/* Holds the events back until it is known whether they make a step. */
#include "profile/loops/steps.h"

/* A step with more calls and operations than this is not seen as one. */
enum { MAX_PENDING = 500000 };

typedef struct {
    const Trace *trace;
    void (*visit)(const Piece *piece, void *context);
    void *context;
    Timeline timeline;
    Events pending;
    Cutter cutter;
    size_t next_range; /* the first that is not over */
    bool in_range, range_whole;
} Walk;

/* Hands on the first `count` pending events. */
static void emit(Walk *walk, size_t count, bool is_step, int64_t until_ns) {
    Events *pending = &walk->pending;
    Stretch stretch = timeline_measure(&walk->timeline, pending->items, count, until_ns);
    bool launches = false;
    for (size_t i = 0; i < count; i++)
        launches = launches || pending->items[i].kind != SPOOL_CALL;
    walk->visit(&(Piece){pending->items, count, is_step && launches, stretch}, walk->context);
    pending->count -= count;
    if (count)
        memmove(pending->items, pending->items + count, pending->count * sizeof(Event));
}

/* Where the last `tokens` begin. Idle calls just before them, such as cudaGetDevice, are part of the step. */
static size_t step_start(const Walk *walk, size_t tokens) {
    const Event *events = walk->pending.items;
    size_t at = walk->pending.count;
    for (size_t left = tokens; left > 0; left -= events[at].token && events[at].own)
        at--;
    while (at > 0 && events[at - 1].kind == SPOOL_CALL && !events[at - 1].token)
        at--;
    return at;
}

static void follow_pattern(Walk *walk, const Event *call) {
    size_t tokens = call->token && call->own ? cutter_feed(&walk->cutter, call->token).step_length : 0;
    if (!tokens)
        return;
    size_t start = step_start(walk, tokens);
    if (start)
        emit(walk, start, false, 0);
    emit(walk, walk->pending.count, true, 0);
}

/* Opens and closes the ranges up to `now_ns`. The last `arrived` pending events come after that. */
static void follow_ranges(Walk *walk, int64_t now_ns, size_t arrived) {
    while (walk->next_range < walk->trace->ranges.count) {
        const StepRange *range = &walk->trace->ranges.items[walk->next_range];
        int64_t edge_ns = walk->in_range ? range->end_ns : range->start_ns;
        if (now_ns < edge_ns)
            return;
        /* A range that starts before the window is not whole, and its time is not the window's. */
        uint64_t epoch_ns = walk->trace->epoch_ns;
        bool seen = walk->timeline.started || walk->pending.count > arrived ||
                    trace_covers(walk->trace, epoch_ns + (uint64_t)range->start_ns, epoch_ns + (uint64_t)range->end_ns);
        if (seen)
            emit(walk, walk->pending.count - arrived, walk->in_range && walk->range_whole, edge_ns);
        walk->next_range += walk->in_range;
        walk->in_range = !walk->in_range;
        walk->range_whole = seen;
    }
}

static void break_off(Walk *walk, size_t count) {
    emit(walk, count, false, 0);
    cutter_restart(&walk->cutter);
    walk->range_whole = false;
}

/* The last `arrived` pending events come after the gap. A range that ended before it is whole. */
static void close_window(Walk *walk, size_t arrived, int64_t closed_ns) {
    if (walk->in_range && walk->trace->ranges.items[walk->next_range].end_ns <= closed_ns)
        follow_ranges(walk, walk->trace->ranges.items[walk->next_range].end_ns, arrived);
    break_off(walk, walk->pending.count - arrived);
    walk->timeline.started = false;
}

StepCounts steps_walk(const Trace *trace, const StepPattern *pattern, void (*visit)(const Piece *piece, void *context),
                      void *context) {
    Walk walk = {trace, visit, context, .cutter = cutter_create(&pattern->shape)};
    AUTO(cursor_free) TraceCursor cursor = cursor_start(trace);
    for (size_t before = 0; cursor_next(&cursor, &walk.pending); before = walk.pending.count) {
        size_t arrived = walk.pending.count - before;
        for (Event *event = walk.pending.items + before; event <= LAST(walk.pending); event++)
            event->own = !pattern->one_thread || event->thread == pattern->thread;
        Event first = walk.pending.items[before];
        if (cursor.left_ns)
            close_window(&walk, arrived, cursor.left_ns);
        follow_ranges(&walk, first.call_start_ns, arrived);
        follow_pattern(&walk, &first);
        if (walk.pending.count >= MAX_PENDING)
            break_off(&walk, walk.pending.count);
    }
    close_window(&walk, 0, cursor.left_ns ? cursor.left_ns : trace_is_whole(trace) ? INT64_MAX : 0);
    cutter_free(&walk.cutter);
    timeline_free(&walk.timeline);
    free(walk.pending.items);
    return (StepCounts){cursor.missing, cursor.waits};
}
