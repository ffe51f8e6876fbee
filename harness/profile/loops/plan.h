/* Finds the loops of a trace, and where its steps start and end. */
#pragma once

#include "profile/events/trace.h"
#include "profile/loops/edges.h"
#include "profile/loops/tree.h"
#include "profile/stored.h"

typedef struct {
    ARRAY(LoopFigures) loops; /* in the order of the tree */
    int step;                 /* one of those, or NO_LOOP */
    bool may_be_layer;        /* nothing shows that it is no layer of one pass through a model */
    uint8_t *edges;           /* of the steps, among the tokens that are followed; or NULL */
    size_t tokens;            /* how many of those it covers */
    bool one_thread;          /* the threads' calls mix in no fixed order, so only those of `thread` are followed */
    uint32_t thread;
    bool uses_gpu;
} StepPlan;

/* Later launches and waits than these are in no step. This bounds the memory. */
enum { MOST_PLANNED_TOKENS = 20000000 };

/* The step is the loop with this number, counting from 1; or with 0, the one that step.h chooses. */
StepPlan step_plan_find(const Trace *trace, long loop_number);

static inline bool is_planned_edge(const StepPlan *plan, size_t tokens) {
    return plan->edges && tokens <= plan->tokens && is_edge(plan->edges, tokens);
}

void step_plan_free(StepPlan *plan);
