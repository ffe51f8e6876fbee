/* What run.c and repetition.c share. */
#pragma once

#include "common/observer.h"
#include "run/run.h"

typedef struct {
    Worker worker;
    bool settled;   /* skipped or failed, and so left out of later processes */
    long processes; /* untraced ones that measured it */
    long wanted;    /* of those */
} CaseState;

typedef struct {
    const RunSettings *settings;
    int gpu;
    long core;     /* which a worker in Python is told to launch from */
    char *scratch; /* a private folder for the workers' cache and spools */
    Results *results;
    CaseState *states; /* for each row of /cases */
    Progress progress;
    Status status;
} Run;

void run_raise_status(Run *run, Status status);

/* Gives the case its final status, "skipped" or "failed". */
void run_settle_case(Run *run, size_t case_row, const char *status, const char *reason);

/* Measures every case that is not settled once, starting another worker whenever one dies. */
void run_repetition(Run *run, long repetition, Observer observer);
