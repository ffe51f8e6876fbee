#include "fleet/folder.h"

#include "analysis/groups.h"
#include "analysis/timing.h"
#include "compare/loading.h"

#include <errno.h>
#include <math.h>
#include <unistd.h>

enum { MAX_FILES = 5000 };

static int compare_figures(const void *a, const void *b) {
    return strcmp(((const CaseFigure *)a)->key, ((const CaseFigure *)b)->key);
}

const CaseFigure *figure_of(const FolderRun *run, const char *key) {
    CaseFigure wanted = {.key = key};
    return run->figures.count ? bsearch(&wanted, run->figures.items, run->figures.count, sizeof wanted, compare_figures)
                              : NULL;
}

static Estimate widened_to(Estimate range, double ns) {
    return (Estimate){range.centre, fmin(range.low, ns), fmax(range.high, ns)};
}

static Estimate range_of_processes(const Results *results, long case_row, double centre) {
    Estimate range = {centre, centre, centre};
    FOR_EACH (row, results->summary)
        if (row->case_row == case_row && row->median_ns > 0 && !process_traced(results, row->process))
            range = widened_to(range, (double)row->median_ns / (double)results->cases.items[case_row].items);
    return range;
}

static CaseFigure summarise_case(const Results *results, Metric *metric) {
    CaseFigure figure = {
        phrase("%s", metric->key), "item", metric->state, phrase("%s", metric->reason), .time = {NAN, NAN, NAN},
        metric_median(metric, 0)};
    figure.judged_range = (Estimate){figure.judged.ns, NAN, NAN};
    FOR_EACH (process, metric->observations)
        figure.judged_range = widened_to(figure.judged_range, process->ns);
    for (Tracer tracer = 0; tracer < TRACER_COUNT; tracer++)
        for (Part part = 0; part < PART_COUNT; part++)
            figure.parts[tracer][part] = quantile(&metric->parts[tracer][part], 0.5);
    long row = case_keyed(results, metric->key);
    if (row >= 0) {
        const WorkloadRow *workload = workload_named(results, results->cases.items[row].workload);
        figure.time = item_time(results, row);
        figure.time_range = range_of_processes(results, row, figure.time.centre);
        figure.item = workload ? phrase("%s", workload->item) : figure.item;
    }
    return figure;
}

static FolderRun summarise(Results *results) {
    AUTO(measurements_free) Measurements processes;
    measurements_from_results(results, &processes);
    FolderRun run = {phrase("%s", facts_get(&results->run, "started")),
                     phrase("%s, %s", facts_get(&results->machine, "gpu"), facts_get(&results->machine, "cpu")),
                     processes.machine};
    processes.machine = (Facts){0};
    FOR_EACH (warning, processes.warnings)
        strings_intern(&run.warnings, *warning);
    FOR_EACH (metric, processes.metrics) {
        if (metric->state == METRIC_MEASURED && !metric->observations.count)
            metric_mark(metric, METRIC_FAILED, "some runs of the command left it out");
        PUSH(run.figures, summarise_case(results, metric));
    }
    SORT(run.figures, compare_figures);
    return run;
}

static void add_file(Folder *folder, const char *path) {
    AUTO(results_free) Results results;
    Error problem = {0};
    if (!load_comparable_results(path, &results, &problem))
        strings_add(&folder->unreadable, problem.message);
    else if (!is_profile(&results)) /* those share results/ with the runs */
        PUSH(folder->runs, summarise(&results));
}

static int compare_runs(const void *a, const void *b) {
    const FolderRun *x = a, *y = b;
    return text_equal(x->hardware, y->hardware) ? strcmp(x->started, y->started) : strcmp(x->hardware, y->hardware);
}

bool folder_load(const char *path, Folder *folder, Error *error) {
    *folder = (Folder){0};
    if (access(path, R_OK) != 0)
        return failure(error, STATUS_USAGE, "%s: %s", path, strerror(errno));
    AUTO_STRINGS Strings files = files_matching(path, RESULT_NAMES);
    if (!files.count)
        return failure(error, STATUS_USAGE, "%s: no result files (*.h5) are in this folder", path);
    if (files.count > MAX_FILES)
        return failure(error, STATUS_USAGE, "%s: more than %d result files", path, MAX_FILES);
    FOR_EACH (file, files)
        add_file(folder, *file);
    SORT(folder->runs, compare_runs);
    return folder->runs.count || folder->unreadable.count ||
           failure(error, STATUS_USAGE, "%s holds only profiles; name the files one by one", path);
}

void folder_free(Folder *folder) {
    FOR_EACH (run, folder->runs) {
        free(run->figures.items);
        strings_free(&run->warnings);
        facts_free(&run->machine);
    }
    free(folder->runs.items);
    strings_free(&folder->unreadable);
}

void runs_add_keys(const RunList *runs, Strings *keys) {
    FOR_EACH (run, *runs)
        FOR_EACH (figure, (*run)->figures)
            if (run == runs->items || !figure_of(run[-1], figure->key))
                strings_intern(keys, figure->key);
}

const char *run_host(const FolderRun *run) {
    return facts_get(&run->machine, "host");
}

const char *run_gpu(const FolderRun *run) {
    const char *uuid = facts_get(&run->machine, "gpu_uuid");
    return *uuid ? uuid : run_host(run);
}

const char *run_name(const FolderRun *run) {
    return text_equal(run_gpu(run), run_host(run)) ? run_host(run) : phrase("%s %s", run_host(run), run_gpu(run));
}

static int latest_of_each_gpu_first(const void *a, const void *b) {
    const FolderRun *x = *(const FolderRun *const *)a, *y = *(const FolderRun *const *)b;
    return text_equal(run_gpu(x), run_gpu(y)) ? strcmp(y->started, x->started) : strcmp(run_gpu(x), run_gpu(y));
}

static int by_host(const void *a, const void *b) {
    const FolderRun *x = *(const FolderRun *const *)a, *y = *(const FolderRun *const *)b;
    return text_equal(run_host(x), run_host(y)) ? strcmp(run_gpu(x), run_gpu(y)) : strverscmp(run_host(x), run_host(y));
}

RunList latest_runs(const Folder *folder) {
    AUTO_FREE RunList all = {0};
    RunList latest = {0};
    FOR_EACH (run, folder->runs)
        PUSH(all, run);
    SORT(all, latest_of_each_gpu_first);
    FOR_EACH (run, all)
        if (run == all.items || !text_equal(run_gpu(run[-1]), run_gpu(*run)))
            PUSH(latest, *run);
    SORT(latest, by_host);
    return latest;
}

/* A CI job gets another GPU each time, but then another date or commit too. */
bool folder_is_fleet(const Folder *folder) {
    AUTO_STRINGS Strings gpus = {0}, hosts = {0}, dates = {0}, commits = {0};
    FOR_EACH (run, folder->runs) {
        strings_intern(&dates, phrase("%.10s", run->started));
        strings_intern(&gpus, run_gpu(run));
        strings_intern(&hosts, run_host(run));
        strings_intern(&commits, facts_get(&run->machine, "commit"));
    }
    bool one_machine_again = hosts.count == 1 && folder->runs.count > gpus.count;
    return gpus.count > dates.count && gpus.count > commits.count && !one_machine_again;
}
