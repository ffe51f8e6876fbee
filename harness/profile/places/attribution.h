/* Says where in the program a trace's launches, waits and times arose, and where its GPU paused. */
#pragma once

#include "profile/loops/steps.h"
#include "profile/places/pauses.h"

typedef struct {
    Analysis *analysis;
    const Trace *trace;
    int32_t case_row;
    RangeOrder order;
    Places places;
    Pauses pauses;
    int64_t end_ns;   /* of the pieces so far */
    bool is_unbroken; /* since an operation */
    uint32_t thread;  /* of the last launch or wait */
    int64_t steps;
    double *cuda_ns;              /* in those, for each of the spool's names */
    int64_t joined_steps, ranges; /* the steps that follow the last piece directly, and what began in them */
} Attribution;

/* Writes the process's ranges to /ranges too. It must not move afterwards. */
void attribution_start(Attribution *attribution, Analysis *analysis, const Trace *trace, int32_t case_row,
                       Strings *notes);

void attribution_add(Attribution *attribution, const Piece *piece, bool in_step); /* every piece, in order */

/* Fills /places, from the steps or else from the whole trace, /pauses, and the samples of CUDA's own time. */
void attribution_store(Attribution *attribution, bool has_step, Strings *notes);
void attribution_free(Attribution *attribution);
