/* A strategy is a setting of the switches on the one issue loop in issue_gpu.c. To add one:
 *
 * 1. In common/traits.h, add a trait within STRATEGY_TRAITS if no combination of the present ones describes it, and
 *    name the combination in StrategyTraits. Existing values must not change, since result files store them.
 * 2. Add a row to the table in strategy.c, before `direct`, and raise STRATEGY_COUNT. Every sweep that names no
 *    strategies now includes it.
 * 3. Act on the trait before timing starts, in schedule_gpu.c, kernel_launch_gpu.c or executor_gpu.c, or else in the
 *    timed loop of issue_gpu.c. Say in case_obstacle (case.c) which cases it cannot apply to, and make prove_in_effect
 *    (executor_gpu.c) fail if it did not take effect.
 * 4. If it changes the order of the calls, as `threads` does, make run/trace_join.c match them to the plan.
 * 5. Give it a column in strategy_columns (report/headlines.c), raise STRATEGY_COLUMNS, and extend cannot_apply there.
 *    Without a column, the tables and the summary chart leave it out.
 * 6. Give it a colour in plots/style.gp, a sentence in write_method (report/report.c), a place in examples/headline.py,
 *    and a row in the table of strategies in docs/usage.md.
 *
 * tests/worker/test_strategies.c runs each strategy on a simulated runtime, so most mistakes show without a GPU. */
#pragma once

#include "common/error.h"
#include "common/traits.h"

#include <stddef.h>

typedef struct {
    const char *name;
    const char *description;
    unsigned traits;
} Strategy;

enum { STRATEGY_COUNT = 8 };
extern const Strategy strategies[STRATEGY_COUNT];

static inline bool strategy_has(const Strategy *strategy, unsigned trait) {
    return strategy->traits & trait;
}

const Strategy *strategy_find(const char *name, Error *error);
