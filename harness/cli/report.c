/* `launchtax report`: shows result files, or a folder of them. */
#include "cli/commands.h"
#include "cli/present.h"
#include "common/batch.h"
#include "common/files.h"
#include "common/options.h"
#include "fleet/folder.h"
#include "store/input.h"

enum { MOST_SIDE_BY_SIDE = 8 };

static const Help help = {
    "report",
    "FILE|FOLDER...",
    "Prints the tables of each result file, and writes its findings and charts as report.html and report.md. Each\n"
    "chart lies beside its data and gnuplot script. Several files also get a page that has them side by side. For a\n"
    "folder of runs it draws each case's history, and says where it stepped or crept. For a folder of a fleet's runs\n"
    "it shows their spread, and names the GPUs and nodes that stand apart. It needs no GPU.",
    "  launchtax report results/reference/run.h5 -o /tmp/report\n"
    "  launchtax report h100.h5 h200.h5 -o both --format png,pdf\n"
    "  launchtax report --cases --no-charts n48.h5\n"
    "  launchtax report nightly/\n",
};

static void report_each_hardware(const RunList *runs, FolderReport *report, Canvas *canvas) {
    AUTO_STRINGS Strings kinds = {0};
    FOR_EACH (run, *runs)
        strings_intern(&kinds, (*run)->hardware);
    FOR_EACH (kind, kinds) {
        AUTO_FREE RunList alike = {0};
        FOR_EACH (run, *runs)
            if (text_equal((*run)->hardware, *kind))
                PUSH(alike, *run);
        if (kind != kinds.items)
            putchar('\n');
        canvas->origin = *kind;
        report(&alike, canvas, kinds.count > 1 ? *kind : "", stdout);
    }
}

static void report_runs(const Folder *folder, Canvas *canvas) {
    bool fleet = folder_is_fleet(folder);
    AUTO_FREE RunList runs = fleet ? latest_runs(folder) : (RunList){0};
    for (size_t i = 0; !fleet && i < folder->runs.count; i++)
        PUSH(runs, &folder->runs.items[i]);
    report_each_hardware(&runs, fleet ? report_fleet : report_history, canvas);
    if (runs.count < folder->runs.count)
        print_line(stdout, "left out: %zu of the runs, for later ones of the same GPUs",
                   folder->runs.count - runs.count);
}

/* Shows a fleet's spread, or else a history. A file that cannot be read is named and left out; the error is then set
 * after the rest is done. */
static bool report_folder(const char *folder, const char *chart_folder, Error *error) {
    AUTO(folder_free) Folder loaded;
    Canvas canvas = {.folder = chart_folder, .error = error};
    if (folder_load(folder, &loaded, error))
        report_runs(&loaded, &canvas);
    FOR_EACH (problem, loaded.unreadable)
        print_line(stdout, "left out: %s", *problem);
    if (canvas.drawn.count && !batch_is_spoilt())
        print_line(stdout, "Charts: %zu in %s", canvas.drawn.count, chart_folder);
    if (loaded.unreadable.count)
        error_set(error, STATUS_USAGE, "%zu of the files in %s could not be read", loaded.unreadable.count, folder);
    strings_free(&canvas.drawn);
    return error->status == STATUS_OK;
}

/* Several files share a chosen folder by having one each inside it. */
static const char *choose_folder(const Strings *files, size_t index, const char *chosen, Strings *taken) {
    if (!chosen)
        return path_is_folder(files->items[index]) ? phrase("%s/charts", files->items[index])
                                                   : chart_folder_for(files->items[index]);
    if (files->count == 1)
        return chosen;
    AUTO_FREE char *stem = input_stem(files->items[index]);
    const char *folder = phrase("%s/%s", chosen, basename(stem));
    if (strings_find(taken, folder) >= 0)
        folder = phrase("%s-%zu", folder, index + 1);
    strings_add(taken, folder);
    return folder;
}

/* SVG is always drawn, since the page is made of it. */
static bool parse_formats(const Strings *typed, Strings *other_formats, Error *error) {
    AUTO_STRINGS Strings known = strings_split("svg,png,pdf", ",");
    FOR_EACH (list, *typed) {
        AUTO_STRINGS Strings names = strings_split(*list, ", ");
        FOR_EACH (name, names) {
            long index = strings_choose(&known, *name, "format", error);
            if (index > 0)
                strings_intern(other_formats, known.items[index]);
        }
    }
    return error->status == STATUS_OK;
}

static Status complain(const Error *problem) {
    fflush(stdout);
    print_line(stderr, "launchtax: %s", problem->message);
    return problem->status;
}

static Status report_together(const Strings *files, const char *output, Presentation how) {
    if (files->count > MOST_SIDE_BY_SIDE) {
        print_line(stdout, "No page has them side by side, which takes up to %d files. Report their folder instead.",
                   MOST_SIDE_BY_SIDE);
        return STATUS_OK;
    }
    how.chart_folder = output ? output : phrase("%s-side-by-side", phrase_of(input_stem(files->items[0])));
    Error problem = {0};
    batch_begin();
    Status status = present_side_by_side(files, &how, &problem) ? STATUS_OK : complain(&problem);
    batch_end(true);
    return status;
}

/* One bad file does not keep the others from being shown. */
static Status report_all(const Strings *paths, const char *output, bool no_charts, Presentation how) {
    AUTO_STRINGS Strings taken = {0}, shown = {0};
    Status status = STATUS_OK;
    for (size_t i = 0; i < paths->count; i++) {
        const char *path = paths->items[i];
        if (paths->count > 1)
            print_line(stdout, "== %s", path);
        how.chart_folder = no_charts ? NULL : choose_folder(paths, i, output, &taken);
        Error problem = {0};
        batch_begin();
        if (path_is_folder(path) ? !report_folder(path, how.chart_folder, &problem)
                                 : !present_file(path, &how, &problem))
            status = complain(&problem);
        else if (!path_is_folder(path))
            strings_add(&shown, path);
        batch_end(true);
    }
    if (shown.count > 1 && !no_charts)
        status = status_worse(status, report_together(&shown, output, how));
    return status;
}

static bool check_paths(const Strings *paths, const Presentation *how, Error *error) {
    FOR_EACH (path, *paths)
        if (how->other_formats.count && path_is_folder(*path))
            return failure(error, STATUS_USAGE,
                           "--format is for files, and %s is a folder; each of its charts' scripts says how to redraw "
                           "it as PNG or PDF",
                           *path);
    return paths->count || failure(error, STATUS_USAGE, "report needs a result file; `launchtax run` writes one");
}

Status command_report(int argc, char **argv, Error *error) {
    const char *output = NULL;
    bool no_charts = false;
    AUTO_STRINGS Strings paths = {0}, formats = {0};
    Presentation how = {.all_tables = true};
    const Option options[] = {
        {"output", 'o', "DIR", "where the page and charts go (default: beside the file)", .text = &output},
        {"format", 0, "LIST", "draw the charts as png or pdf too", .texts = &formats},
        {"cases", 0, NULL, "add a line for each case, with graph set-up and the tracer's slow-down",
         .flag = &how.all_cases},
        {"details", 0, NULL, "print a profile's tables, and how its range comes about", .flag = &how.in_detail},
        {"no-charts", 0, NULL, "print only", .flag = &no_charts},
        {0},
    };
    Status status = STATUS_OK;
    if (options_parse(argc, argv, options, &help, &paths, error) &&
        parse_formats(&formats, &how.other_formats, error) && check_paths(&paths, &how, error))
        status = report_all(&paths, output, no_charts, how);
    strings_free(&how.other_formats);
    return status;
}
