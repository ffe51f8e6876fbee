/* For the tests of what a trace may hide, which run on the stand-in and on a GPU alike. They read $T/p.h5. */
#pragma once

#include "profile/show/summary.h"
#include "support/findings.h"

#define assert_step(operations, waits) (assert_figure("operations", operations), assert_figure("waits", waits))

typedef struct {
    double waits, blockers; /* between the first kernel and the last */
    double pageable_waits;  /* anywhere in the step */
} Obstacles;

static inline bool is_pageable(const Results *results, const TypicalRow *row) {
    const char *name = results->names.items[row->name];
    return text_equal(name, SPOOL_PAGEABLE_COPY) || text_equal(name, SPOOL_PAGEABLE_UPLOAD);
}

static inline Obstacles step_obstacles(void) {
    const Results *results = load("p.h5");
    Step step = step_of_case(results, 0);
    Obstacles obstacles = {0};
    KernelSpan span = kernel_span(step);
    const TypicalRow *operation = NULL;
    for (size_t i = 0; i < step.count; i++) {
        const TypicalRow *row = &step.items[i];
        bool between = i > span.first && i < span.last;
        obstacles.waits += between && is_wait(row);
        obstacles.blockers += between && is_blocker(row);
        obstacles.pageable_waits += is_wait(row) && operation && is_pageable(results, operation);
        operation = is_operation(row) ? row : operation;
    }
    return obstacles;
}

/* Between the step's kernels: waits, and copies or fills in the legacy stream. */
static inline void assert_obstacles(double waits, double blockers) {
    Obstacles found = step_obstacles();
    assert_near(found.waits, waits, 0);
    assert_near(found.blockers, blockers, 0);
}

static inline void assert_no_verdict(const char *cause) {
    assert_int_equal(verdict(), NO_VERDICT);
    assert_contains(verdict_sentence(findings()), cause);
}
