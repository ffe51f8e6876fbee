/* What the probe graph-setup found: the steps of making one graph, and the ways to change it against its size. */
#include "report/topics/built_in.h"

#include <math.h>

void write_graph_update_finding(const Report *report, const WorkloadRow *workload) {
    const Results *results = report->results;
    Strings parts = {0};
    long update = case_with_most(results, workload, "update", "nodes");
    if (update < 0)
        return;
    add_comparison(&parts, report, "updating its nodes", update, "building it anew",
                   with_variant(results, update, "build"));
    add_comparison(&parts, report, "updating it from a new capture", with_variant(results, update, "recapture"),
                   "building it anew", with_variant(results, update, "build"));
    write_finding(report->page, "New arguments",
                  phrase("To change a graph (%s) and run it once, ", settings_text(report, update)), &parts);
}

static void write_steps(const Report *report, const WorkloadRow *workload) {
    static const char *const steps[][3] = {
        {"graph_capture", "capture", "graph"},
        {"graph_instantiate", "instantiate", "graph"},
        {"graph_upload", "upload", "graph"},
        {"graph_first_launch", "first launch", "graph"},
        {"replay", "a later launch", "graph"},
        {"graph_destroy", "destroy", "graph"},
        {"stream", "the same kernels with no graph", "stream"},
    };
    const Results *results = report->results;
    long build = first_case(results, workload, "build");
    long usual = with_setting(results, build, "nodes=500");
    build = usual < 0 ? build : usual;
    Bars bars = {0};
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        Estimate time = in_microseconds(sample_of(results, build, steps[i][0]));
        if (!isnan(time.centre))
            PUSH(bars, (Bar){steps[i][1], figure_text(time.centre), steps[i][2], time});
    }
    if (bars.count)
        draw_bars(report->page,
                  &(Chart){.name = "graph steps",
                           .heading = "The life of a graph",
                           .detail = settings_text(report, build),
                           .x_axis = "microseconds for the whole graph",
                           .caption = "Launches include their wait. The whiskers are 95% intervals."},
                  &bars);
}

ORDER_BY(compare_points, Point, x)

/* Of a sample, or with no metric of the round. */
static Points against_nodes(const Results *results, const WorkloadRow *workload, const char *variant, const char *shape,
                            const char *metric) {
    Points points = {0};
    FOR_EACH_CASE (i, results, workload) {
        const CaseRow *row = &results->cases.items[i];
        if (text_equal(row->variant, variant) && strstr(row->parameters, shape))
            PUSH(points, (Point){case_parameter(results, i, "nodes"),
                                 in_microseconds(metric ? sample_of(results, i, metric) : round_time(results, i))});
    }
    SORT(points, compare_points);
    return points;
}

static void write_shape(const Report *report, const WorkloadRow *workload, const char *shape) {
    static const char *const variants[] = {"build", "recapture", "update"};
    Lines lines = {0};
    for (size_t i = 0; i < COUNT_OF(variants); i++)
        PUSH(lines.lines, (Line){variants[i], "direct", variants[i],
                                 against_nodes(report->results, workload, variants[i], shape, NULL)});
    PUSH(lines.lines, (Line){"replay unchanged", "graph", "build",
                             against_nodes(report->results, workload, "build", shape, "replay")});
    PUSH(lines.lines,
         (Line){"no graph", "stream", "build", against_nodes(report->results, workload, "build", shape, "stream")});
    draw_lines(report->page,
               &(Chart){.name = phrase("graph nodes %s", shape),
                        .heading = "Running a graph with new arguments",
                        .detail = shape,
                        .x_axis = "nodes in the graph",
                        .y_axis = "microseconds to change it and run it",
                        .caption = "build makes it anew, recapture updates it from a new capture, and update sets "
                                   "each node. Below the line for no graph, changing it every time still pays."},
               &lines);
}

void write_graph_setup_charts(const Report *report, const WorkloadRow *workload) {
    write_steps(report, workload);
    write_shape(report, workload, "shape=line");
    write_shape(report, workload, "shape=lanes");
    write_shape(report, workload, "shape=fan");
}
