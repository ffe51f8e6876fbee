/* The tables of a profile's step. Each is empty if it has nothing to show, and otherwise starts with its titles. */
#pragma once

#include "profile/model/prediction.h"
#include "render/grid.h"

/* `count` is how many there are, in the table or beyond its end. */
Grid short_kernels_table(const Results *results, Step step, double launch_ns, double *count);
Grid waits_table(const Results *results, Step step, bool in_order, double *count); /* and blockers, if in order */
Grid outside_graphs_table(const Results *results, Step step); /* empty unless the step has a graph */
Grid fusions_table(const Results *results, Step step, const Costs *costs, double *saving_ns);

typedef struct {
    double waits, blockers; /* between the first kernel and the last */
    double pageable_waits;  /* anywhere in the step */
} Obstacles;

Obstacles obstacles_of(const Results *results, Step step);
