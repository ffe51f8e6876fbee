/* Finds what changes from step to step, and so what a graph of one step would freeze. The arguments are compared here,
 * in memory, and only the findings reach the profile. */
#pragma once

#include "profile/analyse.h"
#include "profile/hazards/threads.h"
#include "profile/hazards/variants.h"

/* Starts zeroed but for the first. */
typedef struct {
    const Trace *trace;
    uint32_t *counts; /* scratch, for each of the spool's names */
    int64_t steps;
    size_t last_count; /* of the events in the latest step */
    bool allocates;    /* in its steady steps */
    SeriesSet series;
    Variants variants;
    ThreadMixes threads;
} Changes;

void changes_add(Changes *changes, const Piece *step, bool is_steady); /* every step, in order */
void changes_add_rest(Changes *changes, const Piece *piece);           /* and every other piece */

/* Fills /hazards for the last case. Its frames start at this row of /frames, which is ABSENT if it has none. */
void changes_store(Changes *changes, Results *results, int32_t first_frame);
void changes_free(Changes *changes);
