/* The parts of one empty launch, strategy under strategy. */
#include "report/records.h"
#include "report/topics/built_in.h"

#include <math.h>

static Track parts_of(const Report *report, const Record *record) {
    const SummaryRow *summary = record->summary;
    double scale = summary->rounds / 1000.0 / (double)summary->planned;
    double call = (double)summary->call_ns * scale, kernel = (double)summary->kernel_ns * scale;
    double whole = (double)summary->median_ns * scale, start = 0;
    Track track = {.strategy = report->results->cases.items[summary->case_row].strategy};
    double gap = (double)summary->gap_ns * scale;
    track.label =
        phrase("%s: %s under %s, %s unobserved", track.strategy, time_text(1000 * whole),
               observer_of(report->results, summary), time_text(item_time(report->results, summary->case_row).centre));
    track.figures =
        phrase("call %.2f; kernel %.2f, gap %.2f, rest %.2f", call, kernel, gap, fmax(whole - kernel - gap, 0));
    if ((report->results->cases.items[summary->case_row].traits & TRAIT_WAITS) && record->launches.count) {
        Numbers delays = {0};
        FOR_EACH (launch, record->launches)
            PUSH(delays, microseconds(launch->api_start_ns, launch->start_ns));
        start = take_median(&delays);
        track.figures = phrase("call %.2f; until its start %.2f, kernel %.2f, rest %.2f", call, start, kernel,
                               fmax(whole - start - kernel, 0));
        track_add(&track, SPAN_WAIT, 0, call, whole);
    }
    track_add(&track, SPAN_CALL, 0, 0, call);
    track_add(&track, SPAN_IDLE, 1, 0, whole);
    track_add(&track, SPAN_WORK, 1, start, start + kernel);
    return track;
}

void write_launch_parts(const Report *report, const WorkloadRow *workload) {
    (void)workload;
    AUTO(records_free) Records records = records_like(report->results, empty_line_nearest(report->results, false));
    records_read(&records, report, false);
    Tracks tracks = {0};
    FOR_EACH (record, records) {
        Track track = parts_of(report, record);
        if (track.spans.count)
            PUSH(tracks, track);
    }
    draw_spans(
        report->page,
        &(Chart){.name = "parts",
                 .heading = "The parts of an empty launch",
                 .x_axis = "microseconds per launch, while observed",
                 .caption =
                     "Under sync this is a lone launch. Under the others it is one more in a line, where "
                     "the host's call overlaps the GPU's work, and a graph's one call is shared among its "
                     "nodes. The gap lies between kernels, and is negative where they overlap. The rest is a share of "
                     "the time before the first kernel and after the last, or under sync the wait."},
        &tracks);
}
