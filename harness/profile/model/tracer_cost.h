/* What the tracer adds to a step, and so what the step takes without it. docs/prediction.md explains the model. */
#pragma once

#include "analysis/statistics.h"
#include "profile/model/costs.h"

/* What the collector adds to a launch: as a run measured it, or as a profile stores it. NaN if that is unknown. */
double tracer_launch_ns(const Results *results);

bool tracer_was_lean(const Results *profile); /* our collector, recording only the calls that matter */

/* Its likely cost to a step, of which `staying_ns` is the program's own work. NaN for the trace of another tool. */
double tracer_step_ns(const Results *profile, long case_row, double staying_ns);

/* The step without the tracer, where that was not measured. It takes no less than `least_ns`, unless it did traced.
 * `staying_ns` of it would also be in the graph's step, so its error does not count. */
Estimate estimate_untraced(const Results *profile, long case_row, const Costs *costs, double least_ns,
                           double staying_ns);
