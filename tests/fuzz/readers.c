#include "fuzz/readers.h"

#include "compare/formats.h"
#include "compare/loading.h"
#include "compare/measurements.h"
#include "compare/verdicts.h"
#include "export/export.h"
#include "profile/from.h"
#include "profile/model/prediction.h"
#include "profile/model/untraced.h"
#include "profile/process_case.h"
#include "profile/show/show.h"
#include "report/report.h"
#include "report/tables.h"
#include "report/topics/topics.h"
#include "run/trace_join.h"

#include <math.h>

#define REQUIRE(condition) ((condition) ? (void)0 : (fprintf(stderr, "does not hold: %s\n", #condition), abort()))

static FILE *nowhere(void) {
    static FILE *file;
    return file = file ? file : allocated(fopen("/dev/null", "we"));
}

/* One bad record must not cost a run its whole file. */
static bool is_storable(int64_t ns) {
    return ns >= -MAX_TIME_NS && ns <= MAX_TIME_NS;
}

/* As `run` does, for a case of two rounds of three launches. */
static bool join_rounds(const char *path) {
    WorkerTrace trace;
    bool accepted = worker_trace_load(path, &trace, &(Error){0});
    if (accepted) {
        Results results = {0};
        TracedCase traced = {0};
        for (int32_t i = 0; i < 3; i++)
            PUSH(traced.planned, (PlannedLaunch){i, 0});
        PUSH(results.cases, (CaseRow){text_copy("a/b/c/d"), text_copy("a"), text_copy("b"), text_copy("c"),
                                      text_copy("ok"), text_copy(""), 3, 3, 3, text_copy("")});
        PUSH(results.processes, (ProcessRow){text_copy("cupti"), .outcome = text_copy("ok")});
        PUSH(results.summary, (SummaryRow){.rounds = 2});
        for (int32_t i = 0; i < 2; i++)
            PUSH(results.rounds, (RoundRow){.round = i});
        trace_join(&trace, &traced, 1, 0, &results);
        REQUIRE(results.launches.count <= trace.operations.count);
        FOR_EACH (launch, results.launches)
            REQUIRE(is_storable(launch->start_ns) && is_storable(launch->end_ns) && is_storable(launch->api_start_ns) &&
                    is_storable(launch->api_end_ns));
        FOR_EACH (call, results.calls)
            REQUIRE(is_storable(call->start_ns) && is_storable(call->end_ns));
        const SummaryRow *summary = results.summary.items;
        REQUIRE(is_storable(summary->call_ns) && is_storable(summary->gap_ns) && is_storable(summary->kernel_ns));
        REQUIRE(results.processes.items[0].dropped >= ABSENT && results.processes.items[0].dropped <= MAX_COUNT);
        results_free(&results);
        free(traced.planned.items);
    }
    worker_trace_free(&trace);
    return accepted;
}

static void check_profile(const Results *results) {
    double step_ns = sample_value(results, 0, "step"), shares_ns = 0;
    for (Share share = 0; share < SHARE_COUNT; share++) {
        REQUIRE(sample_value(results, 0, trace_metrics[share]) >= 0);
        shares_ns += sample_value(results, 0, step_metrics[share]);
    }
    REQUIRE(!(fabs(shares_ns - step_ns) > SHARE_COUNT + 1e-9 * step_ns));
    REQUIRE(results->summary.items[0].found <= results->summary.items[0].planned);
    double idle_ns = -sample_value(results, 0, trace_metrics[SHARE_BUSY]);
    for (Share share = 0; share < SHARE_COUNT; share++)
        idle_ns += sample_value(results, 0, trace_metrics[share]);
    const PlaceRow *whole = results->places.items;
    if (whole && whole->case_row == 0 && isnan(step_ns)) {
        REQUIRE(whole->operations == results->summary.items[0].found);
        REQUIRE(whole->idle_ns == MAX_TIME_NS || fabs((double)whole->idle_ns - idle_ns) <= 1e-9 * idle_ns + 100);
    }
    Prediction p;
    if (predict(results, 0, &p) != REASON_NONE)
        return;
    REQUIRE(0 < p.graph_ns.low && p.graph_ns.low <= p.graph_ns.centre && p.graph_ns.centre <= p.graph_ns.high);
    REQUIRE(0 < p.speedup.low && p.speedup.low <= p.speedup.high && isfinite(p.speedup.high));
}

