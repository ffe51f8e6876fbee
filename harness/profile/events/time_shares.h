/* Cuts a process's time into stretches that do not overlap, and says where each one's time went. */
#pragma once

#include "profile/events/trace.h"
#include "profile/stored.h"

typedef struct {
    int64_t total_ns, shares_ns[SHARE_COUNT];
    int64_t host_ns; /* until the last launch call returned */
    int64_t start_ns;
} Stretch;

/* A stretch in which the GPU ran nothing. */
typedef struct {
    int64_t start_ns, end_ns;
    int64_t before;     /* the spool's name of the operation that ended last, or ABSENT */
    const Event *after; /* the one that ends it, or NULL if that is not among the events */
} Gap;

typedef ARRAY(Gap) Gaps;

typedef struct {
    bool started;
    bool pool_grew; /* since the last wait */
    int64_t now_ns;
    Event latest; /* the operation that ends last */
    Gaps gaps;    /* of the last stretch. One of no length ends a pause that the stretch before left open */
    Events unfinished, carried;       /* operations that outlast this stretch; and those that outlasted the last */
    ARRAY(Event *) operations, calls; /* scratch */
} Timeline;

/* The stretch from the end of the last one until these events are over, and at least until `until_ns`. Sets each
 * call's pause_ns and cuda_ns. */
Stretch timeline_measure(Timeline *timeline, Event *events, size_t count, int64_t until_ns);
void timeline_free(Timeline *timeline);
