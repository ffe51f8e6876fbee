/* Runs two commands in interleaved pairs, and gathers what they measure. */
#pragma once

#include "compare/judge.h"
#include "compare/loading.h"

enum { BASE, NEW, SIDES };

typedef struct {
    const char *commands[SIDES]; /* for /bin/sh */
    const Rules *rules;          /* by which they will be judged, with the number of pairs */
    long seed, timeout_s;
    bool quiet;
    void (*after_pair)(const Measurements sides[SIDES], void *context);
    void *context;
    Refresh refresh;
} PairedRuns;

/* Goes on to a second stage of fresh pairs if the first leaves a case in doubt. Free the measurements after a failure
 * too. */
bool run_pairs(const PairedRuns *runs, Measurements sides[SIDES], Error *error);
