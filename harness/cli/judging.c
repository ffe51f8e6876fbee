/* Chooses the form of each output of `compare` and `gate`, and writes it. */
#include "cli/judging.h"

#include "cli/output.h"
#include "common/batch.h"
#include "common/files.h"
#include "compare/loading.h"
#include "compare/verdicts.h"

#include <errno.h>
#include <fnmatch.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

typedef enum { FORM_TEXT, FORM_MARKDOWN, FORM_JUNIT, FORM_JSON, FORM_COUNT } Form;

static const char *const forms[FORM_COUNT][2] = {
    {"text", "txt"}, {"markdown", "md"}, {"junit", "xml"}, {"json", "json"}};

static long form_named(const char *name, Error *error) {
    AUTO_STRINGS Strings names = {0};
    for (Form form = 0; form < FORM_COUNT; form++) {
        strings_add(&names, forms[form][0]);
        name = strcasecmp(name, forms[form][1]) == 0 ? forms[form][0] : name;
    }
    return strings_choose(&names, name, "format", error);
}

/* --format decides for every file if it is given, and for standard output if there are none. */
static long form_of_file(const Judging *judging, const char *path, Error *error) {
    if (judging->format)
        return form_named(judging->format, error);
    const char *dot = strrchr(path, '.');
    for (Form form = 0; dot && form < FORM_COUNT; form++)
        if (strcasecmp(dot + 1, forms[form][1]) == 0)
            return form;
    error_set(error, STATUS_USAGE, "%s does not end in .txt, .md, .xml or .json; give --format", path);
    return -1;
}

static bool check_output(const Judging *judging, const char *path, const Strings *inputs, Error *error) {
    AUTO_FREE char *parent = path_parent(path), *folder = realpath(parent, NULL);
    FOR_EACH (input, *inputs) {
        AUTO_FREE char *other = is_json_folder(*input) ? realpath(*input, NULL) : NULL;
        if (text_equal(folder, other) && fnmatch("*.json", path, FNM_CASEFOLD) == 0)
            return failure(error, STATUS_USAGE, "%s would be among the results in %s; choose another folder", path,
                           *input);
    }
    return form_of_file(judging, path, error) >= 0 && output_allowed(path, inputs, error);
}

/* The verdict stands without its chart. */
static char *chart_beside(const Comparison *comparison, const char *path) {
    Error problem = {0};
    batch_begin();
    char *chart = draw_changes(comparison, path, &problem);
    batch_end(true);
    if (problem.status != STATUS_OK)
        print_line(stderr, "launchtax: no chart: %s", problem.message);
    return chart;
}

static void write_form(const Comparison *comparison, long form, const char *path, Error *error) {
    Output output;
    if (error->status != STATUS_OK || !output_open(&output, path, error))
        return;
    AUTO_FREE char *chart = form == FORM_MARKDOWN && output.whole.path ? chart_beside(comparison, path) : NULL;
    if (form == FORM_MARKDOWN)
        write_markdown_verdicts(comparison, chart, output.file);
    else if (form == FORM_JUNIT)
        write_junit_verdicts(comparison, output.file);
    else if (form == FORM_JSON)
        write_json_verdicts(comparison, output.file);
    else
        write_text_verdicts(comparison, output.file);
    output_close(&output, error);
}

/* One file that cannot be written does not keep the verdict from the others. */
static void write_files(const Judging *judging, const Comparison *comparison, Error *error) {
    FOR_EACH (path, judging->outputs) {
        Error problem = {0};
        write_form(comparison, form_of_file(judging, *path, &problem), *path, &problem);
        error_set(error, problem.status, "%s", problem.message);
    }
}

void judging_write(const Judging *judging, const Comparison *comparison, Error *error) {
    write_files(judging, comparison, error);
    if (strings_find(&judging->outputs, "-") < 0)
        write_form(comparison,
                   judging->format && !judging->outputs.count ? form_named(judging->format, &(Error){0}) : FORM_TEXT,
                   NULL, &(Error){0});
}

Status judging_report(const Judging *judging, const Measurements *base, const Measurements *new, Error *error) {
    if (!patterns_match_cases(&judging->rules.patterns, base, new, error))
        return judging_abort(judging, error);
    AUTO(comparison_free) Comparison comparison = compare_measurements(base, new, &judging->rules);
    judging_write(judging, &comparison, error);
    return comparison.status;
}

static Comparison no_verdict(const Judging *judging, const char *cause) {
    Comparison comparison = {.rules = &judging->rules, .status = STATUS_UNMEASURED};
    strings_add(&comparison.warnings, cause);
    return comparison;
}

Status judging_abort(const Judging *judging, const Error *cause) {
    AUTO(comparison_free) Comparison comparison = no_verdict(judging, cause->message);
    write_files(judging, &comparison, &(Error){0});
    return cause->status;
}

/* A pipe or device cannot take back what it was given, so it is only checked. */
static void mark_unfinished(const Judging *judging, const char *path, Error *error) {
    AUTO(comparison_free)
    Comparison comparison = no_verdict(judging, "launchtax has not finished: it is at work, or was stopped");
    struct stat info;
    if (text_equal(path, "-"))
        return;
    if (stat(path, &info) != 0 || S_ISREG(info.st_mode))
        write_form(&comparison, form_of_file(judging, path, error), path, error);
    else if (access(path, W_OK) != 0)
        error_set(error, STATUS_USAGE, "cannot write %s: %s", path, strerror(errno));
}

bool judging_begin(const Judging *judging, const Strings *inputs, Error *error) {
    if (judging->format && form_named(judging->format, error) < 0)
        return false;
    FOR_EACH (path, judging->outputs) {
        Error problem = {0};
        if (check_output(judging, *path, inputs, &problem))
            mark_unfinished(judging, *path, &problem);
        error_set(error, problem.status, "%s", problem.message);
    }
    return error->status == STATUS_OK;
}

void judging_free(Judging *judging) {
    strings_free(&judging->rules.patterns);
    strings_free(&judging->outputs);
}
