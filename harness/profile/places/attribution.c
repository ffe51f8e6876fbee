/* A launch, its operations and a wait belong to the place in which their call began. Idle time belongs to wherever the
 * host was meanwhile; but from the next operation's call on, it belongs to that call's place. */
#include "profile/places/attribution.h"

#include "profile/events/replay_cost.h"
#include "profile/places/ranges.h"

#include <sys/param.h>

void attribution_start(Attribution *attribution, Analysis *analysis, const Trace *trace, int32_t case_row,
                       Strings *notes) {
    *attribution = (Attribution){analysis, trace, case_row, .places = {&attribution->order, &analysis->results.names},
                                 .cuda_ns = allocate(trace->spool.names.count, sizeof(double))};
    ranges_store(analysis, trace, case_row, &attribution->order, notes);
}

static void add_figures(Figures *sum, Figures more) {
    /* The operations of a damaged trace may last for years. */
    *sum = (Figures){sum->launches + more.launches,
                     sum->operations + more.operations,
                     sum->waits + more.waits,
                     MIN(sum->gpu_ns + more.gpu_ns, MAX_TIME_NS),
                     MIN(sum->idle_ns + more.idle_ns, MAX_TIME_NS),
                     MIN(sum->wait_ns + more.wait_ns, MAX_TIME_NS)};
}

static void charge(Whereabouts where, bool in_step, Figures figures) {
    add_figures(&where.range->figures[in_step], figures);
    if (where.op)
        add_figures(&where.op->figures[in_step], figures);
}

/* One pass over a piece's calls, which the gaps draw forward in time. */
typedef struct {
    Attribution *attribution;
    const Piece *piece;
    bool in_step;
    size_t next;            /* event */
    Whereabouts *where;     /* of each call before that, and of its operations */
    const Event *last_call; /* of those */
} Sweep;

static void take_call(Sweep *sweep) {
    const Event *events = sweep->piece->events, *call = &events[sweep->next];
    Places *places = &sweep->attribution->places;
    Whereabouts where = {&places->root};
    Figures figures = {0};
    if (call->kind == SPOOL_CALL) {
        sweep->last_call = call;
        places_advance(places, call->start_ns);
        if (call->token) {
            sweep->attribution->thread = call->thread;
            where = places_locate(places, call->thread);
        }
        if (call->role == ROLE_WAIT)
            figures = (Figures){.waits = 1, .wait_ns = call->end_ns - call->start_ns};
        sweep->next++;
    }
    for (const Event *operation; sweep->next < sweep->piece->count &&
                                 (operation = &events[sweep->next])->kind != SPOOL_CALL &&
                                 operation->correlation == call->correlation;) {
        add_figures(&figures, (Figures){.operations = 1,
                                        .gpu_ns = untraced_ns(operation, operation->end_ns - operation->start_ns)});
        figures.launches = call->kind == SPOOL_CALL;
        sweep->where[sweep->next++] = where;
    }
    charge(where, sweep->in_step, figures);
}

/* The part of the last call that lies in the gap. */
static void add_last_call(const Sweep *sweep, const Gap *gap) {
    const Event *call = sweep->last_call;
    int64_t ns = call ? MIN(call->end_ns, gap->end_ns) - MAX(call->start_ns, gap->start_ns) : 0;
    if (ns > 0)
        pause_add_call(&sweep->attribution->pauses, call->name, ns);
}

static int64_t next_call_ns(const Sweep *sweep) {
    return sweep->next < sweep->piece->count ? sweep->piece->events[sweep->next].call_start_ns : INT64_MAX;
}

static void add_idle(const Sweep *sweep, Whereabouts where, int64_t ns) {
    charge(where, sweep->in_step, (Figures){.idle_ns = ns});
    pause_lengthen(&sweep->attribution->pauses, where, ns);
}

