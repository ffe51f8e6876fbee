/* What a profile's mean step would take as a graph. docs/prediction.md explains the model. */
#pragma once

#include "analysis/statistics.h"
#include "profile/model/costs.h"
#include "profile/stored.h"

double node_ns(const Costs *costs, const TypicalRow *operation); /* in a line of graph nodes */

/* Whether the pause before this row is at the step's start, next to a wait, or before an upload. */
bool is_at_edge(Step step, const TypicalRow *row, char *const *names);
double long_pause_ns(Step step); /* at its edges, a longer one is more than the way to the next launch */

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
} Prediction;

/* What the model reads off the order of a step's rows. Each step is read on its own, since a long pause in a few would
 * pass for the way to a launch if it were spread over all. Starts zeroed. */
typedef struct {
    double steps;
    Estimate host_ns;
    double durations_ns, round_trips, conditions;
} StepTerms;

void terms_add(StepTerms *sums, Step step, char *const *names);
void terms_store(const StepTerms *sums, Results *results, long case_row);

/* Gives why there is no verdict, if there is none. The prediction is then of use only for REASON_UNEXPLAINED. */
Reason predict(const Results *results, long case_row, Prediction *prediction);

Estimate speedup_to(const Prediction *prediction, Estimate step_ns); /* from its time without the tracer */

/* Stores the costs and each case's prediction, after the untraced time. `gpu` is that of lent costs, or "". */
void prediction_store(Results *results, const Costs *costs, const char *gpu);
