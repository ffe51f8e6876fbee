/* How many replays repay a graph's set-up. */
#include "report/topics/topics.h"

#include <math.h>

enum { MOST_BARS = 30 };

static void add_bar(Bars *bars, const char *label, Estimate gain, double setup_ns, double replays) {
    if (isnan(setup_ns) || isnan(gain.centre) || bars->count == MOST_BARS)
        return;
    bool pays = gain.low > 1 && isfinite(replays);
    PUSH(*bars, (Bar){label,
                      pays ? phrase("%.0f, for %s", replays, time_text(setup_ns)) : break_even_text(gain, replays),
                      "graph",
                      {pays ? replays : 0, NAN, NAN}});
}

static void add_workload(Bars *bars, const Report *report, const WorkloadRow *workload) {
    const Results *results = report->results;
    long graph = smallest_case(results, workload, STRATEGY_GRAPH),
         stream = with_strategy(results, graph, STRATEGY_STREAM);
    if (stream < 0)
        return;
    double size = case_parameter(results, graph, workload->size_parameter);
    add_bar(bars, isnan(size) ? workload->name : phrase("%s, %s=%g", workload->name, workload->size_parameter, size),
            speedup(results, stream, graph), graph_setup_ns(results, graph),
            break_even_replays(results, graph, stream));
}

/* A probe that builds a graph samples a replay and a stream itself. They count as different where their intervals do
 * not meet. */
static void add_probe(Bars *bars, const Report *report, long case_row) {
    const Results *results = report->results;
    Estimate replay = sample_of(results, case_row, "replay"), stream = sample_of(results, case_row, "stream");
    double setup_ns = sample_median(results, case_row, "graph_capture") +
                      sample_median(results, case_row, "graph_instantiate") +
                      sample_median(results, case_row, "graph_upload") +
                      fmax(sample_median(results, case_row, "graph_first_launch") - replay.centre, 0);
    add_bar(bars, phrase("%s, %s", results->cases.items[case_row].workload, settings_text(report, case_row)),
            (Estimate){stream.centre / replay.centre, stream.low / replay.high, stream.high / replay.low}, setup_ns,
            ceil(setup_ns / (stream.centre - replay.centre)));
}

void write_break_even(const Report *report) {
    const Results *results = report->results;
    Bars bars = {0};
    FOR_EACH (workload, results->workloads)
        add_workload(&bars, report, workload);
    for (long i = 0; i < (long)results->cases.count; i++)
        if (case_is_direct(&results->cases.items[i]) && case_measured(results, i))
            add_probe(&bars, report, i);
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
