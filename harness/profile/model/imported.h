/* What is less certain in the profile of a trace from elsewhere. */
#pragma once

#include "analysis/statistics.h"
#include "profile/model/costs.h"

#define RECORDED_COSTS_LABEL                                                                                     \
    "The launch costs were RECORDED ON ANOTHER MACHINE, an " RECORDED_COSTS_GPU ", which widens the range; see " \
    "--costs."

static inline bool is_imported(const Results *results) {
    return *facts_get(&results->run, "tracer");
}

static inline const char *tracer_of(const Results *results) {
    return is_imported(results) ? facts_get(&results->run, "tracer") : "launchtax";
}

/* The time of a graph of so many nodes and with these round trips, allowing for recorded costs and for a coarse clock.
 */
Estimate widen_for_import(Estimate graph_ns, const Results *results, const Costs *costs, double nodes, double trips_ns);
