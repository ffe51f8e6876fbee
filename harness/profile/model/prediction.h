/* What a profile's typical step would take as a graph. docs/prediction.md explains the model. */
#pragma once

#include "analysis/statistics.h"
#include "profile/model/costs.h"
#include "profile/stored.h"

double node_ns(const Costs *costs, const TypicalRow *operation); /* in a line of graph nodes */

typedef struct {
    Estimate graph_ns;
    Estimate host_ns;   /* the program's own work, which a graph does not take over */
    Estimate replay_ns; /* both together */
    Estimate eager_ns;  /* without the tracer. It is exact if it was measured or supplied */
    Estimate speedup, break_even;
    double steps_a_graph; /* more than 1 where a step is too short to be worth a launch */
    size_t streams;
    bool is_bounded; /* the tracer's cost is unknown, so the ends of `eager_ns` are bounds and not errors */
    bool is_graph;   /* already, all of it */
    bool is_fed;     /* it starts with an upload, and has long pauses in which that may be made ready */
    bool withheld;   /* it has unseen work, so these figures only say what might be */
} Prediction;

/* False without a step or without costs. */
bool predict(const Results *results, long case_row, Prediction *prediction);
void prediction_store(Results *results, long case_row);
