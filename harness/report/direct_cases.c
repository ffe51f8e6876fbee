/* The cases that are no plan: the probes of the launch path, and work on the CPU. */
#include "report/sections.h"

enum { MOST_ROWS = 200 };

static const char *samples_text(const Report *report, long case_row) {
    Strings parts = {0};
    AUTO_FREE ProbeSamples samples = probe_samples(report->results, case_row);
    FOR_EACH (sample, samples)
        PUSH(parts, text_equal(sample->unit, "ns")
                        ? text_format("%s %s", sample->metric, time_text(sample->value))
                        : text_format("%s %.4g %s", sample->metric, sample->value, sample->unit));
    return joined_text(&parts, "; ");
}

void write_direct_cases(const Report *report) {
    const Results *results = report->results;
    Page *page = report->page;
    Grid grid = page_grid("Case|Time|Per|Also measured");
    for (long i = 0; i < (long)results->cases.count && grid.count <= MOST_ROWS; i++) {
        const CaseRow *row = &results->cases.items[i];
        const WorkloadRow *workload = workload_named(results, row->workload);
        if (!workload || !case_is_direct(row) || !case_measured(results, i))
            continue;
        grid_row(&grid);
        grid_text(&grid, row->key);
        grid_number(&grid, text_copy(time_range_text(item_time(results, i))));
        grid_text(&grid, workload->item);
        grid_text(&grid, samples_text(report, i));
    }
    bool any = grid.count > 1;
    if (any)
        page_fold(page, grid.count > MOST_ROWS ? "The first probes and CPU cases" : "Every probe and CPU case");
    page_table(page, &grid);
    if (any)
        page_fold_end(page);
}
