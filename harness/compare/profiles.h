/* What a comparison takes from a profile: the mean counts of its steps, and what tells its loop from another. */
#pragma once

#include "compare/measurements.h"

void measurements_add_profile(Measurements *measurements, const Results *profile);

/* Why the two counts are not of one loop, as a phrase; or NULL. */
const char *loops_differ(const Metric *base, const Metric *new);

/* By how much the mean count rose, or fell; 0 if where the two runs began and ended can explain that. */
double count_change(const Metric *base, const Metric *new, double added);
