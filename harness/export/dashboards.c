/* The formats of Google Benchmark and of github-action-benchmark. */
#include "analysis/groups.h"
#include "analysis/timing.h"
#include "compare/measurements.h"
#include "export/export.h"

#include <math.h>

bool export_gbench(const Export *export, Error *error) {
    (void)error;
    Measurements all, chosen;
    measurements_from_results(export->results, &all);
    chosen = (Measurements){.machine = all.machine};
    for (size_t i = 0; i < export->results->cases.count; i++)
        if (export->selected[i])
            PUSH(chosen.metrics, *measurements_find(&all, export->results->cases.items[i].key));
    json_write(export->out, gbench_document(&chosen, facts_get(&export->results->run, "started")), JSON_INDENT(1));
    fputc('\n', export->out);
    free(chosen.metrics.items);
    measurements_free(&all);
    return true;
}

bool export_github(const Export *export, Error *error) {
    (void)error;
    const Results *results = export->results;
    json_t *rows = json_array();
    for (long i = 0; i < (long)results->cases.count; i++) {
        if (!export->selected[i] || !case_measured(results, i))
            continue;
        Estimate time = item_time(results, i);
        json_t *row =
            json_pack("{s:o, s:s, s:f, s:o}", "name", json_text(results->cases.items[i].key), "unit", "ns", "value",
                      time.centre, "extra", json_sprintf("%zu processes", untraced_processes(results, i)));
        if (!isnan(time.low))
            json_object_set_new(row, "range",
                                json_sprintf("± %.4g", fmax(time.high - time.centre, time.centre - time.low)));
        json_array_append_new(rows, row);
    }
    json_write(export->out, rows, JSON_INDENT(1));
    fputc('\n', export->out);
    return true;
}
