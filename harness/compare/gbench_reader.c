/* Reads Google Benchmark's JSON, from release 1.0 on. A benchmark is a case, and each repetition a sample. */
#include "compare/formats.h"

#include <math.h>

static const Sampling repetitions = {
    "repetitions", "A sample is a repetition within one process.",
    "--benchmark_repetitions gives more samples, and `launchtax gate` takes them in fresh processes"};

static const Sampling aggregate = {
    "repetitions", "A benchmark with only aggregates is one sample.",
    "a benchmark reports only aggregates: use `launchtax gate`, or --benchmark_display_aggregates_only and "
    "DisplayAggregatesOnly in place of their `report` forms"};

typedef struct {
    const json_t *fields;
    char *benchmark;       /* its name, without an aggregate's ending */
    const char *statistic; /* "mean", "median" and so on, or NULL for a repetition */
    double family, instance;
    size_t position;
} Row;

typedef ARRAY(Row) RowList;

static void rows_free(RowList *rows) {
    FOR_EACH (row, *rows)
        free(row->benchmark);
    free(rows->items);
}

static double number_in(const json_t *object, const char *field) {
    return json_number_value(json_object_get(object, field));
}

/* The caches are all that the file says of the CPU's model. */
static void read_caches(const json_t *caches, Facts *machine) {
    /* Early releases took the kernel's K for 1,000 bytes, which the smallest cache gives away. */
    double kibibyte = fmod(number_in(json_array_get(caches, 0), "size"), 1024) > 0 ? 1000 : 1024;
    AUTO_STRINGS Strings sizes = {0};
    for (size_t i = 0; i < json_array_size(caches); i++) {
        const json_t *cache = json_array_get(caches, i);
        PUSH(sizes, text_format("L%g %g KiB", number_in(cache, "level"), number_in(cache, "size") / kibibyte));
    }
    AUTO_FREE char *all = strings_join(&sizes, ", ");
    set_fact_if_known(machine, "cpu_caches", all);
}

static void read_context(json_t *context, Facts *machine) {
    static const char passing[] = " date executable json_schema_version mhz_per_cpu library_build_type ";
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (context, name, value) {
        AUTO_FREE char *text = text_format(" %s ", name);
        bool lasting = !strstr(passing, text) && (json_is_string(value) || json_is_number(value));
        text_replace(&text, json_is_string(value) ? text_copy(json_string_value(value))
                                                  : text_format("%g", json_number_value(value)));
        if (lasting)
            facts_set(machine,
                      text_equal(name, "host_name")  ? "host"
                      : text_equal(name, "num_cpus") ? "cpu_count"
                                                     : name,
                      text);
    }
    read_caches(json_object_get(context, "caches"), machine);
    read_named_hardware(context, machine);
}

static json_int_t rows_named(const json_t *counts, const char *stem, const char *ending) {
    AUTO_FREE char *name = text_format("%s%s", stem, ending);
    return json_integer_value(json_object_get(counts, name));
}

/* Old files have no run_type. A benchmark may itself be called running_mean, so the ending alone is not enough. */
static bool is_unmarked_aggregate(const json_t *counts, const char *stem, const char *ending) {
    AUTO_FREE char *word = text_format("%s ", ending);
    return strstr("_mean _median _stddev _cv ", word) && rows_named(counts, stem, ending) == 1 &&
           (rows_named(counts, stem, "") > 1 ||
            (rows_named(counts, stem, "_mean") == 1 && rows_named(counts, stem, "_stddev") == 1));
}

static Row describe_row(const json_t *fields, size_t position, const json_t *counts) {
    const char *name = json_field_text(fields, "name"), *type = json_field_text(fields, "run_type");
    const char *ending = strrchr(name, '_'), *run_name = json_field_text(fields, "run_name");
    Row row = {fields,
               text_copy(name),
               NULL,
               number_in(fields, "family_index"),
               number_in(fields, "per_family_instance_index"),
               position};
    AUTO_FREE char *stem = allocated(strndup(name, ending ? (size_t)(ending - name) : strlen(name)));
    if (text_equal(type, "aggregate") || (!*type && ending && is_unmarked_aggregate(counts, stem, ending))) {
        const char *statistic = json_field_text(fields, "aggregate_name");
        row.statistic = *statistic || !ending ? statistic : ending + 1;
        text_replace(&row.benchmark, text_copy(*run_name ? run_name : stem));
    }
    return row;
}

/* Two benchmarks may share a name. Their indexes tell them apart, in whichever order they ran. */
static int compare_benchmarks(const Row *x, const Row *y) {
    int by_name = strcmp(x->benchmark, y->benchmark);
    return by_name ? by_name : x->family != y->family ? ORDER(x->family, y->family) : ORDER(x->instance, y->instance);
}

static int compare_rows(const void *a, const void *b) {
    int order = compare_benchmarks(a, b);
    return order ? order : ORDER(((const Row *)a)->position, ((const Row *)b)->position);
}

