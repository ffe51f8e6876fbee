/* Imports a file into spools, analyses them, and adds what the file says of its machine, its costs and its run. */
#include "profile/source/from.h"

#include "common/interrupt.h"
#include "profile/source/stored_trace.h"
#include "profile/stored.h"
#include "store/reader.h"
#include "trace/foreign.h"

#include <math.h>
#include <time.h>
#include <unistd.h>

/* Two steps with the same counts are one and the same if their traced times are this near. */
static const double SAME_STEP = 0.1;

/* A tracer's clock that reads less than this, which is 2001, does not count from 1970. */
enum { EARLIEST_DATE_S = 1000000000 };

typedef struct {
    const FromSettings *settings;
    Results origin; /* a stored profile's small tables, or another tracer's facts and notes */
    Import import;
    char *step_name; /* that the file gives, or NULL */
    bool by_rounds;  /* which stand in for the ranges of that name, and begin with the second */
    Costs costs;     /* from --costs */
    char *costs_gpu; /* that they were measured on, or NULL without that option */
} Source;

static bool import_stored(Source *source, const char *path) {
    Error *error = source->import.error;
    if (!results_load(path, &source->origin, error))
        return false;
    if (!is_profile(&source->origin))
        return failure(error, STATUS_USAGE, "%s is a run, and not a profile; `launchtax report` shows it",
                       source->import.path);
    source->step_name = stored_step_name(&source->origin);
    source->by_rounds = !source->origin.has_ranges;
    return stored_trace_import(path, &source->origin, &source->import);
}

static void describe_foreign(const ForeignTrace *trace, const char *path, Results *origin) {
    AUTO_FREE char *command = text_format("launchtax profile --from %s", basename(path));
    facts_set(&origin->run, "program", basename(path));
    facts_set(&origin->run, "command", command);
    facts_set(&origin->run, "outcome", "complete");
    facts_set(&origin->run, "tracer", trace->tracer);
    char started[32];
    time_t seconds = (time_t)trace->started_s;
    if (seconds > EARLIEST_DATE_S &&
        strftime(started, sizeof started, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&seconds, &(struct tm){0})))
        facts_set(&origin->run, "started", started);
    facts_set(&origin->machine, "gpu", "unknown GPU");
    FOR_EACH (fact, trace->machine)
        facts_set(&origin->machine, fact->name, fact->value);
    if (trace->is_amd)
        facts_set(&origin->machine, "gpu_vendor", "AMD");
    FOR_EACH (note, trace->notes)
        strings_add(&origin->notes, *note);
    if (trace->whole_microseconds) {
        facts_set(&origin->run, "resolution_ns", "1000");
        strings_add(&origin->notes,
                    "its times were rounded down to whole microseconds, so short kernels ran longer than "
                    "shown; a prediction allows for that");
    }
}

static bool import_foreign(Source *source, Input *input) {
    AUTO(foreign_free) ForeignTrace trace;
    if (!foreign_import(input, &source->import, &trace))
        return false;
    describe_foreign(&trace, source->import.path, &source->origin);
    source->step_name = trace.step_name ? text_copy(trace.step_name) : NULL;
    return true;
}

static bool import_file(Source *source) {
    AUTO(input_close) Input input;
    return input_open(&input, source->import.path, source->import.error) &&
           (input.kind == INPUT_HDF5 ? import_stored(source, input.name) : import_foreign(source, &input));
}

/* A note on an earlier analysis, which this one replaces. The others are about the trace, and still hold. */
static bool is_about_analysis(const char *note) {
    static const char *const phrases[] = {"no NVTX range matches",
                                          "so the step was chosen as usual",
                                          "several threads launch in no fixed order",
                                          "an untraced time of",
                                          "the rerun gives no time",
                                          "it was not run again",
                                          "there is no prediction without launch costs",
                                          "its untraced time was",
                                          "release 1.0.0 stored no NVTX ranges"};
    for (size_t i = 0; i < COUNT_OF(phrases); i++)
        if (strstr(note, phrases[i]))
            return true;
    return false;
}

static void add_origin(const Source *source, Results *results) {
    const Results *origin = &source->origin;
    FOR_EACH (fact, origin->run)
        if (!text_equal(fact->name, "untraced") && !text_equal(fact->name, LOOP_FACT) &&
            !*facts_get(&results->run, fact->name))
            facts_set(&results->run, fact->name, fact->value);
    FOR_EACH (fact, origin->machine)
        facts_set(&results->machine, fact->name, fact->value);
    FOR_EACH (note, origin->notes)
        if (!is_about_analysis(*note) && !(source->costs_gpu && strstr(*note, OTHER_GPUS_COSTS)))
            strings_intern(&results->notes, *note);
    /* A launch that failed has no record either, but only the first analysis knew which those were. */
    for (size_t i = 0; origin->summary.count == results->summary.count && i < origin->summary.count; i++)
        if (origin->summary.items[i].planned >= results->summary.items[i].found)
            results->summary.items[i].planned = origin->summary.items[i].planned;
}

