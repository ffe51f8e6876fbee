/* What the profile in $T/p.h5 finds for its first process. */
#pragma once

#include "profile/advice/findings.h"
#include "support/profiling.h"
#include "support/words.h"

/* These are valid until the next of them is called. */
const Findings *findings(void);
const Action *action(Topic id); /* or NULL */
bool comes_first(Topic id);
const Advice *need(Topic id); /* the hazard or blocker with that remedy, or NULL */
const Advice *hazard(HazardKind kind);

#define verdict() (findings()->verdict)
#define actions() (&findings()->actions)

#define assert_figure(metric, wanted) assert_near(figure(metric), wanted, 0)

#define assert_counts(launches, operations, waits) \
    (assert_figure("launches", launches), assert_figure("operations", operations), assert_figure("waits", waits))

static inline const char *reason_for_no_verdict(void) {
    return load("p.h5")->cases.items[0].reason;
}

static inline const char *how_the_step_was_found(void) {
    return load("p.h5")->cases.items[0].label;
}

static inline const char *source_of_untraced_time(void) {
    return facts_get(&load("p.h5")->run, "untraced");
}

/* One of its notes names these, and was printed. */
#define profile_note(printed, ...) assert_noted(load("p.h5"), printed, __VA_ARGS__)
