/* The steady part of a run, which is all of its steps but the warm-up. Every one of them is in these figures. */
#pragma once

#include "analysis/statistics.h"
#include "profile/loops/steps.h"
#include "profile/loops/typical_step.h"

/* How many steps come before the steady part, if at least `least` do. `needs_stacked` is set if too few of the rest are
 * free of stacks to be timed alone. */
int64_t warm_up_steps(const Trace *trace, const StepPlan *plan, int64_t least, bool *needs_stacked);

typedef struct {
    double sum, least, most;
} Tally;

/* Starts zeroed. Free its times. */
typedef struct {
    double steps;
    Tally launches, operations, waits, calls, node_updates;
    Numbers times_ns; /* of the steps that neither stacks nor lost records distort */
    double shares_ns[SHARE_COUNT];
} SteadySteps;

void steady_count(SteadySteps *steady, const SampledStep *step);
void steady_time(SteadySteps *steady, Stretch stretch);

/* Comes after the typical step's samples. There must be a time. */
void steady_store(SteadySteps *steady, Results *results, SummaryRow *summary);
