/* What a line of empty kernels says about launching alone. */
#include "report/topics/built_in.h"

#include <math.h>

enum { USUAL_LAUNCHES = 500 };

long empty_line_nearest(const Results *results, bool several_lanes) {
    const WorkloadRow *workload = workload_about(results, "empty");
    long nearest = -1;
    double least = INFINITY;
    FOR_EACH_CASE (i, results, workload) {
        double distance = fabs(case_parameter(results, i, "launches") - USUAL_LAUNCHES);
        if ((case_parameter(results, i, "lanes") > 1) == several_lanes && distance < least) {
            nearest = i;
            least = distance;
        }
    }
    return nearest;
}

long empty_line(const Results *results, StrategyTraits strategy, bool several_lanes) {
    return with_strategy(results, empty_line_nearest(results, several_lanes), strategy);
}

void write_launch_cost_finding(const Report *report, const WorkloadRow *workload) {
    (void)workload;
    const Results *results = report->results;
    Strings parts = {0};
    add_time(&parts, item_time(results, empty_line(results, STRATEGY_STREAM, false)), "in one stream");
    long graph = empty_line(results, STRATEGY_GRAPH, false);
    add_time(&parts, item_time(results, graph), graph_node_text(results, graph));
    add_time(&parts, item_time(results, empty_line(results, STRATEGY_SYNC, false)), "if the host waits after each");
    write_finding(report->page, "One more launch", "In a line of empty kernels, each costs ", &parts);
}

void write_strategy_findings(const Report *report, const WorkloadRow *workload) {
    (void)workload;
    const Results *results = report->results;
    long stream = empty_line(results, STRATEGY_STREAM, false), graph = empty_line(results, STRATEGY_GRAPH, false);
    Strings parts = {0};
    add_comparison(&parts, report, "a graph", graph, "one stream", stream);
    Estimate gain = speedup(results, stream, graph);
    if (gain.low > 1 && isfinite(break_even_replays(results, graph, stream)))
        PUSH(parts, text_format("its %s of set-up is repaid %s", time_text(graph_setup_ns(results, graph)),
                                break_even_text(gain, break_even_replays(results, graph, stream))));
    add_comparison(&parts, report, "with programmatic dependent launch (PDL) it",
                   empty_line(results, STRATEGY_GRAPH_PDL, false), "without", graph);
    write_finding(report->page, "Graphs", "For empty kernels, ", &parts);

    add_comparison(&parts, report, "a stream for each lane", empty_line(results, STRATEGY_STREAMS, true), "one stream",
                   empty_line(results, STRATEGY_STREAM, true));
    add_comparison(&parts, report, "a stream and a host thread for each lane",
                   empty_line(results, STRATEGY_THREADS, true), "one stream",
                   empty_line(results, STRATEGY_STREAM, true));
    add_comparison(&parts, report, "PDL", empty_line(results, STRATEGY_PDL, false), "a plain stream", stream);
    write_finding(report->page, "Without a graph", "For empty kernels, ", &parts);
}

static void write_empty_line(const Report *report, const Survey *survey, bool several_lanes) {
    long case_row = empty_line_nearest(report->results, several_lanes);
    FOR_EACH (group, survey->groups)
        if (case_row >= 0 && text_equal(group->parameters, key_parameters(report->results->cases.items[case_row].key)))
            write_group(report, group);
}

void write_empty_charts(const Report *report, const Survey *survey) {
    write_empty_line(report, survey, false);
    write_empty_line(report, survey, true);
    write_speedups(report, survey);
}
