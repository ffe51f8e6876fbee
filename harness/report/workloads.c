/* A workload's part of the page: its main charts, and the rest folded away. */
#include "render/kernel_names.h"
#include "report/records.h"
#include "report/topics/topics.h"

#include <math.h>

enum { MOST_BARS = 14, MOST_CASES = 500, MOST_KERNELS = 30, MOST_FAMILIES = 6 };

long smallest_case(const Results *results, const WorkloadRow *workload, StrategyTraits strategy) {
    if (text_equal(workload->role, WORKLOAD_BARE) && *workload->topic)
        return empty_line(results, strategy, false);
    AUTO(survey_free) Survey survey = survey_of(results, text_equal(workload->role, WORKLOAD_PROBE) ? NULL : workload);
    return survey.featured ? group_baseline(results, survey.featured->members.items->group, strategy) : -1;
}

/* A crowded group is shown by the whole baseline variant, and by each other variant's stream and fastest case. */
void write_group(const Report *report, const Group *group) {
    const WorkloadRow *workload = group->workload;
    const Results *results = report->results;
    Gain fusion = fusion_gain(results, group);
    Bars bars = {0};
    FOR_EACH (case_row, group->cases) {
        const CaseRow *row = &results->cases.items[*case_row];
        Estimate time = in_microseconds(item_time(results, *case_row));
        if (group->cases.count <= MOST_BARS || text_equal(row->variant, workload->baseline) ||
            case_strategy(row) == STRATEGY_STREAM || *case_row == group_fastest(results, group, row->variant, -1))
            PUSH(bars, (Bar){case_text(results, *case_row),
                             phrase("%s%s", figure_text(time.centre),
                                    gain_text(report, case_gain(results, group, *case_row).against, *case_row)),
                             row->strategy, time});
    }
    size_t left = group->cases.count - bars.count;
    draw_bars(
        report->page,
        &(Chart){
            .name = phrase("%s strategies %s", workload->name, group->parameters),
            .heading = phrase("%s: the strategies side by side", workload->name),
            .detail = parameters_text(group->parameters),
            .x_axis = phrase("microseconds per %s", workload->item),
            .caption = phrase(
                "Less is better. In brackets is the speed-up over the same variant under stream%s; ~ is no clear "
                "difference. The whiskers are 95%% intervals.%s",
                fusion.against < 0 ? "" : phrase(", or for a fused kernel over %s", case_text(results, fusion.against)),
                left ? phrase(" %zu cases that do not lead their variant are left to the table.", left) : "")},
        &bars);
}

static void write_cases(const Report *report, const Survey *survey) {
    const Results *results = report->results;
    Grid grid = page_grid("Case|Parameters");
    const char *titles[] = {phrase("Time per %s", survey->workload->item), "Speed-up", "Against", "Graph pays",
                            "Graph holds"};
    for (size_t i = 0; i < COUNT_OF(titles); i++)
        grid_text(&grid, titles[i]);
    size_t count = 0;
    FOR_EACH (group, survey->groups) {
        FOR_EACH (case_row, group->cases) {
            if (++count > MOST_CASES)
                continue;
            long stream = with_strategy(results, *case_row, STRATEGY_STREAM);
            grid_row(&grid);
            grid_text(&grid, case_text(results, *case_row));
            grid_text(&grid, parameters_text(group->parameters));
            grid_number(&grid, text_copy(time_range_text(item_time(results, *case_row))));
            Gain gain = case_gain(results, group, *case_row);
            grid_number(&grid, text_copy(isnan(gain.ratio.centre) ? "" : ratio_text(gain.ratio)));
            grid_text(&grid, gain.against < 0 ? "" : case_text(results, gain.against));
            grid_number(&grid, text_copy(stream < 0 || isnan(graph_setup_ns(results, *case_row))
                                             ? ""
                                             : break_even_text(speedup(results, stream, *case_row),
                                                               break_even_replays(results, *case_row, stream))));
            grid_number(&grid, text_copy(graph_memory_text(results, *case_row)));
        }
    }
    grid_drop_empty_columns(&grid);
    page_table(report->page, &grid);
    if (count > MOST_CASES)
        page_paragraph(report->page, phrase("launchtax report --cases prints these and %zu more.", count - MOST_CASES));
}

static void write_kernels(const Report *report, long case_row) {
    AUTO(records_free) Records records = {0};
    records_want(&records, report->results, case_row);
    records_read(&records, report, false);
    FOR_EACH (record, records) {
        Grid grid = page_grid("Launch|In a round|Median time");
        AUTO_FREE bool *listed = allocate(report->results->names.count, sizeof *listed);
        FOR_EACH (launch, record->launches) {
            if (listed[launch->name] || grid.count > MOST_KERNELS)
                continue;
            listed[launch->name] = true;
            Numbers times = {0};
            FOR_EACH (other, record->launches)
                if (other->name == launch->name)
                    PUSH(times, (double)other->end_ns - (double)other->start_ns);
            grid_row(&grid);
            grid_text(&grid, phrase_of(readable_name(report->results->names.items[launch->name])));
            grid_number(&grid, text_format("%.4g", (double)times.count / record->summary->rounds));
            grid_number(&grid, text_copy(time_text(take_median(&times))));
        }
        if (grid.count > 1)
            page_paragraph(report->page,
                           phrase("What %s launches, up to %d names; %s:", report->results->cases.items[case_row].key,
                                  MOST_KERNELS, observer_text(report, record->summary)));
        page_table(report->page, &grid);
    }
}

void write_workload(const Report *report, const WorkloadRow *workload) {
    Page *page = report->page;
    AUTO(survey_free) Survey survey = survey_of(report->results, workload);
    if (survey.featured) {
        const Group *headline = headline_group(report->results, &survey.groups);
        page_subsection(page, *workload->description ? phrase("%s: %s", workload->name, workload->description)
                                                     : workload->name);
        if (!topics_write_charts(report, &survey)) {
            write_group(report, headline);
            write_speedups(report, &survey);
        }
        page_fold(page, phrase("Every case of %s", workload->name));
        FOR_EACH (family, survey.families)
            if (topic_charts_sizes(workload) &&
                (family == survey.featured || family < survey.families.items + MOST_FAMILIES))
                write_times(report, &survey, family);
        long timeline = best_timeline(report->results, workload);
        if (timeline != best_timeline(report->results, NULL))
            write_timeline(report, timeline);
        write_cases(report, &survey);
        write_kernels(report, group_baseline(report->results, headline, STRATEGY_STREAM));
        topics_write_details(report, workload);
        page_fold_end(page);
    }
}
