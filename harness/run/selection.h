/* Turns what the user typed into the cases to run. */
#pragma once

#include "run/worker.h"

typedef enum { SUITE_QUICK, SUITE_DEFAULT, SUITE_FULL } Suite;

typedef struct {
    Suite suite;
    Strings patterns;   /* none selects the whole suite */
    Strings overrides;  /* each --set */
    bool has_front_end; /* as the built-in worker's suites have */
} Selection;

/* The worker's "workload" and "strategy" events and the "case" events selected, or NULL. Every pattern must match. */
json_t *selection_resolve(const Worker *worker, const Selection *selection, Error *error);
