/* Tells what a slow-down is in: the number of launches, or the host call, the gap or the kernel of each. */
#pragma once

#include "compare/measurements.h"

/* Sets `part` to the one that explains at least half of `added_ns`, or to "". Returns a remark with the figures. */
const char *explain_slowdown(const Metric *base, const Metric *new, double added_ns, const char **part);

/* "100 -> 120 launches a round", and the items if they changed. Empty if neither did, or either side does not say. */
const char *describe_launch_change(Observation before, Observation after);
