/* Finds the reader for a path, and brings what it read within the limits of a comparison. */
#include "compare/loading.h"

#include "common/files.h"
#include "compare/formats.h"
#include "store/reader.h"

#include <dirent.h>
#include <fnmatch.h>
#include <unistd.h>

#define JSON_NAMES "*.json?(.gz)"

static const Sampling files = {"files", "A sample is a file.",
                               "each further file in the folders gives one more sample"};

static bool load_file(const char *path, Refresh refresh, Measurements *measurements, Error *error) {
    AUTO(input_close) Input input;
    if (!input_open(&input, path, error) || !input_is_no_trace(&input))
        return false;
    if (input.kind == INPUT_JSON) {
        read_json_results(&input, measurements);
    } else if (input.kind == INPUT_UNKNOWN) { /* as a benchmark's table or CSV is, or its JSON after other output */
        error_set(error, STATUS_USAGE,
                  "%s is not HDF5, and does not start as JSON does; a benchmark program must write JSON and nothing "
                  "else there, as with --benchmark_out=FILE --benchmark_out_format=json",
                  path);
    } else {
        AUTO(results_free) Results results;
        if (load_comparable_results(path, &results, error) && (!refresh || refresh(path, &results, error)))
            measurements_from_results(&results, measurements);
    }
    FOR_EACH (metric, measurements->metrics)
        if (!metric->observations.count && metric->state == METRIC_MEASURED)
            metric_mark(metric, METRIC_FAILED, "it has no samples");
    return error->status == STATUS_OK;
}

Strings files_matching(const char *folder, const char *pattern) {
    struct dirent **entries = NULL;
    Strings paths = {0};
    int count = scandir(folder, &entries, NULL, versionsort);
    for (int i = 0; i < count; i++) {
        AUTO_FREE char *path = text_format("%s%s%s", folder, folder[strlen(folder) - 1] == '/' ? "" : "/",
                                           entries[i]->d_name),
                       *plain = path_without_extension(path);
        if (fnmatch(pattern, entries[i]->d_name, FNM_CASEFOLD | FNM_PERIOD | FNM_EXTMATCH) == 0 &&
            (fnmatch("*.gz", path, FNM_CASEFOLD) != 0 || access(plain, F_OK) != 0))
            strings_add(&paths, path);
        free(entries[i]);
    }
    free(entries);
    return paths;
}

bool is_json_folder(const char *path) {
    AUTO_STRINGS Strings json = files_matching(path, JSON_NAMES), results = files_matching(path, RESULT_NAMES);
    return json.count && !results.count;
}

/* Moves the cases of `part` to `whole`, and says whether all of them were new to it. */
static bool take_new_cases(Measurements *whole, Measurements *part) {
    bool all_new = true;
    measurements_add_context(whole, part);
    FOR_EACH (metric, part->metrics) {
        all_new = all_new && !measurements_find(whole, metric->key);
        if (all_new) {
            PUSH(whole->metrics, *metric);
            *metric = (Metric){0};
        }
    }
    return all_new;
}

/* Files that share no case are the parts of one run, such as its programs. Otherwise each is a run. */
static bool load_folder(const char *folder, Measurements *measurements, Error *error) {
    AUTO_STRINGS Strings paths = files_matching(folder, JSON_NAMES);
    if (!paths.count)
        return failure(error, STATUS_USAGE, "%s is a folder with no *.json file", folder);
    if (!is_json_folder(folder))
        return failure(error, STATUS_USAGE, "%s holds result files (*.h5) beside its JSON; keep them apart", folder);
    AUTO(measurements_free) Measurements parts = {0};
    bool are_parts = true;
    FOR_EACH (path, paths) {
        AUTO(measurements_free) Measurements one = {0};
        if (!load_file(*path, NULL, &one, error))
            return false;
        measurements_add_pair(measurements, &one, path - paths.items);
        are_parts = are_parts && take_new_cases(&parts, &one);
        if (measurements->metrics.count > MAX_METRICS)
            return failure(error, STATUS_USAGE, "%s has more than %d benchmarks", folder, MAX_METRICS);
    }
    FOR_EACH (metric, measurements->metrics)
        metric->sampling = &files;
    if (are_parts) {
        measurements_free(measurements);
        *measurements = parts;
        parts = (Measurements){0};
    }
    return true;
}

/* The exact tests take MAX_SAMPLES. Beyond that, the median of each few neighbours is a sample. */
static void condense(Metric *metric) {
    size_t count = metric->observations.count;
    if (count <= MAX_SAMPLES)
        return;
    for (size_t i = 0; i < MAX_SAMPLES; i++) {
        size_t first = count * i / MAX_SAMPLES, end = count * (i + 1) / MAX_SAMPLES;
        Metric neighbours = {.observations = {metric->observations.items + first, end - first}};
        metric->observations.items[i] = metric_median(&neighbours, (long)i);
    }
    metric->observations.count = MAX_SAMPLES;
}

bool measurements_load(const char *path, Refresh refresh, Measurements *measurements, Error *error) {
    *measurements = (Measurements){0};
    if (!(path_is_folder(path) ? load_folder(path, measurements, error)
                               : load_file(path, refresh, measurements, error)))
        return false;
    FOR_EACH (metric, measurements->metrics)
        condense(metric);
    return true;
}
