/* The formats of Google Benchmark and of github-action-benchmark. */
#include "analysis/groups.h"
#include "analysis/method.h"
#include "analysis/timing.h"
#include "compare/formats.h"
#include "export/export.h"

#include <math.h>

/* A dashboard sees one run at a time, and draws a step where the method changed. This shows beside the point. */
static const char ONE_STREAM_METHOD[] = "; method: one stream so far";

/* What a profile gives a dashboard, as means over its steps. */
static const char *const profile_counts[] = {"launches", "operations", "waits"};

static bool has_step(const Export *export, long case_row) {
    return export->selected[case_row] && sample_value(export->results, case_row, "step") > 0;
}

static json_t *mean_count(const Export *export, long case_row, size_t count) {
    return json_figure(sample_value(export->results, case_row, phrase("mean_%s", profile_counts[count])));
}

static void add_profile_benchmarks(const Export *export, json_t *rows) {
    for (long i = 0; i < (long)export->results->cases.count; i++) {
        if (!has_step(export, i))
            continue;
        json_t *ns = json_figure(sample_value(export->results, i, "mean_step"));
        json_t *row =
            json_pack("{s:o, s:s, s:i, s:O, s:o, s:s}", "name", json_text(export->results->cases.items[i].key),
                      "run_type", "iteration", "iterations", 1, "real_time", ns, "cpu_time", ns, "time_unit", "ns");
        for (size_t count = 0; count < COUNT_OF(profile_counts); count++)
            json_object_set_new(row, profile_counts[count], mean_count(export, i, count));
        json_array_append_new(rows, row);
    }
}

static void add_profile_counts(const Export *export, long case_row, json_t *rows) {
    for (size_t i = 0; i < COUNT_OF(profile_counts); i++) {
        AUTO_FREE char *name = text_format("%s/%s", export->results->cases.items[case_row].key, profile_counts[i]);
        json_array_append_new(rows, json_pack("{s:o, s:s, s:o}", "name", json_text(name), "unit", "a step", "value",
                                              mean_count(export, case_row, i)));
    }
}

void export_gbench(const Export *export) {
    AUTO(measurements_free) Measurements all;
    measurements_from_results(export->results, &all);
    Measurements chosen = {.machine = all.machine};
    for (size_t i = 0; i < export->results->cases.count; i++)
        if (export->selected[i] && !is_profile(export->results))
            PUSH(chosen.metrics, *measurements_find(&all, export->results->cases.items[i].key));
    json_t *document = gbench_document(&chosen, facts_get(&export->results->run, "started"));
    if (is_profile(export->results))
        add_profile_benchmarks(export, json_object_get(document, "benchmarks"));
    json_write(export->out, document, JSON_INDENT(1));
    fputc('\n', export->out);
    free(chosen.metrics.items);
}

void export_github(const Export *export) {
    const Results *results = export->results;
    json_t *rows = json_array();
    for (long i = 0; i < (long)results->cases.count; i++) {
        if (is_profile(results) && has_step(export, i))
            add_profile_counts(export, i, rows);
        if (!export->selected[i] || !case_measured(results, i))
            continue;
        Estimate time = item_time(results, i);
        const char *method = is_one_stream_graph(&results->cases.items[i]) ? ONE_STREAM_METHOD : "";
        json_t *row =
            json_pack("{s:o, s:s, s:f, s:o}", "name", json_text(results->cases.items[i].key), "unit", "ns", "value",
                      time.centre, "extra", json_sprintf("%zu processes%s", untraced_processes(results, i), method));
        if (!isnan(time.low))
            json_object_set_new(row, "range",
                                json_sprintf("± %.4g", fmax(time.high - time.centre, time.centre - time.low)));
        json_array_append_new(rows, row);
    }
    json_write(export->out, rows, JSON_INDENT(1));
    fputc('\n', export->out);
}
