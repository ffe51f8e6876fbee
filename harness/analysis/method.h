/* The two methods by which a graph may have been timed: in a process that has used only one stream so far, or after it
 * has used several, which adds a price to each node. Times by different methods are not comparable. */
#pragma once

#include "store/results.h"

/* The price is 120 to 210 ns on an H100 and an H200. These stand in for it where a run did not measure it. */
#define USUAL_STREAMS_PRICE_NS 200.0
#define MOST_STREAMS_PRICE_NS 300.0

/* As a probe measured it in this case; NaN if it did not, or for the case -1. */
double streams_price_ns(const Results *results, long case_row);

/* Whether the case timed a graph, and its nodes went without the price. */
bool is_one_stream_graph(const CaseRow *row);
