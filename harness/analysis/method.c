#include "analysis/method.h"

#include "analysis/timing.h"

#include <math.h>

double streams_price_ns(const Results *results, long case_row) {
    double ns =
        sample_median(results, case_row, "node_several_streams") - sample_median(results, case_row, "node_one_stream");
    return isfinite(ns) ? fmax(ns, 0) : NAN;
}

bool is_one_stream_graph(const CaseRow *row) {
    return row->traits & TRAIT_ONE_STREAM_SO_FAR && row->traits & (TRAIT_GRAPH | TRAIT_GRAPH_NODES);
}
