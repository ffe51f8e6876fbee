/* Finds the GPUs and nodes that stand apart from the rest of a fleet. docs/cluster.md has the rule. */
#pragma once

#include "fleet/folder.h"

/* With fewer, the median and the spread mean nothing. */
enum { LEAST_FLEET = 4 };

/* Over all cases so far. Deviations are logarithms against the fleet's median. */
typedef struct {
    const FolderRun *run;
    size_t cases;         /* in which it stood apart */
    double worst, surely; /* its largest deviation, and the least that the interval allows of that one */
    const char *worst_key;
} Standing;

typedef ARRAY(Standing) Standings;

Standings standings_of(const RunList *runs); /* which are in the order of their hosts */

/* One GPU in one case: the logarithm of its time, or of its change. The ends of the interval may be NaN. */
typedef struct {
    Standing *standing;
    Estimate value;
    double deviation; /* these two are set by readings_judge */
    bool apart;
} Reading;

typedef ARRAY(Reading) Readings;

/* The readings are in the order of their hosts. `margin` is the logarithm of the least deviation that matters. */
void readings_judge(Readings *readings, double margin);
void standing_note(const Reading *reading, const char *key);

/* Whether it may have stood apart by only a little, in one of many `cases`, and no other GPU of its node was slow most
 * in that one. */
bool likely_noise(const Standings *standings, const Standing *gpu, size_t cases);

typedef struct {
    Standing standing; /* of its GPU that stood apart most often */
    char *name;        /* "node7, 8 of 8 GPUs", or "node7 GPU-..." */
} Outlier;

typedef ARRAY(Outlier) Outliers;

/* A node where most GPUs stood apart is named in their place. Those with the most cases come first. */
Outliers outliers_among(const Standings *standings);
void outliers_free(Outliers *outliers);

char *gpu_name(const FolderRun *run); /* "node7 GPU-..." */
