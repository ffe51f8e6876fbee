/* The figures that reports quote. They come from untraced processes, each counting as one sample: the median of its
 * rounds. Rounds of one process are not independent, so they would give intervals that are too narrow.
 *
 * A case's row may be -1, as a search gives for one that was not measured. Its figures are then NaN. */
#pragma once

#include "analysis/statistics.h"
#include "store/results.h"

Estimate round_time(const Results *results, long case_row); /* nanoseconds */
Estimate item_time(const Results *results, long case_row);
size_t untraced_processes(const Results *results, long case_row);

/* How many times as fast as `baseline` it does an item, paired by repetition. */
Estimate speedup(const Results *results, long baseline, long case_row);

static inline bool clearly_differs(Estimate ratio) {
    return ratio.low > 1 || ratio.high < 1;
}

/* A metric of /samples: its median; its centre and interval; and the ratio of two, paired by repetition. */
double sample_median(const Results *results, long case_row, const char *metric);
Estimate sample_of(const Results *results, long case_row, const char *metric);
Estimate sample_ratio(const Results *results, long above, const char *above_metric, long below,
                      const char *below_metric);

/* Each metric that a probe sampled, once, with its centre as the value. The caller frees `items`. */
typedef ARRAY(SampleRow) ProbeSamples;
ProbeSamples probe_samples(const Results *results, long case_row);

/* What a graph costs before it pays: capture, instantiation, upload, and the first launch's excess. NaN if none. */
double graph_setup_ns(const Results *results, long case_row);

/* The replays after which the graph has saved its set-up; infinite if it saves nothing. */
double break_even_replays(const Results *results, long graph_case, long stream_case);

/* The case's row from the process that "cupti" or "stamps" watched, or NULL. */
const SummaryRow *observed_summary(const Results *results, long case_row, const char *observer);
const char *observer_of(const Results *results, const SummaryRow *summary);

static inline const SummaryRow *traced_summary(const Results *results, long case_row) {
    return observed_summary(results, case_row, "cupti");
}
