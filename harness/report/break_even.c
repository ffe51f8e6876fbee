/* How many replays repay a graph's set-up. */
#include "report/topics/topics.h"

#include <math.h>

enum { MOST_BARS = 30 };

static void add_workload(Bars *bars, const Results *results, const WorkloadRow *workload) {
    long graph = smallest_case(results, workload, STRATEGY_GRAPH),
         stream = with_strategy(results, graph, STRATEGY_STREAM);
    Estimate gain = speedup(results, stream, graph);
    double setup_ns = graph_setup_ns(results, graph), replays = break_even_replays(results, graph, stream);
    if (isnan(setup_ns) || isnan(gain.centre) || bars->count == MOST_BARS)
        return;
    double size = case_parameter(results, graph, workload->size_parameter);
    bool pays = gain.low > 1 && isfinite(replays);
    PUSH(*bars,
         (Bar){isnan(size) ? workload->name : phrase("%s, %s=%g", workload->name, workload->size_parameter, size),
               pays ? phrase("%.0f, for %s", replays, time_text(setup_ns)) : break_even_text(gain, replays),
               "graph",
               {pays ? replays : 0, NAN, NAN}});
}

void write_break_even(const Report *report) {
    Bars bars = {0};
    FOR_EACH (workload, report->results->workloads)
        add_workload(&bars, report->results, workload);
    draw_bars(report->page,
              &(Chart){.name = "break-even",
                       .heading = "When a graph has paid for itself",
                       .detail = "replays, for this much set-up",
                       .x_axis = "replays to break even against plain launches",
                       .caption = "Set-up is capture, instantiation, upload and what the first launch takes beyond a "
                                  "later one. Each workload is shown as its baseline variant, at its smallest size. "
                                  "The counts come from central values, and have no interval."},
              &bars);
}
