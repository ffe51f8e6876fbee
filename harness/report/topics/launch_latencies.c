/* Two distributions, which are different figures: the latency of a lone launch, and the time for one more in a line.
 * They are drawn as the share of launches that took longer, on logarithmic axes, which gives the tail room. */
#include "analysis/summary.h"
#include "report/records.h"
#include "report/topics/built_in.h"
#include "store/reader.h"

#include <math.h>

/* Takes the numbers. A curve ends at the slowest launch. */
static void add_curve(Lines *lines, Line line, const char *observer, Numbers *times_us) {
    if (!times_us->count)
        return;
    numbers_sort(times_us);
    size_t count = times_us->count;
    for (size_t rank = 0; rank < count; rank += 1 + (size_t)fmin((double)rank / 2, (double)(count - rank) / 10))
        PUSH(line.points, (Point){times_us->items[rank], {100 * (double)(count - rank) / (double)count, NAN, NAN}});
    line.label = phrase("%s: %s%s (%s)", line.label, figure_text(quantile(times_us, 0.5)),
                        count < 100 ? "" : phrase(" and %s", figure_text(quantile(times_us, 0.99))), observer);
    PUSH(lines->lines, line);
    free(times_us->items);
}

enum { LONE_CASES = 3 };

typedef struct {
    const Results *results;
    long case_rows[LONE_CASES];
    Numbers times_us[LONE_CASES];
} Gathering;

static void gather_round(const void *row, void *context) {
    const RoundRow *round = row;
    Gathering *gathering = context;
    for (size_t i = 0; i < LONE_CASES; i++)
        if (gathering->case_rows[i] == round->case_row && !process_traced(gathering->results, round->process))
            PUSH(gathering->times_us[i], (double)round->total_ns / 1000);
}

static void add_lone_cases(Lines *lines, const Report *report) {
    static const char *const variants[LONE_CASES] = {"spin", "block", "doorbell"};
    const WorkloadRow *lone = workload_about(report->results, "lone");
    Gathering gathering = {report->results};
    for (size_t i = 0; i < LONE_CASES; i++)
        gathering.case_rows[i] = first_case(report->results, lone, variants[i]);
    if (first_case(report->results, lone, NULL) >= 0)
        results_scan(report->path, report->results, TABLE_ROUNDS, gather_round, &gathering, report->page->canvas.error);
    for (size_t i = 0; i < LONE_CASES; i++)
        add_curve(lines, (Line){phrase("%s, until seen", variants[i]), "direct", variants[i]}, "unobserved",
                  &gathering.times_us[i]);
}

static void add_record(Lines *lines, const Report *report, const Record *record, bool lone) {
    Numbers times_us = {0};
    LaneTracker tracker = {0};
    FOR_EACH (launch, record->launches) {
        int64_t from_ns = lone ? launch->api_start_ns : predecessor_end_ns(&tracker, launch);
        if (from_ns != ABSENT)
            PUSH(times_us, microseconds(from_ns, lone ? launch->start_ns : launch->end_ns));
    }
    const CaseRow *row = &report->results->cases.items[record->summary->case_row];
    const char *label = lone ? "sync, to start" : row->strategy;
    add_curve(lines, (Line){label, row->strategy, lone ? "spin" : row->variant}, observer_text(report, record->summary),
              &times_us);
}

void write_launch_latencies(const Report *report, const WorkloadRow *workload) {
    (void)workload;
    static const StrategyTraits strategies[] = {STRATEGY_SYNC, STRATEGY_STREAM, STRATEGY_GRAPH, STRATEGY_PDL,
                                                STRATEGY_GRAPH_PDL};
    AUTO(records_free) Records records = {0};
    for (size_t i = 0; i < COUNT_OF(strategies); i++)
        records_want(&records, report->results, empty_line(report->results, strategies[i], false));
    records_read(&records, report, false);
    Lines lone = {.curves = true}, in_line = {.curves = true};
    add_lone_cases(&lone, report);
    FOR_EACH (record, records) {
        bool is_lone = report->results->cases.items[record->summary->case_row].traits & TRAIT_WAITS;
        add_record(is_lone ? &lone : &in_line, report, record, is_lone);
    }
    Chart chart = {.name = "latency lone",
                   .heading = "The latency of a lone launch",
                   .detail = "the key gives the median and 99th percentile, in µs",
                   .x_axis = "microseconds from the call",
                   .y_axis = "% of launches at least this slow",
                   .caption = "From the call to the kernel's start, or until the host has seen its end. The further a "
                              "curve reaches to the right, the longer the tail."};
    draw_lines(report->page, &chart, &lone);
    chart.name = "latency in line";
    chart.heading = "The time for one more launch";
    chart.x_axis = "microseconds from one end to the next, while observed";
    chart.caption = "In a line of empty kernels, from the end of one to the end of the next.";
    draw_lines(report->page, &chart, &in_line);
}
