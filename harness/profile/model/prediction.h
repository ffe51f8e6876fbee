/* What a profile's typical step would take as a graph. docs/prediction.md explains the model. */
#pragma once

#include "analysis/statistics.h"
#include "profile/model/costs.h"
#include "profile/stored.h"

double node_ns(const Costs *costs, const TypicalRow *operation); /* in a line of graph nodes */

/* A speed-up below the first is within the model's error. The range must also be short of the second. */
#define WORTHWHILE 1.15
#define WORTH_A_TRY 1.5

static inline bool gains_nothing(Estimate speedup) {
    return speedup.centre < WORTHWHILE && speedup.high < WORTH_A_TRY;
}

typedef struct {
    Estimate graph_ns;
    Estimate host_ns;   /* the program's own work, which a graph does not take over */
    Estimate replay_ns; /* both together, and the step's unexplained time */
    Estimate eager_ns;  /* without the tracer. It is exact if it was measured or supplied */
    Estimate speedup, break_even;
    double steps_a_graph; /* more than 1 where a step is too short to be worth a launch */
    size_t streams;
    bool is_bounded; /* the tracer's cost is unknown, so the ends of `eager_ns` are bounds and not errors */
    bool is_graph;   /* already, all of it */
    bool is_fed;     /* it starts with an upload, and has long pauses in which that may be made ready */
    bool withheld;   /* there is nothing to gain, unless the unexplained time goes with the launches */
} Prediction;

/* False without a step or without costs. */
bool predict(const Results *results, long case_row, Prediction *prediction);
void prediction_store(Results *results, long case_row);
