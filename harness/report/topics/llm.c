/* What a language model's token costs: its rate, its share of the memory's bandwidth, and its phases. */
#include "analysis/gains.h"
#include "common/clock.h"
#include "render/format.h"
#include "report/topics/built_in.h"

#include <math.h>

static const char *const phases[] = {"phase_qkv",  "phase_attention", "phase_output", "phase_gate_up",
                                     "phase_down", "phase_head",      "phase_choice"};

static double bandwidth_percent(const Results *results, long case_row) {
    return 100 * sample_median(results, case_row, "token_bytes") / sample_median(results, case_row, "read_bandwidth") /
           (item_time(results, case_row).centre / NS_PER_S);
}

/* Each variant under its fastest strategy. */
static Grid token_table(const Results *results, const Group *group) {
    Grid grid = {0};
    grid_title_row(&grid, "case|>token|>tokens/s|>bandwidth|>QKV|>attention|>output|>gate, up|>down|>head|>choice");
    FOR_EACH (case_row, group->cases) {
        const CaseRow *row = &results->cases.items[*case_row];
        if (*case_row != group_fastest(results, group, row->variant, -1))
            continue;
        const double ns = item_time(results, *case_row).centre, percent = bandwidth_percent(results, *case_row);
        grid_row(&grid);
        grid_text(&grid, case_text(results, *case_row));
        grid_number(&grid, format_figure(ns / 1000));
        grid_number(&grid, format_figure(NS_PER_S / ns));
        grid_number(&grid, isfinite(percent) ? text_format("%.0f%%", percent) : text_copy("-"));
        for (size_t i = 0; i < COUNT_OF(phases); i++)
            grid_number(&grid, format_figure(sample_median(results, *case_row, phases[i]) / 1000));
    }
    return grid;
}

static const char *terabytes_a_second(const Results *results, const Groups *groups) {
    return figure_text(sample_median(results, groups->items->cases.items[0], "read_bandwidth") / 1e12);
}

void print_llm_tables(const Results *results, FILE *out) {
    AUTO(groups_free) Groups groups = groups_of(results, workload_about(results, "llm"));
    if (!groups.count)
        return;
    fputs("\nA language model's token, and its phases over all layers, in microseconds\n", out);
    FOR_EACH (group, groups) {
        Grid grid = token_table(results, group);
        print_line(out, "  %s", group->parameters);
        grid_print(&grid, out, 4);
    }
    print_line(out, "  bandwidth: the weights and cache that a token reads, as a share of the measured %s TB/s.",
               terabytes_a_second(results, &groups));
}

void write_llm_tables(const Report *report, const Survey *survey) {
    Page *page = report->page;
    page_paragraph(page,
                   phrase("Each variant is shown under its fastest strategy, in microseconds a token. The bandwidth is "
                          "the rate at which it reads weights and cache, as a share of the %s TB/s that a plain read "
                          "reached in this run. A phase's time is summed over all layers, and includes its wait for "
                          "the phase before.",
                          terabytes_a_second(report->results, &survey->groups)));
    FOR_EACH (group, survey->groups) {
        Grid grid = token_table(report->results, group);
        page_paragraph(page, phrase("%s:", parameters_text(group->parameters)));
        page_table(page, &grid);
    }
}

void write_llm_finding(const Report *report, const WorkloadRow *workload) {
    const Results *results = report->results;
    AUTO(groups_free) Groups groups = groups_of(results, workload);
    const Group *headline = headline_group(results, &groups);
    Strings parts = {0};
    FOR_EACH (group, groups) {
        const Gain fusion = fusion_gain(results, group);
        if (fusion.case_row >= 0 && fusion.against >= 0 &&
            text_equal(facts_get(&group->values, "context"), facts_get(&headline->values, "context")))
            add_comparison(&parts, report,
                           phrase("at %s, %s makes %s tokens a second, and", parameters_text(group->parameters),
                                  case_text(results, fusion.case_row),
                                  figure_text(NS_PER_S / item_time(results, fusion.case_row).centre)),
                           fusion.case_row, case_text(results, fusion.against), fusion.against);
    }
    write_finding(report->page, "Language models", "With one kernel for all tokens: ", &parts);
}
