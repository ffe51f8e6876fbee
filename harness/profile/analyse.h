/* An analysis under way, from spools to a result file. It starts no process and needs no GPU.
 *
 * Open it, add the spools with process_case.h, and then whatever else is known. The caller adds to `results` the facts
 * and notes on where the trace came from. */
#pragma once

#include "store/writer.h"

/* Whole steps between the ends of two waits: one, unless the program waits only now and then. */
typedef struct {
    int64_t first, last; /* the waits' numbers */
    int64_t traced_ns;
} WaitSpan;

typedef ARRAY(WaitSpan) WaitSpans;

/* What it takes to time a case's steps where only waits and ranges were recorded. */
typedef struct {
    int64_t rank;
    size_t spool;   /* its position */
    bool by_ranges; /* which end with a wait */
    int64_t waits;
    WaitSpans spans; /* the latest */
} StepMarks;

static inline bool marks_can_time(const StepMarks *marks) {
    return marks->by_ranges || marks->spans.count > 1;
}

typedef struct {
    Results results;
    ResultStream *stream;   /* until it is saved */
    const char *step_name;  /* a glob over NVTX ranges, or NULL */
    long loop_number;       /* of the loop to take for the step, from 1; or 0 */
    bool step_from_file;    /* and not from the user, so a lone range may lie around a whole loop of steps */
    bool warmed_up;         /* the first of those ranges is as good a step as the others */
    size_t spools;          /* so far */
    void *names;            /* a set over the rows of /names */
    ARRAY(StepMarks) marks; /* for each case */
} Analysis;

/* With no path, the results are only in memory, and lack the large tables. */
Analysis analysis_open(const char *path, const char *program, const char *step_name);

void analysis_add_row(Analysis *analysis, TableId table, const void *row); /* to one of the large tables */

/* Its row of /names, where it is added if it is new and `may_add`. Else ABSENT. */
int32_t analysis_name(Analysis *analysis, const char *text, bool may_add);

bool analysis_has(const Analysis *analysis, const char *metric); /* above 0, in any case */

bool analysis_save(Analysis *analysis, Error *error);
void analysis_free(Analysis *analysis); /* leaves no file unless it was saved */
