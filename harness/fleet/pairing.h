/* Two runs of a fleet, paired GPU by GPU and reduced to a sample for each node. */
#pragma once

#include "compare/judge.h"
#include "fleet/folder.h"

typedef struct {
    const FolderRun *before, *after;
    long sample; /* its node's, which it shares with others only where there are more nodes than MAX_SAMPLES */
} GpuPair;

/* It borrows from the folders. */
typedef struct {
    RunList before, after; /* each GPU's latest run */
    ARRAY(GpuPair) pairs;  /* in the order of their hosts */
    size_t nodes;
    Strings keys;
    Measurements base, new; /* for compare_measurements, with paired rules */
} FleetPairing;

/* A GPU that now sits beside another kind of CPU is paired only if `any_machine`. In a mixed fleet each kind of
 * hardware has metrics of its own, named KEY/HARDWARE, or the commonest would outvote a regression on the others. */
FleetPairing fleet_pair(const Folder *before, const Folder *after, bool any_machine);
void fleet_pairing_free(FleetPairing *pairing);

const FolderRun *run_of_same_gpu(const RunList *runs, const FolderRun *run); /* or NULL */

/* The figure, if it is one that can be judged. */
const CaseFigure *judged_figure(const FolderRun *run, const char *key);

/* Adds a verdict for each damaged file, and each GPU that is missing, faulty or alone in slowing down; and says what
 * differs between the sides.  The comparison borrows from its arguments. */
void add_gpu_verdicts(Comparison *comparison, const FleetPairing *pairing, const Strings *unreadable);
