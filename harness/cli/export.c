/* `launchtax export`: writes a result file in another format. */
#include "export/export.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "common/batch.h"
#include "common/options.h"
#include "common/pattern.h"
#include "profile/from.h"
#include "profile/show/show.h"

#include <signal.h>

static const Help help = {
    "export",
    "FILE [PATTERN...]",
    "Writes a result file, or the cases that the patterns select, in another format:\n"
    "  csv       one table; by default `figures`, each case's time and speed-up\n"
    "  json      every table, or one\n"
    "  findings  a profile's verdict, step, loops and actions, as JSON\n"
    "  gbench    Google Benchmark JSON, a repetition for each process\n"
    "  github    customSmallerIsBetter, for github-action-benchmark\n"
    "  perfetto  the trace, for ui.perfetto.dev, with an arrow from each call to its kernel",
    "  launchtax export run.h5 --format csv --table launches -o launches.csv\n"
    "  launchtax export run.h5 'encoder/split/*/k=15*' --format perfetto -o trace.json\n",
};

static void export_findings(const Export *export) {
    if (is_profile(export->results))
        write_findings(export->results, export->selected, export->out);
    else
        error_set(export->error, STATUS_USAGE, "%s is a run, and only a profile has findings", export->path);
}

/* Tables and traces are given as they are stored, and figures as today's analysis finds them. */
static const struct {
    const char *name;
    Exporter *write;
    bool has_tables, has_figures;
} formats[] = {{"csv", export_csv, .has_tables = true},
               {"json", export_json, .has_tables = true},
               {"findings", export_findings, .has_figures = true},
               {"gbench", export_gbench, .has_figures = true},
               {"github", export_github, .has_figures = true},
               {"perfetto", export_perfetto}};

static long find_format(const char *name, const char *table, Error *error) {
    AUTO_STRINGS Strings names = {0};
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        strings_add(&names, formats[i].name);
    if (!name)
        error_set(error, STATUS_USAGE, "export needs --format: csv, json, findings, gbench, github or perfetto");
    long found = name ? strings_choose(&names, name, "format", error) : -1;
    if (found >= 0 && table && !formats[found].has_tables)
        error_set(error, STATUS_USAGE, "--table goes with csv and json, not %s", name);
    return error->status == STATUS_OK ? found : -1;
}

static void export_file(const Strings *operands, long format, const char *table, const char *path, Error *error) {
    AUTO(results_free) Results results = {0};
    if (!results_load(operands->items[0], &results, error) ||
        (formats[format].has_figures && !profile_refresh(operands->items[0], &results, error)))
        return;
    Strings patterns = {operands->items + 1, operands->count - 1};
    AUTO_STRINGS Strings keys = {0};
    AUTO_FREE ARRAY(bool) selected = {0};
    FOR_EACH (row, results.cases) {
        strings_add(&keys, row->key);
        PUSH(selected, key_selected(&patterns, row->key));
    }
    Output output;
    batch_begin();
    if (patterns_all_match(&patterns, &keys, error) && output_allowed(path, operands, error) &&
        output_open(&output, path, error)) {
        if (!output.whole.path) /* with its reader gone, an export has nothing left to do */
            signal(SIGPIPE, SIG_DFL);
        formats[format].write(&(Export){operands->items[0], &results, table, selected.items, output.file, error});
        output_close(&output, error);
    }
    batch_end(error->status == STATUS_OK);
}

Status command_export(int argc, char **argv, Error *error) {
    const char *format = NULL, *table = NULL, *path = NULL;
    const Option options[] = {
        {"format", 0, "FORMAT", "one of the above", .text = &format},
        {"table", 0, "NAME", "figures, or a table of the file, such as rounds or launches", .text = &table},
        {"output", 'o', "FILE", "where to write (default: standard output)", .text = &path},
        {0},
    };
    AUTO_STRINGS Strings operands = {0};
    if (options_parse(argc, argv, options, &help, &operands, error) &&
        (operands.count || failure(error, STATUS_USAGE, "export needs a result file"))) {
        long found = find_format(format, table, error);
        if (found >= 0)
            export_file(&operands, found, table, path, error);
    }
    return error->status;
}
