/* What a line of empty kernels says about launching alone. */
#include "report/topics/built_in.h"

#include <math.h>

enum { USUAL_LAUNCHES = 500, CURVE_POINTS = 40 };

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

void write_break_even_totals(const Report *report, const WorkloadRow *workload) {
    (void)workload;
    const Results *results = report->results;
    Page *page = report->page;
    long graph = empty_line(results, STRATEGY_GRAPH, false), stream = empty_line(results, STRATEGY_STREAM, false);
    double setup_ms = stream < 0 || graph < 0 ? NAN : graph_setup_ns(results, graph) / 1e6;
    if (isnan(setup_ms))
        return;
    double graph_ms = round_time(results, graph).centre / 1e6, stream_ms = round_time(results, stream).centre / 1e6;
    double crossing = speedup(results, stream, graph).low > 1 ? setup_ms / (stream_ms - graph_ms) : NAN;
    Lines lines = {.curves = true};
    PUSH(lines.lines, (Line){"stream", "stream", ""});
    PUSH(lines.lines, (Line){"graph, with set-up", "graph", ""});
    for (int i = 0; i <= CURVE_POINTS; i++) {
        double replays = pow(fmax(100, 10 * crossing), (double)i / CURVE_POINTS);
        PUSH(lines.lines.items[0].points, (Point){replays, {replays * stream_ms, NAN, NAN}});
        PUSH(lines.lines.items[1].points, (Point){replays, {setup_ms + replays * graph_ms, NAN, NAN}});
    }
    if (crossing >= 1)
        PUSH(lines.rings, (Point){crossing, {crossing * stream_ms, NAN, NAN}});
    draw_lines(
        page,
        &(Chart){.name = "break-even totals",
                 .heading = "A graph's set-up against what it saves",
                 .detail = phrase("empty, %s", settings_text(report, graph)),
                 .x_axis = "times that the line of kernels is run",
                 .y_axis = "milliseconds in all",
                 .caption =
                     "Worked out from the set-up and the time of one round. A ring marks where the graph draws level."},
        &lines);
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
