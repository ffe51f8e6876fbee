/* For the tests of what a trace may hide, which run on the stand-in and on a GPU alike. They read $T/p.h5. */
#pragma once

#include "profile/show/step_tables.h"
#include "profile/show/summary.h"
#include "support/findings.h"

#define assert_step(operations, waits) (assert_figure("operations", operations), assert_figure("waits", waits))

static inline Obstacles step_obstacles(void) {
    const Results *results = load("p.h5");
    return obstacles_of(results, step_of_case(results, 0));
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
