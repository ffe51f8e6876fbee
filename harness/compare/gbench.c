/* Builds the JSON of `export --format gbench` and of `gate --keep`. */
#include "compare/formats.h"

#include <math.h>

static json_t *row_for(const Metric *metric, size_t family, Observation observation) {
    json_t *row = json_pack(
        "{s:o, s:I, s:i, s:o, s:s, s:I, s:I, s:i, s:i, s:f, s:f, s:s}", "name", json_text(metric->key), "family_index",
        (json_int_t)family, "per_family_instance_index", 0, "run_name", json_text(metric->key), "run_type", "iteration",
        "repetitions", (json_int_t)metric->observations.count, "repetition_index", (json_int_t)observation.pair,
        "threads", 1, "iterations", 1, "real_time", observation.ns, "cpu_time", observation.ns, "time_unit", "ns");
    if (isfinite(observation.host_ns))
        json_object_set_new(row, "host_time", json_real(observation.host_ns));
    if (observation.one_stream)
        json_object_set_new(row, GBENCH_ONE_STREAM, json_true());
    if (observation.launches > 0) {
        json_object_set_new(row, GBENCH_LAUNCHES, json_real(observation.launches));
        json_object_set_new(row, GBENCH_ITEMS, json_real(observation.items));
    }
    return row;
}

json_t *gbench_document(const Measurements *measurements, const char *date) {
    json_t *context =
        json_pack("{s:o, s:o, s:s, s:I, s:i, s:[], s:s, s:i}", "date", json_text(date), "host_name",
                  json_text(facts_get(&measurements->machine, "host")), "executable", "launchtax", "num_cpus",
                  (json_int_t)strtol(facts_get(&measurements->machine, "cpu_count"), NULL, 10), "mhz_per_cpu", 0,
                  "caches", "library_build_type", "release", "json_schema_version", 1);
    FOR_EACH (fact, measurements->machine)
        if (!json_object_get(context, fact->name))
            json_object_set_new(context, fact->name, json_text(fact->value));
    json_t *rows = json_array();
    FOR_EACH (metric, measurements->metrics) {
        size_t family = (size_t)(metric - measurements->metrics.items);
        FOR_EACH (observation, metric->observations)
            json_array_append_new(rows, row_for(metric, family, *observation));
        if (metric->state == METRIC_MEASURED)
            continue;
        bool skipped = metric->state == METRIC_SKIPPED;
        json_t *row = row_for(metric, family, (Observation){0, 0, NAN});
        json_object_set_new(row, skipped ? "skipped" : "error_occurred", json_true());
        json_object_set_new(row, skipped ? "skip_message" : "error_message", json_text(metric->reason));
        json_array_append_new(rows, row);
    }
    return json_pack("{s:o, s:o}", "context", context, "benchmarks", rows);
}
