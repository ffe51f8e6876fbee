#include "profile/model/imported.h"

#include <math.h>

/* What a node or a round trip may cost on an unknown machine, against the recorded one. These are allowances: a newer
 * GPU has little left to save, and an older one or a slower host may need much more. */
static const double LEAST_COST = 0.5, MOST_COST = 3;

/* No tracer's clock is coarser. */
static const double MOST_RESOLUTION_NS = 1000;

Estimate widen_for_import(Estimate graph_ns, const Results *results, const Costs *costs, double nodes,
                          double trips_ns) {
    if (costs->recorded) {
        double costs_ns = nodes * costs->empty_node_ns + trips_ns;
        graph_ns.low = fmax(graph_ns.low - (1 - LEAST_COST) * costs_ns, LEAST_COST * graph_ns.low);
        graph_ns.high += (MOST_COST - 1) * costs_ns;
    }
    /* A duration that was rounded down lost half a tick on average. */
    double tick_ns = fmin(fmax(strtod(facts_get(&results->run, "resolution_ns"), NULL), 0), MOST_RESOLUTION_NS);
    graph_ns.centre += nodes * tick_ns / 2;
    graph_ns.high += nodes * tick_ns;
    return graph_ns;
}
