/* What follows the table: the cases that were not measured, and how the launches were accounted for. */
#include "analysis/lookup.h"
#include "report/tables.h"

#include <math.h>

enum { MOST_LINES = 8 };

static bool same_reason(const CaseRow *a, const CaseRow *b) {
    return text_equal(a->status, b->status) && text_equal(a->reason, b->reason);
}

/* A line for each reason, which names the case if there is one, and counts them by workload if there are more. */
static void print_reason(const Results *results, const CaseRow *first, FILE *out) {
    AUTO_STRINGS Strings counts = {0};
    size_t total = 0;
    FOR_EACH (workload, results->workloads) {
        size_t count = 0;
        FOR_EACH (row, results->cases)
            count += same_reason(row, first) && text_equal(row->workload, workload->name);
        if (count)
            PUSH(counts, text_format("%zu %s", count, workload->name));
        total += count;
    }
    AUTO_FREE char *list = strings_join(&counts, ", ");
    const char *label = case_ok(first) ? "PARTIAL" : text_equal(first->status, "skipped") ? "skipped" : "FAILED";
    if (total > 1)
        print_line(out, "%s %zu cases (%s): %s", label, total, list, first->reason);
    else
        print_line(out, "%s %s: %s", label, first->key, first->reason);
}

static bool needs_gpu(const Results *results, const CaseRow *row) {
    const WorkloadRow *workload = workload_named(results, row->workload);
    return !case_is_direct(row) || !workload || !is_real_work(workload);
}

char *format_mostly_skipped(const Results *results) {
    size_t wanted = 0, skipped = 0;
    const char *reason = "";
    bool one_reason = true;
    FOR_EACH (row, results->cases) {
        if (!needs_gpu(results, row))
            continue;
        wanted++;
        if (!text_equal(row->status, "skipped"))
            continue;
        one_reason = one_reason && (!skipped || text_equal(reason, row->reason));
        skipped++;
        reason = row->reason;
    }
    if (!ran_on_gpu(results) || 2 * skipped <= wanted)
        return NULL;
    return text_format("%zu of this run's %zu GPU cases were SKIPPED: %s", skipped, wanted,
                       one_reason && *reason ? reason : "the reasons are listed below");
}

static void print_accounting(const Results *results, const char *observer, FILE *out) {
    int64_t planned = 0, recorded = 0;
    double least = INFINITY, most = 0;
    for (long i = 0; i < (long)results->cases.count; i++) {
        const SummaryRow *row = observed_summary(results, i, observer);
        if (!row || row->planned <= 0)
            continue;
        planned += row->planned;
        recorded += row->found - row->unfinished;
        least = fmin(least, row->slowdown);
        most = fmax(most, row->slowdown);
    }
    if (planned)
        print_line(out, "Traced apart by %s: %lld of %lld launches recorded, with cases %.2f to %.2f times as slow.",
                   observer, (long long)recorded, (long long)planned, least, most);
}

void print_accounts(const Results *results, FILE *out) {
    print_accounting(results, "stamps", out);
    print_accounting(results, "cupti", out);
    FOR_EACH (row, results->cases) {
        const CaseRow *first = results->cases.items;
        while (!same_reason(first, row))
            first++;
        if (first == row && (!case_ok(row) || *row->reason))
            print_reason(results, row, out);
    }
}

void print_notes(const Results *results, FILE *out) {
    print_accounts(results, out);
    for (size_t i = 0; i < results->notes.count && i < MOST_LINES; i++)
        print_line(out, "note: %s", results->notes.items[i]);
    if (results->notes.count > MOST_LINES)
        print_line(out, "note: %zu more are in the file's /notes", results->notes.count - MOST_LINES);
    const char *outcome = facts_get(&results->run, "outcome");
    if (!text_equal(outcome, "complete"))
        print_line(out, "INCOMPLETE: this run is marked %s.", outcome);
}
