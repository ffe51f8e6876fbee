/* A line for each case: the table of `report --cases`, and the probes. */
#include "render/format.h"
#include "report/headlines.h"
#include "report/tables.h"

#include <math.h>

static char *format_break_even(const Results *results, long case_row) {
    long stream = with_strategy(results, case_row, STRATEGY_STREAM);
    if (stream < 0 || isnan(graph_setup_ns(results, case_row)))
        return text_copy("-");
    Gain gain = {case_row, stream, speedup(results, stream, case_row)};
    double replays = break_even_replays(results, case_row, stream);
    return !clearly_differs(gain.ratio) ? format_gain(gain)
           : isinf(replays)             ? text_copy("never")
                                        : text_format("%.0f", replays);
}

static void add_case(Grid *grid, const Results *results, const Group *group, long case_row) {
    Estimate time = item_time(results, case_row);
    Gain gain = case_gain(results, group, case_row);
    const SummaryRow *traced = traced_summary(results, case_row);
    grid_row(grid);
    grid_text(grid, results->cases.items[case_row].key);
    grid_number(grid, format_figure(time.centre / 1000));
    grid_number(grid, format_figure(time.low / 1000));
    grid_number(grid, format_figure(time.high / 1000));
    grid_number(grid, format_ratio(gain.ratio));
    grid_number(grid, text_copy(gain.against < 0 ? "-" : case_text(results, gain.against)));
    grid_number(grid, format_duration(graph_setup_ns(results, case_row)));
    grid_number(grid, format_break_even(results, case_row));
    grid_number(grid, format_ratio((Estimate){traced ? traced->slowdown : NAN, NAN, NAN}));
    grid_number(grid, traced && traced->planned >= 0
                          ? text_format("%lld/%lld", (long long)(traced->found - traced->unfinished),
                                        (long long)traced->planned)
                          : text_copy("-"));
    grid_number(grid, format_error(sample_median(results, case_row, "error")));
    grid_text(grid, results->cases.items[case_row].label);
}

static void add_direct_case(Grid *grid, const Results *results, long case_row) {
    Estimate time = item_time(results, case_row);
    grid_row(grid);
    grid_text(grid, results->cases.items[case_row].key);
    grid_number(grid, format_duration(time.centre));
    grid_number(grid, isnan(time.low) ? text_copy("")
                                      : text_format("[%s, %s]", time_phrase(time.low), time_phrase(time.high)));
    AUTO_FREE ProbeSamples samples = probe_samples(results, case_row);
    FOR_EACH (sample, samples) {
        grid_row(grid);
        grid_text(grid, phrase("    %s", sample->metric));
        grid_number(grid, text_equal(sample->unit, "ns") ? format_duration(sample->value)
                                                         : text_format("%.4g %s", sample->value, sample->unit));
        grid_text(grid, "");
    }
}

void print_direct_cases(const Results *results, const WorkloadRow *workload, FILE *out) {
    AUTO(grid_free) Grid grid = {0};
    grid_title_row(&grid, "case");
    grid_number(&grid, text_format("per %s", workload->item));
    grid_number(&grid, text_copy("95% interval"));
    FOR_EACH_CASE (i, results, workload)
        if (case_is_direct(&results->cases.items[i]))
            add_direct_case(&grid, results, i);
    if (grid.count == 1)
        return;
    fputc('\n', out);
    grid_drop_empty_columns(&grid);
    grid_print(&grid, out, 0);
}

void print_cases(const Results *results, FILE *out) {
    FOR_EACH (workload, results->workloads) {
        AUTO(groups_free) Groups groups = groups_of(results, workload);
        Grid grid = {0};
        if (groups.count) {
            fputc('\n', out);
            grid_title_row(
                &grid,
                "case|>us/item|>low|>high|>speed-up [95%]|>against|>graph set-up|>break-even|>traced|>recorded|>error");
        }
        FOR_EACH (group, groups)
            FOR_EACH (case_row, group->cases)
                add_case(&grid, results, group, *case_row);
        grid_print(&grid, out, 0);
        print_direct_cases(results, workload, out);
    }
    const char *gap = "\n";
    FOR_EACH (row, results->cases) {
        if (case_ok(row))
            continue;
        fputs(gap, out);
        gap = "";
        print_line(out, "%s %s: %s", row->key, row->status, row->reason);
    }
}
