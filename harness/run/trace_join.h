/* Ties a spool's records to the rounds and steps that made them. A GPU record belongs to the round whose range holds
 * its API call. It is found by correlation ID, and never by GPU time, which is only mapped onto the host's clock. */
#pragma once

#include "run/worker_trace.h"
#include "store/results.h"

typedef struct {
    int32_t step, lane;
} PlannedLaunch;

/* A case that the traced process was given. */
typedef struct {
    int32_t case_row;
    long summary_row;             /* -1 unless it gave a result */
    size_t first_round;           /* its first row of /rounds */
    ARRAY(PlannedLaunch) planned; /* one round's launches, in the order of issue; for Python, from the trace */
    bool strays;                  /* a round ran more than that, and in more streams than its lanes have */
} TracedCase;

/* Appends to the launches, calls and names, and completes the cases' summaries and the process's row. `cases` are in
 * the order of the worker's arguments. Reorders the trace. */
void trace_join(WorkerTrace *trace, TracedCase *cases, size_t case_count, int32_t process, Results *results);
