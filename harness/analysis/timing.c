#include "analysis/timing.h"

#include <math.h>

static bool is_sample_of(const Results *results, const SummaryRow *row, long case_row) {
    return row->case_row == case_row && row->median_ns > 0 && !process_traced(results, row->process);
}

static Estimate take_estimate(Numbers *logarithms) {
    Estimate estimate = estimate_exp(estimate_centre(logarithms, USUAL_TAIL));
    free(logarithms->items);
    return estimate;
}

static double items_in(const Results *results, long case_row) {
    return case_row < 0 ? NAN : (double)results->cases.items[case_row].items;
}

Estimate round_time(const Results *results, long case_row) {
    Numbers logarithms = {0};
    FOR_EACH (row, results->summary)
        if (is_sample_of(results, row, case_row))
            PUSH(logarithms, log((double)row->median_ns));
    return take_estimate(&logarithms);
}

Estimate item_time(const Results *results, long case_row) {
    Estimate round = round_time(results, case_row);
    double items = items_in(results, case_row);
    return (Estimate){round.centre / items, round.low / items, round.high / items};
}

size_t untraced_processes(const Results *results, long case_row) {
    size_t count = 0;
    FOR_EACH (row, results->summary)
        count += is_sample_of(results, row, case_row);
    return count;
}

Estimate speedup(const Results *results, long baseline, long case_row) {
    Numbers logarithms = {0};
    const ProcessRow *processes = results->processes.items;
    FOR_EACH (slow, results->summary) {
        if (!is_sample_of(results, slow, baseline))
            continue;
        FOR_EACH (fast, results->summary)
            if (is_sample_of(results, fast, case_row) && processes[fast->process].pair == processes[slow->process].pair)
                PUSH(logarithms, log((double)slow->median_ns / (double)fast->median_ns));
    }
    return scaled(take_estimate(&logarithms), items_in(results, case_row) / items_in(results, baseline));
}

static bool is_sample(const Results *results, const SampleRow *sample, long case_row, const char *metric) {
    return sample->case_row == case_row && text_equal(sample->metric, metric) && isfinite(sample->value) &&
           !process_traced(results, sample->process);
}

double sample_median(const Results *results, long case_row, const char *metric) {
    Numbers values = {0};
    FOR_EACH (sample, results->samples)
        if (is_sample(results, sample, case_row, metric))
            PUSH(values, sample->value);
    return take_median(&values);
}

/* A plan's graph holds its whole round. That of a function in Python holds one call of it. */
static double replays_in_round(const Results *results, long case_row) {
    return fmax(sample_median(results, case_row, "graph_replays"), 1);
}

double graph_setup_ns(const Results *results, long case_row) {
    double replay_ns = round_time(results, case_row).centre / replays_in_round(results, case_row);
    double excess_ns = sample_median(results, case_row, "graph_first_launch") - replay_ns;
    return sample_median(results, case_row, "graph_capture") + sample_median(results, case_row, "graph_instantiate") +
           sample_median(results, case_row, "graph_upload") + fmax(excess_ns, 0);
}

double break_even_replays(const Results *results, long graph_case, long stream_case) {
    double saved_ns = round_time(results, stream_case).centre - round_time(results, graph_case).centre;
    saved_ns /= replays_in_round(results, graph_case);
    return saved_ns <= 0 ? INFINITY : ceil(graph_setup_ns(results, graph_case) / saved_ns);
}

const SummaryRow *observed_summary(const Results *results, long case_row, const char *observer) {
    FOR_EACH (row, results->summary)
        if (row->case_row == case_row && text_equal(results->processes.items[row->process].observer, observer))
            return row;
    return NULL;
}

Estimate sample_of(const Results *results, long case_row, const char *metric) {
    AUTO_FREE Numbers values = {0};
    FOR_EACH (sample, results->samples)
        if (is_sample(results, sample, case_row, metric) && values.count < MAX_SAMPLES)
            PUSH(values, sample->value);
    return estimate_centre(&values, USUAL_TAIL);
}

Estimate sample_ratio(const Results *results, long above, const char *above_metric, long below,
                      const char *below_metric) {
    const ProcessRow *processes = results->processes.items;
    Numbers logarithms = {0};
    FOR_EACH (a, results->samples) {
        if (!is_sample(results, a, above, above_metric) || a->value <= 0)
            continue;
        FOR_EACH (b, results->samples)
            if (is_sample(results, b, below, below_metric) && b->value > 0 && logarithms.count < MAX_SAMPLES &&
                processes[a->process].pair == processes[b->process].pair)
                PUSH(logarithms, log(a->value / b->value));
    }
    return take_estimate(&logarithms);
}

ProbeSamples probe_samples(const Results *results, long case_row) {
    ProbeSamples samples = {0};
    AUTO_STRINGS Strings seen = {0};
    strings_add(&seen, "sm_clock");
    FOR_EACH (sample, results->samples) {
        if (sample->case_row != case_row || strings_find(&seen, sample->metric) >= 0)
            continue;
        strings_add(&seen, sample->metric);
        PUSH(samples, *sample);
        LAST(samples)->value = sample_of(results, case_row, sample->metric).centre;
    }
    return samples;
}

const char *observer_of(const Results *results, const SummaryRow *summary) {
    return results->processes.items[summary->process].observer;
}
