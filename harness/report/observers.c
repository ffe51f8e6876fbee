/* What each observer costs. */
#include "report/sections.h"

#include <math.h>

enum { MOST_BARS = 24 };

static const char *const observers[] = {"stamps", "cupti"};

static void add_case(Bars *bars, const Report *report, long case_row) {
    for (size_t i = 0; i < COUNT_OF(observers); i++) {
        const SummaryRow *summary = observed_summary(report->results, case_row, observers[i]);
        if (!summary || !(summary->slowdown > 0) || bars->count == MOST_BARS)
            continue;
        const CaseRow *row = &report->results->cases.items[case_row];
        PUSH(*bars, (Bar){phrase("%s, %s: %s", row->workload, case_text(report->results, case_row), observers[i]),
                          phrase("%.2f×", summary->slowdown),
                          row->strategy,
                          {summary->slowdown, NAN, NAN},
                          .hollow = i > 0});
    }
}

static const char *spread_text(const Report *report, const char *observer) {
    AUTO_FREE Numbers slowdowns = {0};
    FOR_EACH (row, report->results->summary)
        if (text_equal(observer_of(report->results, row), observer) && row->slowdown > 0 &&
            case_ok(&report->results->cases.items[row->case_row]))
            PUSH(slowdowns, row->slowdown);
    return !slowdowns.count
               ? phrase("No case was watched by %s.", observer)
               : phrase("Under %s, %zu cases took %.2f to %.2f× as long, and the median one %.2f×.", observer,
                        slowdowns.count, quantile(&slowdowns, 0), quantile(&slowdowns, 1), quantile(&slowdowns, 0.5));
}

static const char *alignment_text(const Report *report) {
    double error_ns = NAN;
    FOR_EACH (sample, report->results->samples)
        if (text_equal(sample->metric, "clock_error") && process_traced(report->results, sample->process))
            error_ns = fmax(error_ns, sample->value);
    return isnan(error_ns) ? "" : phrase(" Stamps are aligned to the host's clock within %s.", time_text(error_ns));
}

void write_observers(const Report *report) {
    static const char *const roles[] = {WORKLOAD_BARE, WORKLOAD_WORK};
    const Results *results = report->results;
    Bars bars = {0};
    for (size_t i = 0; i < COUNT_OF(roles); i++) {
        FOR_EACH (workload, results->workloads) {
            if (text_equal(workload->role, roles[i])) {
                add_case(&bars, report, smallest_case(results, workload, STRATEGY_STREAM));
                add_case(&bars, report, smallest_case(results, workload, STRATEGY_GRAPH));
            }
        }
    }
    if (bars.count)
        page_paragraph(report->page, phrase("%s %s%s", spread_text(report, "stamps"), spread_text(report, "cupti"),
                                            alignment_text(report)));
    draw_bars(
        report->page,
        &(Chart){.name = "observers",
                 .heading = "What watching costs",
                 .x_axis = "times as long as with no observer",
                 .caption =
                     "Each workload is at its smallest size, and cupti's bars are hollow. Each figure comes from one "
                     "process, so it has noise but no interval.",
                 .level = 1},
        &bars);
}
