#include "report/records.h"

#include "report/topics/topics.h"
#include "store/reader.h"

/* Far more than `run` records of a case; it bounds the memory that a file from elsewhere can take. */
enum { MOST_ROWS = 100000 };

const SummaryRow *best_observed(const Results *results, long case_row) {
    static const char *const observers[] = {"stamps", "cupti"};
    bool needs_cupti =
        case_row >= 0 && topic_needs_cupti(workload_named(results, results->cases.items[case_row].workload));
    for (size_t i = needs_cupti; i < COUNT_OF(observers); i++) {
        const SummaryRow *summary = observed_summary(results, case_row, observers[i]);
        if (summary && summary->kernel_ns != ABSENT && summary->rounds > 0 && summary->planned > 0)
            return summary;
    }
    return NULL;
}

void records_want(Records *records, const Results *results, long case_row) {
    const SummaryRow *summary = best_observed(results, case_row);
    if (summary)
        PUSH(*records, (Record){summary});
}

Records records_like(const Results *results, long case_row) {
    Records records = {0};
    for (long i = 0; case_row >= 0 && i < (long)results->cases.count; i++) {
        const CaseRow *a = &results->cases.items[case_row], *b = &results->cases.items[i];
        if (text_equal(a->workload, b->workload) && text_equal(a->variant, b->variant) &&
            text_equal(a->parameters, b->parameters) && case_measured(results, i))
            records_want(&records, results, i);
    }
    return records;
}

static void add_launch(const void *row, void *records) {
    const LaunchRow *launch = row;
    FOR_EACH (record, *(Records *)records) {
        if (launch->case_row != record->summary->case_row || launch->process != record->summary->process)
            continue;
        record->untimed += launch->start_ns == ABSENT;
        if (launch->start_ns != ABSENT && record->launches.count < MOST_ROWS)
            PUSH(record->launches, *launch);
    }
}

static void add_call(const void *row, void *records) {
    const CallRow *call = row;
    FOR_EACH (record, *(Records *)records)
        if (call->case_row == record->summary->case_row && call->process == record->summary->process &&
            record->calls.count < MOST_ROWS)
            PUSH(record->calls, *call);
}

void records_read(Records *records, const Report *report, bool with_calls) {
    Error *error = report->page->canvas.error;
    if (records->count && results_scan(report->path, report->results, TABLE_LAUNCHES, add_launch, records, error) &&
        with_calls)
        results_scan(report->path, report->results, TABLE_CALLS, add_call, records, error);
}

void records_free(Records *records) {
    FOR_EACH (record, *records) {
        free(record->launches.items);
        free(record->calls.items);
    }
    free(records->items);
}

const char *observer_text(const Report *report, const SummaryRow *summary) {
    return phrase("%s slowed it %.2f×", observer_of(report->results, summary), summary->slowdown);
}
