/* Decides which GPUs of a fleet are outliers in one case. docs/results.md has the rule's measured rates.
 *
 * A GPU is an outlier if all of its processes lie beyond the margin from the fleet's median, and Rosner's test finds it
 * out of line with the GPUs of its node, or its node with the other nodes. The tests of all cases share one chance of a
 * false alarm, by Bonferroni's correction. */
#pragma once

#include "analysis/statistics.h"

/* The chance that a healthy fleet has any outlier, if its GPUs and nodes vary normally. */
#define FLEET_FALSE_ALARMS 0.05

/* The fewest GPUs that leave something to test, however they are shared among nodes. */
enum { LEAST_FLEET = 4 };

typedef enum {
    GPU_USUAL,
    GPU_BEYOND_MARGIN, /* but the fleet's spread could explain it */
    GPU_OUTLIER,
} GpuVerdict;

/* One GPU in one case. */
typedef struct {
    size_t gpu, node;
    Estimate value;   /* the logarithm of its time or of its change; the ends are those of its extreme processes */
    double deviation; /* from the fleet's median. This and the verdict are set by judge_readings */
    GpuVerdict verdict;
} Reading;

typedef ARRAY(Reading) Readings;

/* A node's readings follow each other. `margin` is a logarithm, and `cases` counts all that will be judged. */
void judge_readings(Readings *readings, double margin, size_t cases);