static bool has_same_step(const Results *before, const Results *after, long case_row) {
    return before->cases.count == after->cases.count &&
           sample_value(before, case_row, "operations") == sample_value(after, case_row, "operations") &&
           sample_value(before, case_row, "waits") == sample_value(after, case_row, "waits") &&
           fabs(sample_value(before, case_row, "step") / sample_value(after, case_row, "step") - 1) <= SAME_STEP;
}

/* The time of some other step would give a wrong speed-up that looks exact. */
static void keep_untraced(const Results *origin, Analysis *analysis) {
    Results *results = &analysis->results;
    for (long i = 0; i < (long)results->cases.count; i++) {
        double ns = sample_value(origin, i, "step_untraced");
        if (ns > 0 && has_same_step(origin, results, i)) {
            analysis_set_untraced(analysis, i, ns);
            if (*facts_get(&origin->run, "untraced"))
                facts_set(&results->run, "untraced", facts_get(&origin->run, "untraced"));
        } else if (ns > 0) {
            PUSH(results->notes, text_format("%s: its untraced time was that of another step, and is not used; "
                                             "--untraced-step gives this one's",
                                             basename(results->cases.items[i].key)));
        }
    }
}

static void add_costs(const Source *source, Analysis *analysis) {
    Costs stored = costs_of(&source->origin);
    if (*facts_get(&source->origin.machine, "gpu_vendor")) /* the costs of any file are NVIDIA's */
        return;
    if (source->costs_gpu)
        analysis_add_lent_costs(analysis, &source->costs, source->costs_gpu);
    else if (costs_known(&stored))
        analysis_add_costs(analysis, &stored);
    else if (analysis_has_step(analysis))
        analysis_add_costs(analysis, &recorded_costs);
}

static bool add_spools(const Source *source, Analysis *analysis, Error *error) {
    FOR_EACH (process, source->import.processes) {
        analysis_add_spool(analysis, (*process)->path);
        unlink((*process)->path);
    }
    const Results *results = &analysis->results;
    if (interrupted())
        return failure(error, STATUS_UNMEASURED, "interrupted while reading %s", source->import.path);
    return results->cases.count || failure(error, STATUS_USAGE, "%s gives no profile: %s", source->import.path,
                                           results->notes.count ? results->notes.items[0] : "it has no work on a GPU");
}

static bool analyse(const Source *source, Analysis *analysis, Error *error) {
    const FromSettings *settings = source->settings;
    bool is_chosen = settings->step_name || settings->find_step || settings->loop_number;
    const char *step_name = is_chosen ? settings->step_name : source->step_name;
    *analysis = analysis_open(settings->path, facts_get(&source->origin.run, "program"), step_name);
    analysis->loop_number =
        is_chosen ? settings->loop_number : strtol(facts_get(&source->origin.run, LOOP_FACT), NULL, 10);
    analysis->step_from_file = !is_chosen && text_equal(step_name, PYTORCH_STEPS);
    analysis->warmed_up = source->by_rounds || text_equal(step_name, PYTORCH_STEPS);
    bool added = add_spools(source, analysis, error);
    analysis->step_name = NULL; /* it may not outlive the source */
    if (!added)
        return false;
    add_origin(source, &analysis->results);
    if (step_name && source->by_rounds && !text_equal(step_name, source->step_name))
        strings_add(&analysis->results.notes, "release 1.0.0 stored no NVTX ranges, so --step needs a new recording");
    if (settings->untraced_ns > 0)
        analysis_add_untraced(analysis, settings->untraced_ns);
    else
        keep_untraced(&source->origin, analysis);
    add_costs(source, analysis);
    return true;
}

bool analyse_file(const FromSettings *settings, Analysis *analysis, Error *error) {
    *analysis = (Analysis){0};
    Source source = {settings};
    bool ok = (!settings->costs_path || costs_load(settings->costs_path, &source.costs, &source.costs_gpu, error)) &&
              (!settings->path || file_can_be_made(settings->path, error));
    AUTO_FREE char *folder = ok ? folder_create_private(error) : NULL;
    source.import = (Import){settings->source, folder, error};
    ok = folder && import_file(&source) && analyse(&source, analysis, error);
    import_free(&source.import);
    if (folder)
        folder_remove(folder);
    results_free(&source.origin);
    free(source.step_name);
    free(source.costs_gpu);
    return ok;
}