static void take_gap(Sweep *sweep, const Gap *gap) {
    Attribution *attribution = sweep->attribution;
    const Event *after = gap->after;
    bool called = after && after->call_start_ns != ABSENT;
    int64_t launched_ns = called ? MAX(MIN(after->call_start_ns, gap->end_ns), gap->start_ns) : gap->end_ns;
    size_t position = after ? (size_t)(after - sweep->piece->events) : sweep->piece->count;
    while (next_call_ns(sweep) <= gap->start_ns && sweep->next <= position)
        take_call(sweep);
    add_last_call(sweep, gap);
    for (int64_t at_ns = gap->start_ns; at_ns < launched_ns;) {
        places_advance(&attribution->places, at_ns);
        int64_t until_ns =
            MIN(MIN(places_next_change(&attribution->places), MAX(next_call_ns(sweep), at_ns)), launched_ns);
        add_idle(sweep, places_locate(&attribution->places, called ? after->thread : attribution->thread),
                 until_ns - at_ns);
        at_ns = until_ns;
        if (next_call_ns(sweep) <= at_ns) {
            take_call(sweep);
            add_last_call(sweep, gap);
        }
    }
    if (!after)
        return;
    while (sweep->next <= position)
        take_call(sweep);
    add_idle(sweep, sweep->where[position], gap->end_ns - launched_ns);
    pause_end(&attribution->pauses, attribution->is_unbroken ? gap->before : ABSENT, after, sweep->in_step);
    attribution->is_unbroken = true;
}

void attribution_add(Attribution *attribution, const Piece *piece, bool in_step) {
    bool is_joined = piece->stretch.start_ns == attribution->end_ns;
    int64_t earlier_ranges = attribution->places.begun;
    if (!is_joined) { /* part of the run was not traced */
        pause_end(&attribution->pauses, ABSENT, NULL, false);
        attribution->is_unbroken = false;
    }
    attribution->end_ns = piece->stretch.start_ns + piece->stretch.total_ns;
    attribution->steps += in_step;
    for (size_t i = 0; in_step && i < piece->count; i++)
        attribution->cuda_ns[piece->events[i].name] += (double)piece->events[i].cuda_ns;
    AUTO_FREE Whereabouts *where = allocate(piece->count, sizeof *where);
    Sweep sweep = {attribution, piece, in_step, .where = where};
    FOR_EACH (gap, piece->gaps)
        take_gap(&sweep, gap);
    while (sweep.next < piece->count)
        take_call(&sweep);
    if (in_step && is_joined) {
        attribution->joined_steps++;
        attribution->ranges += attribution->places.begun - earlier_ranges;
    }
}

/* Gives its figures with those of its children. One that has none is left out. */
/* NOLINTNEXTLINE(misc-no-recursion): places.c limits the depth */
static Figures store_place(Attribution *attribution, const Place *place, bool has_step) {
    Results *results = &attribution->analysis->results;
    size_t row = results->places.count;
    PUSH(results->places, (PlaceRow){0});
    Figures sum = place->figures[true]; /* even without a step, if none of them had all its times */
    if (!has_step)
        add_figures(&sum, place->figures[false]);
    FOR_EACH (child, place->children)
        add_figures(&sum, store_place(attribution, *child, has_step));
    if (place->depth && !sum.operations && !sum.waits && !sum.idle_ns) {
        results->places.count--;
        return sum;
    }
    results->places.items[row] = (PlaceRow){attribution->case_row,
                                            attribution->case_row,
                                            "",
                                            place->depth,
                                            text_copy(place_name(&attribution->places, place)),
                                            sum.launches,
                                            sum.operations,
                                            sum.waits,
                                            sum.gpu_ns,
                                            sum.idle_ns,
                                            sum.wait_ns};
    snprintf(results->places.items[row].kind, TAG_BYTES, "%s", place->is_operator ? OPERATOR_KIND : RANGE_KIND);
    return sum;
}

void attribution_store(Attribution *attribution, bool has_step, Strings *notes) {
    const Places *places = &attribution->places;
    if (places->count) {
        store_place(attribution, &places->root, has_step);
        FOR_EACH (op, places->operators.children)
            store_place(attribution, *op, has_step);
    }
    const Strings *names = &attribution->trace->spool.names;
    for (size_t i = 0; i < names->count; i++)
        if (attribution->cuda_ns[i] > 0)
            add_sample(&attribution->analysis->results, attribution->case_row,
                       phrase(CUDA_CALL_METRIC "%s", names->items[i]),
                       attribution->cuda_ns[i] / (double)attribution->steps, "ns");
    if (attribution->ranges)
        add_mean(&attribution->analysis->results, attribution->case_row, "ranges",
                 (double)attribution->ranges / (double)attribution->joined_steps, "a step");
    if (places->overflowed)
        strings_add(notes, "it has too many kinds of range, or too many at once; some count as the range around them");
    pauses_store(&attribution->pauses, places, attribution->trace, attribution->analysis, attribution->case_row);
}

void attribution_free(Attribution *attribution) {
    range_order_free(&attribution->order);
    places_free(&attribution->places);
    pauses_free(&attribution->pauses);
    free(attribution->cuda_ns);
}
