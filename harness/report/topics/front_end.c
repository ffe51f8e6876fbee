/* One more launch from each Python front end, beside the same run's launch from C. */
#include "report/topics/built_in.h"

#include <math.h>

enum { MOST_FRONT_ENDS = 40, MOST_SIZES = 8 };

typedef struct {
    long case_row;
    double ns;
} FrontEnd;

typedef ARRAY(FrontEnd) FrontEnds;

static int compare_times(const void *a, const void *b) {
    return ORDER(((const FrontEnd *)a)->ns, ((const FrontEnd *)b)->ns);
}

/* The distinct numbers of arguments, rising. */
static Numbers sizes_of(const Results *results, const WorkloadRow *workload) {
    Numbers sizes = {0};
    while (sizes.count < MOST_SIZES) {
        double next = INFINITY;
        FOR_EACH_CASE (i, results, workload) {
            double size = case_parameter(results, i, "arguments");
            next = size < next && (!sizes.count || size > *LAST(sizes)) ? size : next;
        }
        if (isinf(next))
            break;
        PUSH(sizes, next);
    }
    return sizes;
}

/* The cases under stream with the fewest arguments, fastest first. */
static FrontEnds front_ends_of(const Results *results, const WorkloadRow *workload) {
    AUTO_FREE Numbers sizes = sizes_of(results, workload);
    FrontEnds all = {0};
    FOR_EACH_CASE (i, results, workload)
        if (sizes.count && all.count < MOST_FRONT_ENDS && case_strategy(&results->cases.items[i]) == STRATEGY_STREAM &&
            case_parameter(results, i, "arguments") == sizes.items[0])
            PUSH(all, (FrontEnd){i, item_time(results, i).centre});
    SORT(all, compare_times);
    return all;
}

/* For an item: the time inside the calls that launched something, as CUPTI saw them. NaN if it did not. */
static double traced_call_ns(const Results *results, long case_row) {
    const SummaryRow *traced = traced_summary(results, case_row);
    return traced && traced->call_ns > 0 ? (double)traced->call_ns / (double)results->cases.items[case_row].items : NAN;
}

/* The tracer lengthens the very calls that it times. A launch from C is nothing but its call, and shows by how much. */
static double call_ns(const Results *results, long case_row, long from_c) {
    double ns = traced_call_ns(results, case_row) * item_time(results, from_c).centre / traced_call_ns(results, from_c);
    return isnan(ns) ? NAN : fmin(ns, item_time(results, case_row).centre);
}

static SplitBar bar_for(const Results *results, long case_row, long from_c) {
    const CaseRow *row = &results->cases.items[case_row];
    Estimate time = in_microseconds(item_time(results, case_row));
    double in_graph = item_time(results, with_strategy(results, case_row, STRATEGY_GRAPH)).centre / 1000;
    double launches = (double)row->launches / (double)row->items;
    const char *label = case_row == from_c ? "C, an empty kernel" : row->variant;
    return (SplitBar){launches > 1 ? phrase("%s (%.3g launches)", label, launches) : label,
                      isnan(in_graph) ? figure_text(time.centre)
                                      : phrase("%s; in a graph %s", figure_text(time.centre), figure_text(in_graph)),
                      time, case_row == from_c ? time.centre : call_ns(results, case_row, from_c) / 1000, in_graph};
}

static const char *caption_text(const Results *results, const FrontEnds *all, long from_c) {
    double least = INFINITY, most = 0;
    FOR_EACH (each, *all) {
        if (isnan(call_ns(results, each->case_row, from_c)))
            continue;
        least = fmin(least, traced_summary(results, each->case_row)->slowdown);
        most = fmax(most, traced_summary(results, each->case_row)->slowdown);
    }
    return phrase("Less is better, and the whiskers are 95%% intervals. %s The front ends' graphs run a kernel that "
                  "touches memory, in a process that many libraries share, so C's may be faster.",
                  most > 0 ? phrase("Each whole bar is untraced, but its split is an estimate: the driver's call is "
                                    "from cupti, which slowed these cases %.2f to %.2f×, and is scaled so that the "
                                    "call from C fills its bar.",
                                    least, most)
                           : "Only a traced run can split the bars.");
}

void write_front_end_chart(const Report *report, const WorkloadRow *workload) {
    const Results *results = report->results;
    AUTO_FREE FrontEnds all = front_ends_of(results, workload);
    if (!all.count)
        return;
    long from_c = empty_line(results, STRATEGY_STREAM, false);
    SplitBars bars = {0};
    if (from_c >= 0)
        PUSH(bars, bar_for(results, from_c, from_c));
    FOR_EACH (each, all)
        PUSH(bars, bar_for(results, each->case_row, from_c));
    draw_split_bars(report->page,
                    &(Chart){.name = "front-ends",
                             .heading = "One more launch, from C and from Python",
                             .detail = settings_text(report, all.items->case_row),
                             .x_axis = "microseconds per launch",
                             .caption = caption_text(results, &all, from_c)},
                    (SplitKey){"driver's call", "front end", "not split", "in a graph"}, &bars);
}

void write_front_end_finding(const Report *report, const WorkloadRow *workload) {
    const Results *results = report->results;
    AUTO_FREE FrontEnds all = front_ends_of(results, workload);
    Strings parts = {0};
    FOR_EACH (each, all)
        if (each == all.items || each == LAST(all))
            add_time(&parts, item_time(results, each->case_row),
                     phrase("through %s%s", results->cases.items[each->case_row].variant,
                            all.count == 1      ? ""
                            : each == all.items ? ", the fastest front end"
                                                : ", the slowest"));
    write_finding(report->page, "From Python", "One more launch costs ", &parts);
}

static Grid front_end_table(const Results *results, const WorkloadRow *workload, const char *unit) {
    AUTO_FREE Numbers sizes = sizes_of(results, workload);
    AUTO_FREE FrontEnds all = front_ends_of(results, workload);
    Grid grid = page_grid(unit);
    FOR_EACH (size, sizes)
        grid_number(&grid, text_copy(count_phrase(*size, "argument", "arguments")));
    if (sizes.count)
        grid_number(&grid, text_format("%.0f, in a graph", sizes.items[0]));
    FOR_EACH (each, all) {
        grid_row(&grid);
        grid_text(&grid, results->cases.items[each->case_row].variant);
        FOR_EACH (size, sizes) {
            long case_row = with_setting(results, each->case_row, phrase("arguments=%.0f", *size));
            grid_number(&grid, format_figure(item_time(results, case_row).centre / 1000));
        }
        long in_graph = with_strategy(results, each->case_row, STRATEGY_GRAPH);
        grid_number(&grid, format_figure(item_time(results, in_graph).centre / 1000));
    }
    return grid;
}

void write_front_end_table(const Report *report, const Survey *survey) {
    Grid grid = front_end_table(report->results, survey->workload, "µs per launch");
    page_table(report->page, &grid);
}

void print_front_end_table(const Results *results, FILE *out) {
    AUTO(grid_free) Grid grid = front_end_table(results, workload_about(results, "front-end"), "us per launch");
    if (grid.count < 2)
        return;
    fputc('\n', out);
    grid_print(&grid, out, 0);
}
