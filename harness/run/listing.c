#include "run/listing.h"

#include "common/pattern.h"
#include "run/python_worker.h"

/* The launch from C that the front ends are set beside. */
static const char *const C_LAUNCHES[] = {"empty/kernel/stream/launches=500,lanes=1",
                                         "empty/kernel/graph/launches=500,lanes=1"};

bool is_whole_key(const char *pattern) {
    return !strpbrk(pattern, "*?[") && strchr(pattern, '=');
}

static json_t *ask_for_list(const Worker *worker, const Selection *selection, Suite suite, Error *error) {
    AUTO_STRINGS Strings arguments = strings_split(phrase("list --suite %d --set", suite), " ");
    PUSH(arguments, strings_join(&selection->overrides, " "));
    strings_add(&arguments, "--");
    FOR_EACH (pattern, selection->patterns)
        if (is_whole_key(*pattern))
            strings_add(&arguments, *pattern);
    return worker_ask(worker, &arguments, error);
}

/* A pattern that starts with a star could match any workload, and names none. */
static bool names_front_end(const char *pattern) {
    pattern += strspn(pattern, " \t");
    return *pattern != '*' && key_matches(phrase("%.*s", (int)strcspn(pattern, "/"), pattern), FRONT_END_WORKLOAD);
}

static json_t *list_front_end(const Worker *worker, const Selection *selection, Suite suite, Error *error) {
    AUTO_STRINGS Strings arguments = strings_split(phrase("list --beside-built-in --suite %d --set", suite), " ");
    PUSH(arguments, strings_join(&selection->overrides, " "));
    strings_add(&arguments, "--");
    FOR_EACH (pattern, selection->patterns)
        if (is_whole_key(*pattern) && names_front_end(*pattern))
            strings_add(&arguments, *pattern);
    Worker python = front_end_worker(*worker);
    return worker_ask(&python, &arguments, error);
}

/* What is left for the built-in worker. The caller frees both lists. */
static Selection without_front_end(const Selection *selection, const json_t *events, bool is_named) {
    Selection rest = {0};
    FOR_EACH (pattern, selection->patterns)
        if (!names_front_end(*pattern))
            strings_add(&rest.patterns, *pattern);
    for (size_t i = 0; is_named && i < COUNT_OF(C_LAUNCHES); i++)
        strings_add(&rest.patterns, C_LAUNCHES[i]);
    for (size_t i = 0; i < json_array_size(events); i++)
        if (event_is(json_array_get(events, i), "other_settings"))
            strings_add(&rest.overrides, json_field_text(json_array_get(events, i), "text"));
    return rest;
}

json_t *list_suite(const Worker *worker, const Selection *selection, Suite suite, Error *error) {
    bool is_named = false, may_match = !selection->patterns.count;
    FOR_EACH (pattern, selection->patterns) {
        is_named = is_named || names_front_end(*pattern);
        may_match = may_match || (*pattern)[strspn(*pattern, " \t")] == '*';
    }
    if (!selection->has_front_end || !(is_named || (may_match && suite == SUITE_FULL)))
        return ask_for_list(worker, selection, suite, error);
    Error cause = {0};
    json_auto_t *in_python = list_front_end(worker, selection, suite, &cause);
    if (!in_python && is_named) {
        error_set(error, cause.status, "%s", cause.message);
        return NULL;
    }
    if (!in_python) {
        json_t *events = ask_for_list(worker, selection, suite, error);
        if (events && suite == selection->suite)
            print_line(stderr, "launchtax: leaving out " FRONT_END_WORKLOAD ": %s", cause.message);
        return events;
    }
    Selection rest = without_front_end(selection, in_python, is_named);
    json_t *events = ask_for_list(worker, &rest, suite, error);
    strings_free(&rest.patterns);
    strings_free(&rest.overrides);
    for (size_t i = 0; events && i < json_array_size(in_python); i++) {
        json_object_set_new(json_array_get(in_python, i), FRONT_END_FIELD, json_true());
        json_array_append(events, json_array_get(in_python, i));
    }
    return events;
}
