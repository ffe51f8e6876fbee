#include "run/selection.h"

#include <ctype.h>
#include <fnmatch.h>

static const char WORD_BREAKS[] = "/,=*?[] ";

/* A whole key names a case even if no suite has it. */
static bool is_whole_key(const char *pattern) {
    return !strpbrk(pattern, "*?[") && strchr(pattern, '=');
}

/* As a glob over the whole key, or over its leading parts. */
static bool matches(const char *pattern, const char *key) {
    char *trimmed = text_copy(pattern + strspn(pattern, " \t"));
    for (size_t length = strlen(trimmed); length > 0 && strchr("/ \t\r\n", trimmed[length - 1]); length--)
        trimmed[length - 1] = '\0';
    bool match = fnmatch(trimmed, key, FNM_CASEFOLD | FNM_LEADING_DIR) == 0;
    free(trimmed);
    return match;
}

static bool matches_any(const char *pattern, const json_t *events) {
    for (size_t i = 0; i < json_array_size(events); i++)
        if (event_is(json_array_get(events, i), "case") &&
            matches(pattern, event_string(json_array_get(events, i), "key")))
            return true;
    return false;
}

static json_t *list_suite(const Worker *worker, const Selection *selection, Suite suite, Error *error) {
    Strings arguments = strings_split("list --suite", " ");
    PUSH(arguments, text_format("%d", suite));
    strings_add(&arguments, "--set");
    PUSH(arguments, strings_join(&selection->overrides, " "));
    strings_add(&arguments, "--");
    FOR_EACH (pattern, selection->patterns)
        if (is_whole_key(*pattern))
            strings_add(&arguments, *pattern);
    json_t *events = worker_ask(worker, &arguments, error);
    strings_free(&arguments);
    return events;
}

/* The pattern, with each word that is in no key replaced by the closest one that is. */
static char *respell(const char *pattern, const json_t *events) {
    Strings vocabulary = {0};
    for (size_t i = 0; i < json_array_size(events); i++) {
        Strings words = strings_split(event_string(json_array_get(events, i), "key"), WORD_BREAKS);
        FOR_EACH (word, words)
            if (!isdigit((unsigned char)**word))
                strings_intern(&vocabulary, *word);
        strings_free(&words);
    }
    char *respelled = text_copy("");
    while (*pattern) {
        size_t length = strcspn(pattern, WORD_BREAKS), gap = strspn(pattern + length, WORD_BREAKS);
        char *word = allocated(strndup(pattern, length));
        const char *closest = length && !isdigit((unsigned char)*word) ? strings_closest(&vocabulary, word) : NULL;
        text_replace(&respelled,
                     text_format("%s%s%.*s", respelled, closest ? closest : word, (int)gap, pattern + length));
        free(word);
        pattern += length + gap;
    }
    strings_free(&vocabulary);
    return respelled;
}

static void explain_no_match(const Worker *worker, const Selection *selection, const char *pattern,
                             const json_t *events, Error *error) {
    for (Suite wider = selection->suite + 1; wider <= SUITE_FULL; wider++) {
        json_t *more = list_suite(worker, selection, wider, &(Error){0});
        if (matches_any(pattern, more))
            error_set(error, STATUS_USAGE, "'%s' matches only cases of a wider suite; %s", pattern,
                      wider == SUITE_FULL ? "add --full" : "leave out --quick");
        json_decref(more);
    }
    char *respelled = respell(pattern, events);
    char *guesses[] = {respelled, text_format("*/%s/*", respelled), text_format("%s*", respelled),
                       text_format("*%s*", respelled)};
    for (size_t i = 0; i < COUNT_OF(guesses); i++) {
        if (matches_any(guesses[i], events))
            error_set(error, STATUS_USAGE, "no case matches '%s'; did you mean '%s'?", pattern, guesses[i]);
        free(guesses[i]);
    }
    error_set(error, STATUS_USAGE,
              "no case matches '%s'; `launchtax list` shows the keys, and --set gives other values", pattern);
}

static bool selected_from_suite(const Selection *selection, const json_t *event) {
    FOR_EACH (pattern, selection->patterns)
        if (!is_whole_key(*pattern) && matches(*pattern, event_string(event, "key")))
            return true;
    return selection->patterns.count == 0;
}

/* An override that changes none of the selected cases is a mistake, and the run would not show it. */
static bool overrides_apply(const json_t *events, const Strings *workloads, Error *error) {
    Strings applied = {0}, all = {0};
    for (size_t i = 0; i < json_array_size(events); i++) {
        const json_t *workload = json_array_get(events, i), *parameters = json_object_get(workload, "parameters");
        for (size_t p = 0; p < json_array_size(parameters); p++) {
            const json_t *parameter = json_array_get(parameters, p);
            if (!json_is_true(json_object_get(parameter, "overridden")))
                continue;
            strings_add(&all, event_string(parameter, "name"));
            if (strings_find(workloads, event_string(workload, "name")) >= 0)
                strings_add(&applied, event_string(parameter, "name"));
        }
    }
    FOR_EACH (name, all)
        if (strings_find(&applied, *name) < 0)
            error_set(error, STATUS_USAGE, "--set %s changes none of the selected cases", *name);
    strings_free(&all);
    strings_free(&applied);
    return error->status == STATUS_OK;
}

json_t *selection_resolve(const Worker *worker, const Selection *selection, Error *error) {
    json_t *events = list_suite(worker, selection, selection->suite, error);
    if (!events)
        return NULL;
    FOR_EACH (pattern, selection->patterns)
        if (error->status == STATUS_OK && !is_whole_key(*pattern) && !matches_any(*pattern, events))
            explain_no_match(worker, selection, *pattern, events, error);

    json_t *chosen = json_array();
    Strings workloads = {0};
    for (size_t i = 0; i < json_array_size(events); i++) {
        json_t *event = json_array_get(events, i);
        bool is_case = event_is(event, "case");
        bool from_suite = json_is_true(json_object_get(event, "in_suite")) && selected_from_suite(selection, event);
        if (from_suite)
            strings_intern(&workloads, event_string(event, "workload"));
        if (!is_case || from_suite || json_is_true(json_object_get(event, "named")))
            json_array_append(chosen, event);
    }
    bool ok = overrides_apply(events, &workloads, error);
    strings_free(&workloads);
    json_decref(events);
    if (ok)
        return chosen;
    json_decref(chosen);
    return NULL;
}
