/* One round on the host and on the GPU, strategy under strategy. */
#include "report/records.h"
#include "trace/spool.h"

#include <math.h>

/* A round is drawn whole or not at all, since the GPU would look idle during any launch that was left out. */
enum { FEWEST_LEGIBLE = 8, MOST_LEGIBLE = 128, MOST_LAUNCHES = 512, MOST_GPU_ROWS = 4 };

/* Of the rounds, the one of median length: its launches, which lie together. */
static size_t typical_round(const Record *record, const LaunchRow **first) {
    AUTO_FREE Numbers lengths = {0}, sorted = {0};
    AUTO_FREE ARRAY(const LaunchRow *) starts = {0};
    FOR_EACH (launch, record->launches) {
        if (!starts.count || launch->round != launch[-1].round) {
            PUSH(starts, launch);
            PUSH(lengths, 0);
        }
        *LAST(lengths) = fmax(*LAST(lengths), microseconds((*LAST(starts))->api_start_ns, launch->end_ns));
    }
    PUSH(starts, record->launches.items + record->launches.count);
    FOR_EACH (length, lengths)
        PUSH(sorted, *length);
    numbers_sort(&sorted);
    size_t count = 0;
    for (size_t i = 0; i < lengths.count; i++) {
        if (lengths.items[i] == sorted.items[sorted.count / 2]) {
            *first = starts.items[i];
            count = (size_t)(starts.items[i + 1] - *first);
        }
    }
    return count;
}

static void add_calls(Track *track, const Report *report, const Record *record, int32_t round, int64_t zero_ns) {
    FOR_EACH (call, record->calls) {
        bool waits = spool_call_waits(report->results->names.items[call->name]);
        if (call->round == round && track->spans.count < 8 * (size_t)MOST_LAUNCHES)
            track_add(track, waits ? SPAN_WAIT : SPAN_CALL, 0, microseconds(zero_ns, call->start_ns),
                      microseconds(zero_ns, call->end_ns));
    }
}

static void add_round(Tracks *tracks, const Report *report, const Record *record) {
    const LaunchRow *first = NULL;
    size_t count = record->launches.count ? typical_round(record, &first) : 0;
    if (!count || count > MOST_LAUNCHES)
        return;
    int64_t zero_ns = first->api_start_ns;
    FOR_EACH (call, record->calls)
        zero_ns = call->round == first->round && call->start_ns < zero_ns ? call->start_ns : zero_ns;
    Track track = {.strategy = report->results->cases.items[record->summary->case_row].strategy};
    double end = 0;
    int rows = 1;
    for (const LaunchRow *launch = first; launch < first + count; launch++) {
        int row = 1 + (launch->lane < 0 ? 0 : launch->lane % MOST_GPU_ROWS);
        track_add(&track, SPAN_WORK, row, microseconds(zero_ns, launch->start_ns),
                  microseconds(zero_ns, launch->end_ns));
        end = fmax(end, microseconds(zero_ns, launch->end_ns));
        rows = row > rows ? row : rows;
    }
    for (int row = 1; row <= rows; row++)
        track_add(&track, SPAN_IDLE, row, 0, end);
    add_calls(&track, report, record, first->round, zero_ns);
    track.label = phrase("%s: %s", track.strategy, observer_text(report, record->summary));
    track.figures = phrase("%zu launches in %s", count, time_text(1000 * end));
    if (track.spans.count)
        PUSH(*tracks, track);
}

/* It has as many strategies as can be had, launches that can be told apart, and real work; of equals, the first. */
long best_timeline(const Results *results, const WorkloadRow *workload) {
    long best = -1;
    size_t best_score = 0;
    for (long i = 0; i < (long)results->cases.count; i++) {
        const CaseRow *row = &results->cases.items[i];
        const WorkloadRow *own = workload_named(results, row->workload);
        if (!own || (workload && own != workload) || case_strategy(row) != STRATEGY_STREAM ||
            row->launches > MOST_LAUNCHES || !best_observed(results, i))
            continue;
        AUTO(records_free) Records records = records_like(results, i);
        bool legible = row->launches >= FEWEST_LEGIBLE && row->launches <= MOST_LEGIBLE;
        size_t score = records.count * (legible ? 3 : 1) * (is_real_work(own) ? 2 : 1);
        score = workload && !legible ? 0 : score;
        best = score > best_score ? i : best;
        best_score = score > best_score ? score : best_score;
    }
    return best;
}

void write_timeline(const Report *report, long case_row) {
    if (case_row < 0)
        return;
    const CaseRow *row = &report->results->cases.items[case_row];
    AUTO(records_free) Records records = records_like(report->results, case_row);
    records_read(&records, report, true);
    Tracks tracks = {0};
    bool any_untimed = false;
    FOR_EACH (record, records) {
        add_round(&tracks, report, record);
        any_untimed = any_untimed || record->untimed;
    }
    draw_spans(
        report->page,
        &(Chart){.name = phrase("%s timeline", row->workload),
                 .heading = "One round, on the host and on the GPU",
                 .detail = phrase("%s/%s, %s", row->workload, row->variant, parameters_text(key_parameters(row->key))),
                 .x_axis = "microseconds from the first call, while observed",
                 .caption = phrase("The round of median length, with a GPU row for each of up to %d "
                                   "lanes that run side by side.%s",
                                   MOST_GPU_ROWS,
                                   any_untimed ? " Work without times, such as a copy under stamps, looks idle." : "")},
        &tracks);
}
