/* Makes measurements from a result file, and merges those of several runs. */
#include "compare/measurements.h"

#include "analysis/method.h"
#include "common/pattern.h"
#include "compare/attribution.h"
#include "compare/profiles.h"
#include "store/reader.h"

#include <math.h>

Metric *measurements_find(const Measurements *measurements, const char *key) {
    /* From the end, since the repetitions of a benchmark follow each other. */
    for (size_t i = measurements->metrics.count; i-- > 0;)
        if (text_equal(measurements->metrics.items[i].key, key))
            return &measurements->metrics.items[i];
    return NULL;
}

Metric *measurements_add(Measurements *measurements, const char *key) {
    Metric *metric = measurements_find(measurements, key);
    if (metric)
        return metric;
    PUSH(measurements->metrics, (Metric){.key = text_copy(key), .reason = text_copy("")});
    return LAST(measurements->metrics);
}

void metric_mark(Metric *metric, MetricState state, const char *reason) {
    if (state > metric->state) {
        metric->state = state;
        text_replace(&metric->reason, text_copy(reason));
    }
}

void measurements_free(Measurements *measurements) {
    FOR_EACH (metric, measurements->metrics) {
        for (OriginKind kind = 0; kind < ORIGIN_KINDS; kind++)
            free(metric->origins[kind].list.items);
        free(metric->key);
        free(metric->alias);
        free(metric->reason);
        free(metric->observations.items);
        for (Tracer tracer = 0; tracer < TRACER_COUNT; tracer++)
            for (Part part = 0; part < PART_COUNT; part++)
                free(metric->parts[tracer][part].items);
    }
    free(measurements->metrics.items);
    facts_free(&measurements->machine);
    strings_free(&measurements->warnings);
    *measurements = (Measurements){0};
}

static MetricState state_of(const CaseRow *row) {
    if (case_ok(row))
        return METRIC_MEASURED;
    if (text_equal(row->status, "skipped"))
        return METRIC_SKIPPED;
    return row->wrong ? METRIC_WRONG : METRIC_FAILED;
}

static void add_parts(Metric *metric, const char *observer, const SummaryRow *summary, double items) {
    Numbers *parts = metric->parts[text_equal(observer, "stamps") ? TRACER_STAMPS : TRACER_CUPTI];
    if (summary->call_ns != ABSENT)
        PUSH(parts[PART_CALL], (double)summary->call_ns / items);
    PUSH(parts[PART_GAP], (double)summary->gap_ns / items);
    PUSH(parts[PART_KERNEL], (double)summary->kernel_ns / items);
}

void measurements_from_results(const Results *results, Measurements *measurements) {
    *measurements = (Measurements){.from_launchtax = true};
    FOR_EACH (fact, results->machine)
        facts_set(&measurements->machine, fact->name, fact->value);
    FOR_EACH (note, results->notes)
        strings_add(&measurements->warnings, *note);
    if (!text_equal(facts_get(&results->run, "outcome"), "complete"))
        strings_add(&measurements->warnings, "the run did not finish");
    if (is_profile(results)) {
        measurements_add_profile(measurements, results);
        return;
    }
    FOR_EACH (row, results->cases)
        metric_mark(measurements_add(measurements, row->key), state_of(row), row->reason);
    FOR_EACH (summary, results->summary) {
        const CaseRow *row = &results->cases.items[summary->case_row];
        Metric *metric = measurements_add(measurements, row->key);
        double items = (double)row->items;
        if (!case_ok(row) || items <= 0 || summary->low_ns <= 0)
            continue;
        if (!process_traced(results, summary->process)) {
            bool waits = row->traits & (TRAIT_WAITS | TRAIT_DIRECT);
            PUSH(metric->observations,
                 (Observation){results->processes.items[summary->process].pair, (double)summary->low_ns / items,
                               waits ? NAN : (double)summary->host_ns / items, (double)row->launches, items,
                               is_one_stream_graph(row)});
        } else if (summary->kernel_ns != ABSENT) {
            add_parts(metric, results->processes.items[summary->process].observer, summary, items);
        }
    }
}

bool load_comparable_results(const char *path, Results *results, Error *error) {
    return results_load(path, results, error) &&
           (results->cases.count <= MAX_METRICS ||
            failure(error, STATUS_USAGE, "%s has more than %d cases", path, MAX_METRICS));
}

bool patterns_match_cases(const Strings *patterns, const Measurements *base, const Measurements *new, Error *error) {
    AUTO_STRINGS Strings keys = {0};
    FOR_EACH (metric, base->metrics)
        strings_add(&keys, metric->key);
    FOR_EACH (metric, new->metrics)
        strings_add(&keys, metric->key);
    return patterns_all_match(patterns, &keys, error);
}

Observation metric_median(const Metric *metric, long pair) {
    Numbers times = {0}, hosts = {0}, launches = {0}, items = {0};
    bool one_stream = false;
    FOR_EACH (observation, metric->observations) {
        one_stream |= observation->one_stream;
        PUSH(times, observation->ns);
        PUSH(launches, observation->launches);
        PUSH(items, observation->items);
        if (!isnan(observation->host_ns))
            PUSH(hosts, observation->host_ns);
    }
    return (Observation){
        pair, take_median(&times), take_median(&hosts), take_median(&launches), take_median(&items), one_stream};
}

const char *differing_hardware(const Facts *one, const Facts *other) {
    static const char *const names[][2] = {{"gpu", "GPU"}, {"cpu", "CPU"}, {"cpu_caches", "CPU"}};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *was = facts_get(one, names[i][0]), *is = facts_get(other, names[i][0]);
        if (*was && *is && !text_equal(was, is))
            return names[i][1];
    }
    return NULL;
}

void measurements_add_context(Measurements *all, const Measurements *one) {
    all->from_launchtax = one->from_launchtax;
    all->naming_advice = one->naming_advice;
    const char *mixed = differing_hardware(&all->machine, &one->machine);
    if (mixed)
        facts_set(&all->machine, MIXED_HARDWARE, mixed);
    FOR_EACH (fact, one->machine)
        facts_set(&all->machine, fact->name, fact->value);
    FOR_EACH (warning, one->warnings)
        strings_intern(&all->warnings, *warning);
}

void measurements_add_pair(Measurements *all, const Measurements *one, long pair) {
    measurements_add_context(all, one);
    FOR_EACH (metric, one->metrics) {
        Metric *merged = measurements_add(all, metric->key);
        metric_mark(merged, metric->state, metric->reason);
        if (metric->observations.count)
            PUSH(merged->observations,
                 metric->whole_ns > 0 ? (Observation){pair, metric->whole_ns, NAN} : metric_median(metric, pair));
        merged->counted = metric->counted;
        merged->loop = metric->loop;
        origins_copy(merged, metric);
        text_replace(&merged->alias, metric->alias ? text_copy(metric->alias) : NULL);
        for (Tracer tracer = 0; tracer < TRACER_COUNT; tracer++)
            for (Part part = 0; part < PART_COUNT; part++)
                FOR_EACH (ns, metric->parts[tracer][part])
                    PUSH(merged->parts[tracer][part], *ns);
    }
    FOR_EACH (metric, all->metrics)
        if (metric->state == METRIC_MEASURED && metric->observations.count != (size_t)pair + 1)
            metric_mark(metric, METRIC_FAILED, "some runs of the command left it out");
}
