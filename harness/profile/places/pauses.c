#include "profile/places/pauses.h"

#include "profile/stored.h"

#include <sys/param.h>

enum { MAX_GROUPS = 1000, MAX_STORED = 20, MAX_CALLS = 32 };

static void add_time(Pauses *pauses, Place *place, int64_t ns) {
    if (!place->paused_ns)
        PUSH(pauses->places, place);
    place->paused_ns += ns;
}

void pause_lengthen(Pauses *pauses, Whereabouts where, int64_t ns) {
    if (ns <= 0)
        return;
    pauses->ns += ns;
    for (Place *place = where.range; place; place = place->parent)
        add_time(pauses, place, ns);
    if (where.op)
        add_time(pauses, where.op, ns);
}

void pause_add_call(Pauses *pauses, uint32_t name, int64_t ns) {
    FOR_EACH (call, pauses->calls) {
        if (call->name == name) {
            call->ns += ns;
            return;
        }
    }
    if (pauses->calls.count < MAX_CALLS)
        PUSH(pauses->calls, (CallTime){name, ns});
}

static void describe_longest(const Pauses *pauses, const Event *after, PauseGroup *group) {
    group->longest_ns = pauses->ns;
    group->where = (Whereabouts){0};
    FOR_EACH (place, pauses->places) {
        Place **found = (*place)->is_operator ? &group->where.op : &group->where.range;
        if (2 * (*place)->paused_ns > pauses->ns && (!*found || (*place)->depth > (*found)->depth))
            *found = *place;
    }
    group->call = ABSENT;
    FOR_EACH (call, pauses->calls)
        group->call = 2 * call->ns > pauses->ns ? call->name : group->call;
    group->queued = after->call_end_ns != ABSENT && 2 * (after->start_ns - after->call_end_ns) > pauses->ns;
}

/* Once there are too many, a new group takes the place of the least, if it is longer. NULL if it is not. */
static PauseGroup *find_group(Pauses *pauses, PauseGroup wanted) {
    PauseGroup *least = pauses->groups.items;
    FOR_EACH (group, pauses->groups) {
        if (group->before == wanted.before && group->after == wanted.after && group->in_steps == wanted.in_steps)
            return group;
        least = group->total_ns < least->total_ns ? group : least;
    }
    if (pauses->groups.count == MAX_GROUPS && least)
        return least->total_ns < pauses->ns ? memcpy(least, &wanted, sizeof wanted) : NULL;
    PUSH(pauses->groups, wanted);
    return LAST(pauses->groups);
}

void pause_end(Pauses *pauses, int64_t before, const Event *after, bool in_step) {
    PauseGroup *group = before != ABSENT && pauses->ns >= LISTED_PAUSE_NS
                            ? find_group(pauses, (PauseGroup){(uint32_t)before, after->name, in_step})
                            : NULL;
    if (group) {
        group->count++;
        group->total_ns += pauses->ns;
        if (pauses->ns > group->longest_ns)
            describe_longest(pauses, after, group);
    }
    FOR_EACH (place, pauses->places)
        (*place)->paused_ns = 0;
    pauses->places.count = pauses->calls.count = 0;
    pauses->ns = 0;
}

static char *path_of(const Places *places, const Place *place) {
    char *path = text_copy("");
    for (; place && place->parent; place = place->parent)
        text_replace(&path, text_format("%s%s%s", place_name(places, place), *path ? " > " : "", path));
    return path;
}

/* Those of the steps come first, since start-up has the longest of all. */
static int compare_groups(const void *a, const void *b) {
    const PauseGroup *x = a, *y = b;
    return x->in_steps != y->in_steps ? ORDER(y->in_steps, x->in_steps) : ORDER(y->total_ns, x->total_ns);
}

void pauses_store(Pauses *pauses, const Places *places, const Trace *trace, Analysis *analysis, int32_t case_row) {
    SORT(pauses->groups, compare_groups);
    char *const *names = trace->spool.names.items;
    size_t stored[2] = {0};
    FOR_EACH (group, pauses->groups) {
        if (stored[group->in_steps]++ >= MAX_STORED)
            continue;
        int32_t before = analysis_name(analysis, names[group->before], true);
        int32_t after = analysis_name(analysis, names[group->after], true);
        PUSH(analysis->results.pauses,
             (PauseRow){case_row, case_row, group->in_steps, group->count, group->total_ns, group->longest_ns, before,
                        after, path_of(places, group->where.range),
                        text_copy(group->where.op ? place_name(places, group->where.op) : ""),
                        text_copy(group->call == ABSENT ? "" : names[group->call]), group->queued});
    }
}

void pauses_free(Pauses *pauses) {
    free(pauses->groups.items);
    free(pauses->places.items);
    free(pauses->calls.items);
}
