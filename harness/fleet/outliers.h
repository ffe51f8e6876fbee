/* Gathers over all cases where each GPU was an outlier, and names the GPUs and nodes that were. */
#pragma once

#include "fleet/folder.h"
#include "fleet/outlier_rule.h"

typedef struct {
    const FolderRun *run;
    size_t node;  /* counted from 0 */
    size_t cases; /* in which it was an outlier */
    double worst; /* its largest deviation in those */
    const char *worst_key;
} GpuScore;

typedef ARRAY(GpuScore) GpuScores;

void scores_add_gpu(GpuScores *scores, const FolderRun *run); /* in the order of their hosts */
void scores_count_outlier(GpuScores *scores, const Reading *reading, const char *key);

typedef struct {
    GpuScore score;   /* of its GPU with the most cases */
    const char *name; /* "node7, 8 of 8 GPUs", or "node7 GPU-..." */
} Outlier;

typedef ARRAY(Outlier) Outliers;

/* A node is named in place of its GPUs if most of them are outliers. Those with the most cases come first. */
Outliers outliers_among(const GpuScores *scores);
