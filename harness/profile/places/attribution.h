/* Says where in the program a trace's launches, waits and times arose, and where its GPU paused. */
#pragma once

#include "profile/loops/steps.h"
#include "profile/places/pauses.h"

/* A stretch in which the GPU ran nothing. */
typedef struct {
    int64_t start_ns, end_ns;
    int64_t before;     /* the spool's name of the operation that ended last, or ABSENT */
    const Event *after; /* the one that ends it, or NULL at the end of a piece */
} Gap;

typedef struct {
    Analysis *analysis;
    const Trace *trace;
    int32_t case_row;
    RangeOrder order;
    Places places;
    Pauses pauses;
    int64_t end_ns, busy_until_ns, last_operation; /* after the pieces so far; the last is a name, or ABSENT */
    uint32_t thread;                               /* of the last launch or wait */
    int64_t steps;
    double *cuda_ns;                 /* in those, for each of the spool's names */
    ARRAY(const Event *) operations; /* scratch */
    ARRAY(Gap) gaps;
} Attribution;

/* Writes the process's ranges to /ranges too. It must not move afterwards. */
void attribution_start(Attribution *attribution, Analysis *analysis, const Trace *trace, int32_t case_row,
                       Strings *notes);

void attribution_add(Attribution *attribution, const Piece *piece, bool in_step); /* every piece, in order */

/* Fills /places, from the steps or else from the whole trace, /pauses, and the samples of CUDA's own time. */
void attribution_store(Attribution *attribution, bool has_step, Strings *notes);
void attribution_free(Attribution *attribution);
