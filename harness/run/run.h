/* One run on one GPU: a fresh worker for each repetition and observer, gathered into Results. */
#pragma once

#include "common/progress.h"
#include "run/machine.h"

/* With fewer than 14, one or two slow processes in a stored baseline hide any change among 150 cases. */
enum { DEFAULT_PROCESSES = 12, QUICK_PROCESSES = 7, DEFAULT_CASE_MS = 10, QUICK_CASE_MS = 4 };
enum { THOROUGH_CASE_MS = 24 }; /* where processes are few, as in a gate, each must say more */
enum { ONCE_PROCESSES = 10 };   /* by default, for the cases that are too slow to repeat within a process */
enum { DEFAULT_PATIENCE_MS = 16, QUICK_PATIENCE_MS = 8 };

typedef struct {
    Worker worker;
    long processes;      /* untraced ones */
    long once_processes; /* how many of those measure a case that runs only once in each; 0 for all */
    long case_ms, patience_ms;
    bool trace;
    bool quiet;
    const char *command; /* as the user typed it, for the record */
    const char *path;    /* a new file that is brought up to date after each process, or NULL */
} RunSettings;

/* `catalog` is from selection_resolve, and `gpu` is a CUDA ordinal or -1 for none. Returns the exit status that the
 * cases call for. `error` is set if the run itself was cut short; `results` holds what was measured either way. */
Status run_cases(const RunSettings *settings, const json_t *catalog, const Machine *machine, int gpu, Results *results,
                 Error *error);
