/* Analyses the spools of a file, and adds what it says of its machine, its costs and its run. */
#include "profile/from.h"

#include "common/interrupt.h"
#include "profile/model/prediction.h"
#include "profile/model/untraced.h"
#include "profile/process_case.h"
#include "profile/source/file.h"
#include "store/reader.h"
#include "trace/foreign.h"

#include <math.h>
#include <unistd.h>

/* Two steps with the same counts are one and the same if their traced times are this near. */
static const double SAME_STEP = 0.1;

typedef struct {
    const AnalysisSettings *settings;
    TraceFile file;
    GivenCosts given;
} Source;

static bool is_about_analysis(const Fact *fact) {
    return text_equal(fact->name, "untraced") || text_equal(fact->name, LOOP_FACT) ||
           text_equal(fact->name, STEP_RANGE_FACT) || text_equal(fact->name, COSTS_GPU_FACT) ||
           text_equal(fact->name, ANALYSIS_NOTES_FACT);
}

static void add_origin(const Results *origin, Results *results) {
    FOR_EACH (fact, origin->run)
        if (!is_about_analysis(fact) && !*facts_get(&results->run, fact->name))
            facts_set(&results->run, fact->name, fact->value);
    FOR_EACH (fact, origin->machine)
        facts_set(&results->machine, fact->name, fact->value);
    FOR_EACH (note, origin->notes)
        if (!is_analysis_note(origin, (size_t)(note - origin->notes.items)))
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
            /* Releases that stored no means timed the typical step. */
            const char *how = facts_get(&origin->run, "untraced");
            bool is_typical = *how && !text_equal(how, "supplied") && isnan(mean_value(origin, i, "step"));
            analysis_set_untraced(analysis, i, is_typical ? untraced_mean_ns(results, i, ns) : ns);
            if (*how)
                facts_set(&results->run, "untraced", how);
        } else if (ns > 0) {
            add_analysis_note(results, text_format("%s: its untraced time was that of another step, and is not used; "
                                                   "--untraced-step gives this one's",
                                                   basename(results->cases.items[i].key)));
        }
    }
}

static bool needs_arguments(const HazardRow *row) {
    HazardSign sign = sign_of_row(row);
    return sign != SIGN_FORMS && sign != SIGN_SEQUENCE && sign != SIGN_THREADS;
}

/* A profile keeps neither arguments nor sizes, so what they showed is kept instead. What changed between the steps
 * of one loop changes in those of any other, but more may. Frames have the same rows in both. */
static void keep_hazards(const Results *origin, Results *results) {
    __typeof__(results->hazards) found = results->hazards;
    memset(&results->hazards, 0, sizeof results->hazards);
    for (long i = 0; i < (long)results->cases.count; i++) {
        bool is_same = origin->cases.count == results->cases.count && sample_value(origin, i, SIZED_STEPS) > 0 &&
                       has_same_step(origin, results, i);
        FOR_EACH (row, origin->hazards)
            if (row->case_row == i && origin->cases.count == results->cases.count && (is_same || needs_arguments(row)))
                push_hazard(results, *row);
        FOR_EACH (row, found)
            if (row->case_row == i && !is_same)
                push_hazard(results, *row);
        if (is_same) {
            add_sample(results, i, COMPARED_STEPS, sample_value(origin, i, COMPARED_STEPS), "");
            add_sample(results, i, SIZED_STEPS, sample_value(origin, i, SIZED_STEPS), "");
        }
    }
    results_free(&(Results){.hazards = found});
}

static void add_costs(const Source *source, Analysis *analysis) {
    Costs stored = costs_of(&source->file.origin);
    if (*facts_get(&source->file.origin.machine, "gpu_vendor")) /* the costs of any file are NVIDIA's */
        return;
    if (source->given.gpu)
        prediction_store(&analysis->results, &source->given.costs, source->given.gpu);
    else if (costs_known(&stored))
        prediction_store(&analysis->results, &stored, facts_get(&source->file.origin.run, COSTS_GPU_FACT));
    else if (analysis_has(analysis, "step"))
        prediction_store(&analysis->results, &recorded_costs, "");
}

static bool add_spools(const Source *source, Analysis *analysis, Error *error) {
    FOR_EACH (process, source->file.import.processes) {
        analysis_add_spool(analysis, (*process)->path);
        unlink((*process)->path);
    }
    const Results *results = &analysis->results;
    if (interrupted())
        return failure(error, STATUS_UNMEASURED, "interrupted while reading %s", source->file.import.path);
    return results->cases.count || failure(error, STATUS_USAGE, "%s gives no profile: %s", source->file.import.path,
                                           results->notes.count ? results->notes.items[0] : "it has no work on a GPU");
}

static bool analyse(const Source *source, Analysis *analysis, Error *error) {
    const AnalysisSettings *settings = source->settings;
    bool is_chosen = settings->step_name || settings->find_step || settings->loop_number;
    const char *named = facts_get(&source->file.origin.run, STEP_RANGE_FACT);
    const char *step_name = is_chosen || !*named ? settings->step_name : named;
    *analysis = analysis_open(settings->path, facts_get(&source->file.origin.run, "program"), step_name);
    analysis->loop_number =
        is_chosen ? settings->loop_number : strtol(facts_get(&source->file.origin.run, LOOP_FACT), NULL, 10);
    analysis->step_from_file = !is_chosen && text_equal(step_name, PYTORCH_STEPS);
    analysis->warmed_up = source->file.by_rounds || text_equal(step_name, PYTORCH_STEPS);
    bool added = add_spools(source, analysis, error);
    analysis->step_name = NULL; /* it may not outlive the source */
    if (!added)
        return false;
    add_origin(&source->file.origin, &analysis->results);
    if (step_name && source->file.by_rounds && !text_equal(step_name, named))
        add_analysis_note(&analysis->results,
                          text_copy("release 1.0.0 stored no NVTX ranges, so --step needs a new recording"));
    if (settings->untraced_ns > 0)
        analysis_add_untraced(analysis, settings->untraced_ns);
    else
        keep_untraced(&source->file.origin, analysis);
    keep_hazards(&source->file.origin, &analysis->results);
    add_costs(source, analysis);
    return true;
}

bool analyse_file(const AnalysisSettings *settings, Analysis *analysis, Error *error) {
    *analysis = (Analysis){0};
    Source source = {settings};
    bool ok = costs_load(settings->costs_path, &source.given, error) &&
              (!settings->path || file_can_be_made(settings->path, error)) &&
              trace_file_open(&source.file, settings->source, error) && analyse(&source, analysis, error);
    trace_file_close(&source.file);
    return ok;
}

bool profile_is_outdated(const Results *results) {
    return is_profile(results) && !text_equal(facts_get(&results->run, COUNTING_FACT), COUNTING_RULES);
}

bool profile_refresh_into(const char *path, const char *copy, Results *results, Error *error) {
    if (!profile_is_outdated(results))
        return true;
    AUTO(analysis_free) Analysis analysis;
    if (!analyse_file(&(AnalysisSettings){path, copy}, &analysis, error) || (copy && !analysis_save(&analysis, error)))
        return false;
    Results stored = *results;
    *results = analysis.results;
    analysis.results = stored;
    strings_add(&results->notes, "it is from another release, so its trace was analysed again");
    return true;
}

bool profile_refresh(const char *path, Results *results, Error *error) {
    return profile_refresh_into(path, NULL, results, error);
}
