/* What the encoder's times mean for someone who plots sectors. */
#include "common/clock.h"
#include "render/format.h"
#include "report/topics/built_in.h"

#include <math.h>

enum { SECTOR_PIECES = 1000, PIECE_BYTES = (1 << 20) + 96, MAINNET_K = 20, MAINNET_LG_RECORD = 15 };

static bool same_size(const Group *a, const Group *b) {
    return text_equal(facts_get(&a->values, "k"), facts_get(&b->values, "k")) &&
           text_equal(facts_get(&a->values, "lg_record"), facts_get(&b->values, "lg_record"));
}

static long records_in(const Group *group) {
    return strtol(facts_get(&group->values, "records"), NULL, 10);
}

/* Of the groups of this size, the first with the most records in flight. */
static const Group *widest_like(const Groups *groups, const Group *group) {
    const Group *widest = NULL;
    FOR_EACH (other, *groups)
        if (same_size(group, other) && (!widest || records_in(other) > records_in(widest)))
            widest = other;
    return widest;
}

/* The tax is taken with one record, since with several a graph also gains by overlapping them. */
static void add_size(Grid *grid, const Results *results, const Group *alone, const Group *wide) {
    long stream = group_find(results, alone, "split", STRATEGY_STREAM),
         graph = group_find(results, alone, "split", STRATEGY_GRAPH);
    if (stream < 0 || graph < 0)
        return;
    Estimate gain = speedup(results, stream, graph);
    double record_us = item_time(results, stream).centre / 1000;
    grid_row(grid);
    grid_number(grid, text_copy(facts_get(&alone->values, "k")));
    grid_number(grid, format_figure(record_us));
    grid_number(grid, format_figure(record_us * (1 - 1 / gain.centre)));
    grid_number(grid, isnan(gain.low) ? text_format("%.1f%%", 100 - 100 / gain.centre)
                                      : text_format("%.1f%% [%.1f, %.1f]", 100 - 100 / gain.centre,
                                                    100 - 100 / gain.low, 100 - 100 / gain.high));
    grid_number(grid, text_format("%ld", records_in(wide)));
    grid_number(grid, format_ratio(speedup(results, group_find(results, wide, "split", STRATEGY_STREAM),
                                           group_find(results, wide, "split", STRATEGY_STREAMS))));
    long fused = faster_of(results, group_find(results, wide, "fused", STRATEGY_GRAPH),
                           group_find(results, wide, "pipelined", STRATEGY_GRAPH));
    grid_number(grid, format_ratio(speedup(results, group_find(results, wide, "split", STRATEGY_GRAPH), fused)));
}

static void print_launch_tax(const Results *results, const Groups *groups, FILE *out) {
    AUTO(grid_free) Grid grid = {0};
    grid_title_row(&grid, ">k|>record|>tax|>share [95%]|>in flight|>streams add|>fusion adds");
    FOR_EACH (group, *groups)
        if (records_in(group) == 1)
            add_size(&grid, results, group, widest_like(groups, group));
    if (grid.count == 1)
        return;
    fputs("\nLaunch tax: microseconds of a lone split record under stream that a graph gives back\n", out);
    grid_print(&grid, out, 2);
    bool has_pipelined = first_case(results, workload_about(results, "encoder"), "pipelined") >= 0;
    print_line(out, "  With several in flight: streams against stream, and %s against split, both in a graph.",
               has_pipelined ? "fused or pipelined" : "fused");
}

Estimate sector_time(const Results *results, bool on_host) {
    Estimate best = {NAN, NAN, NAN};
    const WorkloadRow *workload = workload_about(results, "encoder");
    FOR_EACH_CASE (i, results, workload)
        if (case_is_direct(&results->cases.items[i]) == on_host && case_parameter(results, i, "k") == MAINNET_K &&
            case_parameter(results, i, "lg_record") == MAINNET_LG_RECORD &&
            !(item_time(results, i).centre >= best.centre))
            best = item_time(results, i);
    return scaled(best, SECTOR_PIECES);
}

static void print_sector(const Results *results, FILE *out) {
    const double sector_gbit = 8e-9 * SECTOR_PIECES * PIECE_BYTES;
    double gpu_s = sector_time(results, false).centre / NS_PER_S, cpu_s = sector_time(results, true).centre / NS_PER_S;
    long cores = strtol(facts_get(&results->machine, "cpu_count"), NULL, 10);
    if (!isnan(gpu_s) || !isnan(cpu_s))
        fputs("\nA mainnet sector, as 1,000 records at the best rate; `launchtax encode` times a whole one\n", out);
    if (!isnan(cpu_s) && cores > 0)
        print_line(out, "  CPU: %.0f s on one core, and at best %.0f s on all %ld", cpu_s, cpu_s / (double)cores,
                   cores);
    if (!isnan(gpu_s))
        print_line(out, "  GPU: %.2f s, which takes %.1f Gbit/s of pieces to keep fed", gpu_s, sector_gbit / gpu_s);
}

void print_encoder_tables(const Results *results, FILE *out) {
    AUTO(groups_free) Groups groups = groups_of(results, workload_about(results, "encoder"));
    print_launch_tax(results, &groups, out);
    print_sector(results, out);
}
