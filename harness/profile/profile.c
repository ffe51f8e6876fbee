/* Takes a profile through its three steps, from a program or from a file. */
#include "profile/profile.h"

#include "common/interrupt.h"
#include "profile/model/prediction.h"
#include "profile/model/untraced.h"
#include "profile/process_case.h"
#include "profile/show/show.h"
#include "store/reader.h"
#include "trace/spool_reader.h"

#include <unistd.h>

typedef struct {
    const ProfileSettings *settings;
    GivenCosts given;
    char *folder; /* of the spools */
    Recording recording;
    Analysis analysis;
} Profile;

/* Whatever can go wrong does so before the program has run for an hour. */
static bool prepare(Profile *profile, Error *error) {
    const AnalysisSettings *settings = &profile->settings->analysis;
    if (costs_load(settings->costs_path, &profile->given, error) && record_is_possible(error) &&
        file_can_be_made(settings->path, error))
        profile->folder = folder_create_private(error);
    if (profile->folder) /* the program may change its own */
        text_replace(&profile->folder, allocated(realpath(profile->folder, NULL)));
    return profile->folder != NULL;
}

/* False, after saying why, if there is nothing to make a profile of. */
static bool add_spools(Profile *profile) {
    Analysis *analysis = &profile->analysis;
    AUTO_STRINGS Strings spools = spools_in(profile->folder);
    FOR_EACH (spool, spools) {
        analysis_add_spool(analysis, *spool);
        unlink(*spool);
    }
    if (interrupted()) {
        print_line(stderr, "launchtax: no profile: interrupted while reading the trace");
        return false;
    }
    if (!analysis->results.cases.count) {
        FOR_EACH (note, analysis->results.notes)
            print_line(stderr, "launchtax: %s", *note);
        print_line(stderr, "launchtax: no profile: %s %s", profile->settings->record.arguments[0],
                   record_why_empty(&profile->recording, analysis->spools));
    }
    return analysis->results.cases.count > 0;
}

static void add_rerun(Profile *profile) {
    Results *results = &profile->analysis.results;
    if (profile->recording.end.exit_status != 0) {
        add_analysis_note(results, text_copy("it was not run again, since it failed"));
    } else if (!analysis_has(&profile->analysis, "can_rerun")) {
        const char *why = "it was not run again: only a loop that waits for the GPU can be timed so";
        add_analysis_note(results, text_format("%s; use --untraced-step", why));
    } else {
        print_line(stderr, "launchtax: running it again, with only its waits timed");
        const char *folder = phrase("%s/rerun", profile->folder);
        ProgramEnd end = record_rerun(&profile->recording, folder);
        analysis_add_rerun(&profile->analysis, folder, end.exit_status != 0 ? end.description : NULL);
    }
}

static void add_machine_and_costs(Profile *profile) {
    Results *results = &profile->analysis.results;
    const Worker *worker = &profile->settings->worker;
    AUTO(machine_free) Machine machine;
    Error error = {0};
    bool inspected = machine_inspect(worker, &machine, &error);
    machine_describe(&machine, 0, &results->machine);
    GivenCosts *given = &profile->given;
    if (!given->gpu && !analysis_has(&profile->analysis, "step"))
        return;
    if (!given->gpu && inspected && machine.gpus.count)
        print_line(stderr, "launchtax: measuring what a launch costs here (--costs FILE goes without)");
    if (!given->gpu && !(inspected && costs_measure(worker, &machine, given, &error))) {
        add_analysis_note(results,
                          text_format("there is no prediction without launch costs, which --costs FILE can supply: %s",
                                      error.message));
        return;
    }
    if (given->tracer_ns > 0)
        facts_set(&results->run, TRACER_COST_FACT, phrase("%.0f", given->tracer_ns));
    prediction_store(results, &given->costs, given->gpu ? given->gpu : "");
}

/* A full disk costs the file, but not what an hour's run has found. */
static bool save_and_show(Analysis *analysis, const AnalysisSettings *settings, FILE *out, Error *error) {
    const char *path = settings->path;
    AUTO(results_free) Results saved = {0};
    bool ok = analysis_save(analysis, error) && results_load(path, &saved, error);
    print_profile(ok ? &saved : &analysis->results, settings->in_detail, out);
    if (ok)
        print_line(out, "Results: %s (`launchtax report` makes a page of it, and with --details prints its tables)",
                   path);
    return ok;
}

/* The spools come first, since only a step that they show is worth a rerun or the time that costs take to measure. */
static void analyse(Profile *profile) {
    const AnalysisSettings *settings = &profile->settings->analysis;
    Analysis *analysis = &profile->analysis;
    *analysis = analysis_open(settings->path, profile->settings->record.arguments[0], settings->step_name);
    analysis->loop_number = settings->loop_number;
    if (!add_spools(profile))
        return;
    record_describe(&profile->recording, &analysis->results.run, &analysis->results.notes);
    analysis_add_untraced(analysis, settings->untraced_ns);
    if (profile->settings->rerun && !interrupted())
        add_rerun(profile);
    add_machine_and_costs(profile);
    Error error = {0}; /* the exit status is the program's, whatever becomes of the file */
    fputc('\n', stderr);
    if (!save_and_show(analysis, settings, stderr, &error))
        print_line(stderr, "launchtax: %s", error.message);
}

void profile_program(const ProfileSettings *settings, ProgramEnd *end, Error *error) {
    Profile profile = {settings};
    if (prepare(&profile, error)) {
        profile.recording = record_trace(&settings->record, profile.folder);
        *end = profile.recording.end;
        if (!end->started)
            print_line(stderr, "launchtax: %s %s", settings->record.arguments[0], end->description);
        else
            analyse(&profile);
        folder_remove(profile.folder);
    }
    analysis_free(&profile.analysis);
    free(profile.folder);
}

bool profile_file(const AnalysisSettings *settings, Error *error) {
    interrupt_install();
    AUTO(analysis_free) Analysis analysis;
    return analyse_file(settings, &analysis, error) && save_and_show(&analysis, settings, stdout, error);
}