static void analyse(const char *path, const char *folder, const char *step_name) {
    char *output = text_format("%s/profile.h5", folder);
    Analysis analysis = analysis_open(output, "program", step_name);
    analysis_add_spool(&analysis, path);
    if (analysis.results.cases.count) {
        char *rerun = path_parent(path);
        prediction_store(&analysis.results, &(Costs){4000, 9000, 700, 600, 900, 250, 4000}, "");
        check_profile(&analysis.results);
        analysis_add_rerun(&analysis, rerun, NULL);
        print_profile(&analysis.results, true, nowhere());
        free(rerun);
    }
    analysis_free(&analysis);
    free(output);
}

bool read_as_spool(const char *path, const char *folder) {
    analyse(path, folder, NULL);
    analyse(path, folder, "*");
    return join_rounds(path);
}

bool read_as_foreign(const char *path) {
    AUTO(analysis_free) Analysis analysis;
    Error error = {0};
    bool accepted = analyse_file(&(AnalysisSettings){path}, &analysis, &error);
    REQUIRE(accepted ? error.status == STATUS_OK : error.status == STATUS_USAGE && strstr(error.message, path));
    if (accepted) {
        check_profile(&analysis.results);
        print_profile(&analysis.results, true, nowhere());
    }
    return accepted;
}

static void export_all(const char *path, const Results *results) {
    Exporter *const formats[] = {export_csv, export_json, export_gbench, export_github, export_perfetto};
    bool *selected = memset(allocate(results->cases.count, sizeof *selected), true, results->cases.count);
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        formats[i](&(Export){path, results, NULL, selected, nowhere(), &(Error){0}});
    if (is_profile(results))
        write_findings(results, selected, nowhere());
    free(selected);
}

static void check_against_itself(const Measurements *measurements, bool paired) {
    Rules rules = {.margin_percent = 5, .paired = paired};
    Comparison comparison = compare_measurements(measurements, measurements, &rules);
    REQUIRE(comparison.counts[SLOWER] == 0 && comparison.counts[FASTER] == 0);
    REQUIRE(comparison.cases.count == measurements->metrics.count);
    write_text_verdicts(&comparison, nowhere());
    write_markdown_verdicts(&comparison, NULL, nowhere());
    write_junit_verdicts(&comparison, nowhere());
    write_json_verdicts(&comparison, nowhere());
    comparison_free(&comparison);
}

static void compare_with_itself(const char *path) {
    AUTO(measurements_free) Measurements measurements = {0};
    if (measurements_load(path, NULL, &measurements, &(Error){0}))
        check_against_itself(&measurements, false);
}

/* As `compare` does, and then as a gate does that keeps its samples. */
bool read_as_json(const char *path, const char *folder) {
    AUTO(measurements_free) Measurements base = {0}, new = {0}, pairs = {0}, kept = {0};
    if (!measurements_load(path, NULL, &base, &(Error){0}) || !measurements_load(path, NULL, &new, &(Error){0}))
        return false;
    align_sides(&base, &new);
    FOR_EACH (metric, new.metrics)
        FOR_EACH (observation, metric->observations)
            REQUIRE(is_usable_time(observation->ns));
    check_against_itself(&new, false);
    check_against_itself(&new, true);
    for (long pair = 0; pair < 6; pair++)
        measurements_add_pair(&pairs, &new, pair);
    AUTO_FREE char *copy = text_format("%s/kept.json", folder);
    FILE *file = allocated(fopen(copy, "we"));
    json_write(file, gbench_document(&pairs, ""), 0);
    fclose(file);
    REQUIRE(measurements_load(copy, NULL, &kept, &(Error){0}) && kept.metrics.count == base.metrics.count);
    check_against_itself(&kept, true);
    return true;
}

static void report_all(const RunFile *file, const char *folder) {
    const Results *results = &file->results;
    Canvas canvas = {folder, "", .error = &(Error){STATUS_SKIPPED}}; /* after an error gnuplot is not started */
    if (is_profile(results)) {
        print_profile(results, true, nowhere());
        free(write_profile_page(file->path, results, canvas));
        return;
    }
    print_summary(results, nowhere());
    print_sizes(results, nowhere());
    print_notes(results, nowhere());
    topics_print(results, nowhere());
    print_cases(results, nowhere());
    free(write_report(file, canvas));
}

bool read_as_results(const char *path, const char *folder) {
    RunFile file = {path};
    bool accepted = results_load(path, &file.results, &(Error){0});
    if (accepted) {
        costs_of(&file.results);
        report_all(&file, folder);
        export_all(path, &file.results);
        compare_with_itself(path);
    }
    results_free(&file.results);
    return accepted;
}
