/* Tells what a slow-down is in: the number of launches, or the host call, the gap or the kernel of each. For two
 * profiles, it tells where in the program the added launches or waits arise. */
#pragma once

#include "compare/measurements.h"

/* Sets `part` to the one that explains at least half of `added_ns`, or to "". Returns a remark with the figures. */
const char *explain_slowdown(const Metric *base, const Metric *new, double added_ns, const char **part);

/* "100 -> 120 launches a round", and the items if they changed. Empty if neither did, or either side does not say. */
const char *describe_launch_change(Observation before, Observation after);

void origins_find(const Results *profile, long case_row, const char *count, Metric *metric); /* of the count so named */
void origins_copy(Metric *to, const Metric *from);

/* Such as "+2 at train.py:12 (step)", in the best terms that both sides have. NULL if they do not show it. */
const char *origins_of_rise(const Metric *base, const Metric *new);

/* The share of one typical step's kernels that the other runs too, for whichever that is larger. */
double kernels_shared(const Metric *base, const Metric *new);
