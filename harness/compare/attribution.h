#pragma once

#include "compare/measurements.h"

/* Names the part of a launch that explains at least half of `added_ns`, or gives "". Returns that with the figures. */
char *attribute(const Metric *base, const Metric *new, double added_ns, const char **part);
