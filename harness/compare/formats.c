/* Parses a JSON file of benchmark results, and hands it to the reader of the program that wrote it. */
#include "compare/formats.h"

#include <math.h>
#include <strings.h>
#include <sys/param.h>

/* pytest-benchmark writes every round, which comes to several MiB for each fast function. */
enum { MAX_JSON_MIB = 1024 };

static size_t length_of_non_finite(const char *text) {
    static const char *const words[] = {"NaN", "Infinity", "nan", "inf"};
    size_t sign = *text == '-';
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (text[sign] == *words[i] && strncmp(text + sign, words[i], strlen(words[i])) == 0)
            return sign + strlen(words[i]);
    return 0;
}

/* Google Benchmark and Python write NaN and Infinity, which JSON lacks. They become an empty list. */
static void blank_non_finite(char *text) {
    for (bool quoted = false; *text; text++) {
        if (quoted && *text == '\\' && text[1])
            text++;
        else if (*text == '"')
            quoted = !quoted;
        size_t length = quoted ? 0 : length_of_non_finite(text);
        if (length) {
            memset(text, ' ', length);
            text[0] = '[', text[1] = ']';
        }
    }
}

/* With a zero after it. NULL after an error. */
static char *read_whole(const Input *input, size_t *length) {
    char *text = NULL;
    size_t capacity = 0, added = 1, limit = (size_t)MAX_JSON_MIB << 20;
    for (*length = 0; added && MAX(*length, input->bytes) <= limit; *length += added) {
        text = array_reserve(text, *length, &capacity, 1);
        added = input_read(input, text + *length, capacity - *length);
    }
    if (added)
        error_set(input->error, STATUS_USAGE, "%s is too large: JSON files may have up to %d MiB", input->name,
                  MAX_JSON_MIB);
    if (added || input->error->status != STATUS_OK) {
        free(text);
        return NULL;
    }
    text[*length] = '\0';
    return text;
}

static json_t *parse(const Input *input) {
    size_t length = 0;
    AUTO_FREE char *text = read_whole(input, &length);
    if (!text)
        return NULL;
    blank_non_finite(text);
    json_error_t problem;
    json_t *document = json_loadb(text, length, JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, &problem);
    if (!document)
        error_set(input->error, STATUS_USAGE, "%s is %s: line %d: %s", input->name,
                  json_error_code(&problem) == json_error_premature_end_of_input ? "truncated" : "damaged JSON",
                  problem.line, problem.text);
    return document;
}

/* The first row that fits decides, since three of the programs call their list "benchmarks". */
static const struct {
    const char *list, *mark;
    FormatReader *read;
} formats[] = {
    {"benchmarks", "context", read_gbench},    {"benchmarks", "machine_info", read_pytest_benchmark},
    {"benchmarks", "meta", read_nvbench},      {"benchmarks", "devices", read_nvbench},
    {"benchmarks", "benchmarks", read_gbench}, {"results", "results", read_hyperfine},
};

bool read_json_results(const Input *input, Measurements *measurements) {
    const char *path = input->name;
    Error *error = input->error;
    json_auto_t *document = parse(input);
    if (!document)
        return false;
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (json_is_array(json_object_get(document, formats[i].list)) && json_object_get(document, formats[i].mark))
            return formats[i].read(document, path, measurements, error) &&
                   (measurements->metrics.count || failure(error, STATUS_USAGE, "%s has no benchmarks", path));
    return failure(error, STATUS_USAGE,
                   "%s is JSON, but not Google Benchmark's, nvbench's, pytest-benchmark's or hyperfine's: it has no "
                   "list of benchmarks or results",
                   path);
}

Metric *add_named_case(Measurements *measurements, const char *name, const char *path, Error *error) {
    if (!*name || measurements->metrics.count >= MAX_METRICS) {
        if (*name)
            error_set(error, STATUS_USAGE, "%s has more than %d benchmarks", path, MAX_METRICS);
        error_set(error, STATUS_USAGE, "%s is damaged: a benchmark has no name", path);
        return NULL;
    }
    size_t length = strlen(name), namesakes = 0;
    FOR_EACH (metric, measurements->metrics)
        namesakes += strncmp(metric->key, name, length) == 0 && (!metric->key[length] || metric->key[length] == '#');
    AUTO_FREE char *key = text_copy(name);
    while (measurements_find(measurements, key))
        text_replace(&key, text_format("%s#%zu", name, ++namesakes));
    return measurements_add(measurements, key);
}

bool read_numbers(const json_t *list, Numbers *numbers) {
    for (size_t i = 0; i < json_array_size(list); i++) {
        if (!json_is_number(json_array_get(list, i)))
            return false;
        PUSH(*numbers, json_number_value(json_array_get(list, i)));
    }
    return json_is_array(list);
}

void add_sample_seconds(Metric *metric, double seconds) {
    if (is_usable_time(1e9 * seconds))
        PUSH(metric->observations, (Observation){(long)metric->observations.count, 1e9 * seconds, NAN});
    else
        metric_mark(metric, METRIC_FAILED, seconds > 0 ? "its time is impossible" : "its time is not above zero");
}

/* More rounds would make these longer, but no more in number. */
static const Sampling most_stretches = {
    "samples", STRETCH_MEANING,
    "a file gives at most 20 samples; a folder of files, or `launchtax gate`, gives one for each process"};

void add_stretches(Metric *metric, Numbers *seconds, double (*figure)(Numbers *stretch), const Sampling *if_few) {
    size_t stretches = MIN(MAX(seconds->count / LEAST_STRETCH_ROUNDS, 1), MOST_STRETCHES);
    metric->sampling = stretches < MOST_STRETCHES ? if_few : &most_stretches;
    for (size_t i = 0; seconds->count && i < stretches; i++) {
        size_t first = seconds->count * i / stretches, end = seconds->count * (i + 1) / stretches;
        add_sample_seconds(metric, figure(&(Numbers){seconds->items + first, end - first}));
    }
    double whole_ns = 1e9 * figure(seconds);
    metric->whole_ns = is_usable_time(whole_ns) ? whole_ns : 0;
}

void set_fact_if_known(Facts *facts, const char *name, const char *value) {
    if (*value)
        facts_set(facts, name, value);
}

void read_named_hardware(const json_t *fields, Facts *machine) {
    static const char *const names[][2] = {{"gpu", "gpu"}, {"gpu_name", "gpu"}, {"gpu_model", "gpu"},
                                           {"cpu", "cpu"}, {"cpu_name", "cpu"}, {"cpu_model", "cpu"}};
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach ((json_t *)fields, name, value)
        for (size_t i = 0; i < COUNT_OF(names); i++)
            if (strcasecmp(name, names[i][0]) == 0)
                set_fact_if_known(machine, names[i][1], json_field_text(fields, name));
}
