/* What copies cost: pinned or pageable, whole or in pieces, with or without overlap. */
#include "analysis/gains.h"
#include "report/topics/built_in.h"

enum { MOST_SIZES = 6 };

void write_transfer_finding(const Report *report, const WorkloadRow *workload) {
    const Results *results = report->results;
    long whole = -1, cut = -1, overlapped = -1;
    FOR_EACH_CASE (i, results, workload) {
        const CaseRow *row = &results->cases.items[i];
        if (!text_equal(row->variant, "pinned"))
            continue;
        double pieces = case_parameter(results, i, "pieces");
        bool works = case_parameter(results, i, "work") > 0, plain = !works && case_strategy(row) == STRATEGY_STREAM;
        whole = plain && pieces == 1 && whole < 0 ? i : whole;
        cut = plain && pieces > 1 && !(pieces <= case_parameter(results, cut, "pieces")) ? i : cut;
        overlapped = works && case_strategy(row) == STRATEGY_STREAMS && overlapped < 0 ? i : overlapped;
    }
    long uncut = with_setting(results, cut, "pieces=1");
    whole = with_variant(results, uncut, "pageable") < 0 ? whole : uncut;
    Strings parts = {0};
    add_comparison(&parts, report, phrase("pinned memory, at %.0f KiB,", case_parameter(results, whole, "kib")), whole,
                   "pageable", with_variant(results, whole, "pageable"));
    add_comparison(&parts, report, phrase("one copy of %.0f KiB", case_parameter(results, cut, "kib")), uncut,
                   phrase("%.0f small ones", case_parameter(results, cut, "pieces")), cut);
    add_comparison(
        &parts, report,
        phrase("overlapping copies with kernels in %.0f streams", case_parameter(results, overlapped, "lanes")),
        overlapped, "one stream", with_strategy(results, overlapped, STRATEGY_STREAM));
    write_finding(report->page, "Copies", "There and back, ", &parts);
}

/* The answer lies between its groups, so those of one size share a chart. */
static void write_across_groups(const Report *report, const Survey *survey, const char *size) {
    const WorkloadRow *workload = survey->workload;
    Groups alike = {0};
    FOR_EACH (group, survey->groups)
        if (text_equal(facts_get(&group->values, workload->size_parameter), size))
            PUSH(alike, *group);
    Bars bars = {0};
    FOR_EACH (group, alike) {
        FOR_EACH (case_row, group->cases) {
            Estimate time = in_microseconds(item_time(report->results, *case_row));
            PUSH(bars, (Bar){phrase("%s %s", case_text(report->results, *case_row), varying_text(&alike, group, true)),
                             figure_text(time.centre), report->results->cases.items[*case_row].strategy, time});
        }
    }
    draw_bars(report->page,
              &(Chart){.name = phrase("%s strategies %s", workload->name, size),
                       .heading = phrase("%s: the strategies side by side", workload->name),
                       .detail = varying_text(&alike, alike.items, false),
                       .x_axis = phrase("microseconds per %s", workload->item),
                       .caption = "Less is better. The whiskers are 95% intervals."},
              &bars);
    free(alike.items);
}

/* At each size that was also cut into pieces. */
void write_transfer_charts(const Report *report, const Survey *survey) {
    const char *parameter = survey->workload->size_parameter;
    AUTO_STRINGS Strings sizes = {0};
    FOR_EACH (group, survey->groups)
        if (case_parameter(report->results, group->cases.items[0], "pieces") > 1 && sizes.count < MOST_SIZES)
            strings_intern(&sizes, facts_get(&group->values, parameter));
    if (!sizes.count)
        strings_add(&sizes, facts_get(&headline_group(report->results, &survey->groups)->values, parameter));
    FOR_EACH (size, sizes)
        write_across_groups(report, survey, *size);
}
