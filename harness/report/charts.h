/* The charts of one result file. */
#pragma once

#include "analysis/groups.h"
#include "report/gnuplot.h"

/* What a chart is about. */
typedef struct {
    const char *path; /* of the result file, whose launches are read from it as needed */
    const Results *results;
    const WorkloadRow *workload;
} Subject;

/* Draws every chart that the results allow. */
void draw_charts(Canvas *canvas, const char *path, const Results *results);

void draw_strategies(Canvas *canvas, const Subject *subject, const Group *group);
void draw_sizes(Canvas *canvas, const Subject *subject, const Groups *groups);
void draw_latencies(Canvas *canvas, const Subject *subject, const Group *group, const char *variant);
