/* Plans the processes of a run, and saves the file after each. */
#include "analysis/summary.h"
#include "common/interrupt.h"
#include "run/listing.h"
#include "run/python_worker.h"
#include "run/run_state.h"
#include "store/writer.h"

#include <time.h>
#include <unistd.h>

void run_raise_status(Run *run, Status status) {
    run->status = status_worse(run->status, status);
}

static void set_status(CaseRow *row, const char *status, char *reason) {
    text_replace(&row->status, text_copy(status));
    text_replace(&row->reason, reason);
}

void run_settle_case(Run *run, size_t case_row, const char *status, const char *reason) {
    run->states[case_row].settled = true;
    set_status(&run->results->cases.items[case_row], status, text_copy(reason));
}

static char *field(const json_t *event, const char *name) {
    return text_copy(json_field_text(event, name));
}

static void add_cases(Run *run, const json_t *catalog, const Machine *machine) {
    Results *results = run->results;
    run->states = allocate(json_array_size(catalog), sizeof *run->states);
    for (size_t i = 0; i < json_array_size(catalog); i++) {
        const json_t *event = json_array_get(catalog, i);
        if (event_is(event, "workload"))
            PUSH(results->workloads,
                 (WorkloadRow){field(event, "name"), field(event, "description"), field(event, "item"),
                               field(event, "baseline"), field(event, "size_parameter"), field(event, "role"),
                               field(event, "topic"), field(event, "size_axis")});
        if (!event_is(event, "case"))
            continue;
        size_t row = results->cases.count;
        Worker worker = run->settings->worker;
        run->states[row].worker = json_object_get(event, FRONT_END_FIELD) ? front_end_worker(worker) : worker;
        run->states[row].wanted = run->settings->processes;
        PUSH(results->cases, (CaseRow){field(event, "key"), field(event, "workload"), field(event, "variant"),
                                       field(event, "strategy"), NULL, NULL, ABSENT, ABSENT, ABSENT, text_copy(""),
                                       field(event, "parameters"), (int32_t)json_field_long(event, "traits")});
        if (json_is_true(json_object_get(event, "needs_gpu")) && run->gpu < 0)
            run_settle_case(run, row, "skipped", phrase("no GPU: %s", machine->reason));
    }
}

static void record_circumstances(const Run *run, const Machine *machine) {
    Results *results = run->results;
    machine_describe(machine, run->gpu, &results->machine);
    FOR_EACH (warning, machine->warnings)
        strings_intern(&results->notes, *warning);
    if (run->gpu >= 0)
        FOR_EACH (warning, machine->gpus.items[run->gpu].warnings)
            strings_intern(&results->notes, *warning);
    facts_set_date(&results->run, "started", time(NULL));
    facts_set(&results->run, "command", run->settings->command);
}

/* Says of every case how far it has come, so that a partial run never looks complete. */
static void mark_outcome(const Run *run, const char *outcome) {
    facts_set(&run->results->run, "outcome", outcome);
    for (size_t i = 0; i < run->results->cases.count; i++) {
        CaseRow *row = &run->results->cases.items[i];
        long done = run->states[i].processes, wanted = run->states[i].wanted;
        if (run->states[i].settled)
            continue;
        if (done >= wanted)
            set_status(row, "ok", text_copy(""));
        else if (done > 0)
            set_status(row, "ok", text_format("measured in only %ld of %ld processes", done, wanted));
        else
            set_status(row, "failed", text_copy("the run stopped before measuring it"));
    }
    summarise_slowdowns(run->results);
}

/* Where the file can no longer be written, its last version stays, and the newer results go elsewhere if they can. */
static bool save(const Run *run, const char *outcome, FileMode mode, Error *error) {
    mark_outcome(run, outcome);
    const char *path = run->settings->path;
    Error cause = {0};
    if (!path || results_save(run->results, path, mode, &cause))
        return true;
    if (mode == FILE_NEW)
        return failure(error, cause.status, "%s", cause.message);
    AUTO_FREE char *rescue =
        text_format("%s/launchtax-rescued-%d-gpu%d.h5", temporary_folder(), (int)getpid(), run->gpu);
    if (results_save(run->results, rescue, FILE_NEW, &(Error){0}))
        error_set(error, cause.status, "%s; everything measured so far is in %s", cause.message, rescue);
    error_set(error, cause.status, "%s; it holds the processes before the last one", cause.message);
    return false;
}

static void repeat(Run *run, Error *error) {
    const RunSettings *settings = run->settings;
    /* The watched processes come last: they are the most likely to fail, and the largest to save. */
    long repetitions = settings->processes + (settings->trace && run->gpu >= 0 ? OBSERVER_COUNT - 1 : 0);
    run->progress = progress_start("process", settings->quiet ? 0 : repetitions);
    bool saved = save(run, "unfinished", FILE_NEW, error);
    for (long i = 0; saved && i < repetitions && !interrupted(); i++) {
        Observer observer = i < settings->processes ? OBSERVER_NONE : (Observer)(i - settings->processes + 1);
        progress_next_step(&run->progress, observer == OBSERVER_NONE ? "untraced" : observer_name(observer));
        run_repetition(run, observer == OBSERVER_NONE ? i : 0, observer);
        if (i + 1 < repetitions && !interrupted())
            saved = save(run, "unfinished", FILE_REPLACE, error);
    }
    progress_finish(&run->progress);
    if (saved && save(run, interrupted() ? "interrupted" : "complete", FILE_REPLACE, error) && interrupted())
        error_set(error, STATUS_UNMEASURED, "interrupted; what was measured so far is kept");
}

Status run_cases(const RunSettings *settings, const json_t *catalog, const Machine *machine, int gpu, Results *results,
                 Error *error) {
    *results = (Results){0};
    int claim = gpu < 0 ? -1 : gpu_claim(&machine->gpus.items[gpu], error);
    Run run = {
        .settings = settings, .gpu = gpu, .core = gpu < 0 ? -1 : machine->gpus.items[gpu].core, .results = results};
    if (gpu < 0 || claim >= 0)
        run.scratch = folder_create_private(error);
    if (run.scratch) {
        add_cases(&run, catalog, machine);
        record_circumstances(&run, machine);
        repeat(&run, error);
        folder_remove(run.scratch);
    }
    if (claim >= 0)
        close(claim);
    free(run.scratch);
    free(run.states);
    return status_worse(run.status, error->status);
}