/* A fit of a family's complexity is no benchmark, and is left out. */
static RowList sorted_rows(const json_t *list) {
    json_auto_t *counts = json_object();
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *name = json_field_text(json_array_get(list, i), "name");
        json_object_set_new(counts, name, json_integer(rows_named(counts, name, "") + 1));
    }
    RowList rows = {0};
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *fields = json_array_get(list, i);
        if (json_object_get(fields, "real_time") ||
            !(json_object_get(fields, "big_o") || json_object_get(fields, "rms")))
            PUSH(rows, describe_row(fields, i, counts));
    }
    SORT(rows, compare_rows);
    return rows;
}

/* Release 1.0 wrote no unit, and always nanoseconds. */
static double nanoseconds_in(const json_t *unit) {
    static const char *const units[] = {"ns", "us", "ms", "s"};
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (!unit || text_equal(json_string_value(unit), units[i]))
            return pow(1000, (double)i);
    return NAN;
}

static bool read_sample(const json_t *row, Metric *metric, const char *path, Error *error) {
    double scale = nanoseconds_in(json_object_get(row, "time_unit")), ns = number_in(row, "real_time") * scale;
    const json_t *repetition = json_object_get(row, "repetition_index"), *host = json_object_get(row, "host_time");
    const json_t *time = json_object_get(row, "real_time");
    /* Baselines that release 1.1.0 exported have the second field. */
    bool one_stream =
        json_is_true(json_object_get(row, GBENCH_ONE_STREAM)) || number_in(row, "one_stream_allowance") > 0;
    const char *message = json_field_text(row, "error_message");
    if (json_is_true(json_object_get(row, "error_occurred")))
        metric_mark(metric, strncmp(message, WRONG_RESULT, strlen(WRONG_RESULT)) ? METRIC_FAILED : METRIC_WRONG,
                    message);
    else if (json_is_true(json_object_get(row, "skipped")))
        metric_mark(metric, METRIC_SKIPPED, json_field_text(row, "skip_message"));
    else if (isnan(scale) || !(json_is_number(time) || json_is_array(time) /* as NaN is read */))
        return failure(error, STATUS_USAGE, "%s is damaged: %s needs a real_time, and a time_unit of ns, us, ms or s",
                       path, metric->key);
    else if (!is_usable_time(ns))
        metric_mark(metric, METRIC_FAILED, ns > 0 ? "its real_time is impossible" : "its real_time is not above zero");
    else
        PUSH(metric->observations,
             (Observation){repetition ? lround(json_number_value(repetition)) : (long)metric->observations.count, ns,
                           json_is_number(host) ? json_number_value(host) * scale : NAN,
                           number_in(row, GBENCH_LAUNCHES), number_in(row, GBENCH_ITEMS), one_stream});
    return true;
}

static bool has_statistic(const Row *first, const Row *end, const char *statistic) {
    while (first < end && !(first->statistic == statistic || text_equal(first->statistic, statistic)))
        first++;
    return first < end;
}

/* Files that were joined count their repetitions from 0 several times, and pairing needs each number once. */
static void renumber_if_repeated(Metric *metric) {
    bool repeated = false;
    for (size_t i = 1; i < metric->observations.count && i < MAX_SAMPLES; i++)
        for (size_t j = 0; j < i; j++)
            repeated |= metric->observations.items[i].pair == metric->observations.items[j].pair;
    for (size_t i = 0; repeated && i < metric->observations.count; i++)
        metric->observations.items[i].pair = (long)i;
}

/* The rows of one benchmark. Without repetitions its median stands for them, or else its mean. */
static bool read_benchmark(const Row *first, const Row *end, Metric *metric, const char *path, Error *error) {
    const char *wanted = has_statistic(first, end, NULL)       ? NULL
                         : has_statistic(first, end, "median") ? "median"
                                                               : "mean";
    metric->sampling = wanted ? &aggregate : &repetitions;
    if (!has_statistic(first, end, wanted))
        metric_mark(metric, METRIC_FAILED, "it has only aggregates, and none is a mean or median");
    for (const Row *row = first; row < end; row++)
        if (has_statistic(row, row + 1, wanted) && !read_sample(row->fields, metric, path, error))
            return false;
    renumber_if_repeated(metric);
    return true;
}

bool read_gbench(json_t *document, const char *path, Measurements *measurements, Error *error) {
    json_t *context = json_object_get(document, "context");
    double version = number_in(context, "json_schema_version");
    if (version > 1)
        return failure(error, STATUS_USAGE, "%s has schema version %g, and this launchtax reads 1; update launchtax",
                       path, version);
    read_context(context, &measurements->machine);
    bool exported = text_equal(json_field_text(context, "executable"), "launchtax");
    measurements->from_google_benchmark = !exported;
    AUTO(rows_free) RowList rows = sorted_rows(json_object_get(document, "benchmarks"));
    for (size_t first = 0, end = 0; first < rows.count; first = end) {
        while (end < rows.count && compare_benchmarks(&rows.items[first], &rows.items[end]) == 0)
            end++;
        Metric *metric = add_named_case(measurements, rows.items[first].benchmark, path, error);
        if (!metric || !read_benchmark(rows.items + first, rows.items + end, metric, path, error))
            return false;
        if (metric->sampling == &aggregate && !json_object_get(rows.items[first].fields, "run_type"))
            PUSH(measurements->warnings,
                 text_format("%s_mean and %s_stddev were taken for aggregates", metric->key, metric->key));
        metric->sampling = exported ? NULL : metric->sampling; /* whose rows are processes */
    }
    return true;
}
