#include "cli/present.h"

#include "common/files.h"
#include "profile/from.h"
#include "profile/show/show.h"
#include "report/report.h"
#include "report/tables.h"
#include "report/topics/topics.h"
#include "store/input.h"
#include "store/reader.h"

const char *chart_folder_for(const char *path) {
    return phrase("%s-charts", phrase_of(input_stem(path)));
}

static Canvas canvas_for(const Presentation *how, Error *error) {
    return (Canvas){.folder = how->chart_folder, .error = error, .other_formats = how->other_formats};
}

static void announce(const char *what, char *page) {
    if (page)
        print_line(stdout, "%s: %s", what, page);
    free(page);
}

/* The charts read the steps from a file, so an outdated profile's new analysis needs one for a while. */
static void present_profile(const char *path, Results *results, const Presentation *how, Error *error) {
    AUTO_FREE char *folder = how->chart_folder && profile_is_outdated(results) ? folder_create_private(error) : NULL;
    const char *copy = folder ? phrase("%s/profile.h5", folder) : NULL;
    if (error->status == STATUS_OK && profile_refresh_into(path, copy, results, error)) {
        forget_which_machine(results);
        print_profile(results, how->in_detail, stdout);
        Canvas canvas = canvas_for(how, error);
        canvas.origin = phrase_of(format_origin(results));
        if (how->chart_folder)
            announce("Report", write_profile_page(copy ? copy : path, results, canvas));
    }
    if (folder)
        folder_remove(folder);
}

bool present_file(const char *path, const Presentation *how, Error *error) {
    RunFile file = {.path = path, .borrowed = how->borrowed};
    const Results *results = &file.results;
    bool loaded = results_load(path, &file.results, error);
    if (loaded && !is_profile(results))
        forget_which_machine(&file.results);
    if (loaded && is_profile(results)) {
        present_profile(path, &file.results, how, error);
    } else if (loaded && how->page_only) {
        free(write_report(&file, canvas_for(how, error)));
    } else if (loaded) {
        if (how->borrowed)
            print_line(stdout, "RECORDED ON ANOTHER MACHINE, and not measured here: %s", path);
        bool by_size = !print_summary(results, stdout) || how->all_tables || has_few_cases(results);
        if (by_size)
            print_sizes(results, stdout);
        else
            topics_print_summary(results, stdout);
        print_notes(results, stdout);
        if (!by_size)
            print_line(stdout, "Every size: launchtax report %s", path);
        if (how->all_tables)
            topics_print(results, stdout);
        if (how->all_cases)
            print_cases(results, stdout);
        if (how->chart_folder)
            announce(how->borrowed ? "Report of that other machine" : "Report",
                     write_report(&file, canvas_for(how, error)));
    }
    results_free(&file.results);
    return error->status == STATUS_OK;
}

bool present_side_by_side(const Strings *paths, const Presentation *how, Error *error) {
    RunFile *files = allocate(paths->count, sizeof *files);
    bool ok = true, profiles = false;
    for (size_t i = 0; ok && i < paths->count; i++) {
        files[i].path = paths->items[i];
        ok = results_load(files[i].path, &files[i].results, error);
        facts_set(&files[i].results.run, "file", basename(files[i].path));
        if (ok)
            forget_which_machine(&files[i].results);
        profiles = profiles || (ok && is_profile(&files[i].results));
    }
    if (profiles)
        print_line(stdout, "No page has profiles side by side; `launchtax compare` takes two.");
    else if (ok)
        announce("Side by side", write_side_by_side(files, paths->count, canvas_for(how, error)));
    for (size_t i = 0; i < paths->count; i++)
        results_free(&files[i].results);
    free(files);
    return error->status == STATUS_OK;
}
