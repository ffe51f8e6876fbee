#include "run/selection.h"

#include "common/pattern.h"
#include "run/listing.h"
#include "run/python_worker.h"

#include <strings.h>

static Strings keys_of(const json_t *events) {
    Strings keys = {0};
    for (size_t i = 0; i < json_array_size(events); i++)
        if (event_is(json_array_get(events, i), "case"))
            strings_add(&keys, json_field_text(json_array_get(events, i), "key"));
    return keys;
}

static void explain_no_match(const Worker *worker, const Selection *selection, char *pattern, const Strings *keys,
                             Error *error) {
    for (Suite wider = selection->suite + 1; wider <= SUITE_FULL; wider++) {
        json_auto_t *events = list_suite(worker, selection, wider, &(Error){0});
        AUTO_STRINGS Strings more = keys_of(events);
        if (pattern_matches_any(pattern, &more))
            error_set(error, STATUS_USAGE, "'%s' matches only cases of a wider suite; %s", pattern,
                      wider == SUITE_FULL ? "add --full" : "leave out --quick");
    }
    if (worker_is_python(&(Worker){pattern}) && !worker_is_python(worker))
        error_set(error, STATUS_USAGE, "no case matches '%s'; put --worker before a Python file", pattern);
    /* A plain `list` does not show it. */
    if (selection->has_front_end && key_matches("front*end", pattern) && !key_matches(FRONT_END_WORKLOAD, pattern))
        error_set(error, STATUS_USAGE, "no case matches '%s'; the workload is named " FRONT_END_WORKLOAD, pattern);
    patterns_all_match(&(Strings){&pattern, 1}, keys, error);
}

static bool selected_from_suite(const Selection *selection, const json_t *event) {
    FOR_EACH (pattern, selection->patterns)
        if (!is_whole_key(*pattern) && key_matches(*pattern, json_field_text(event, "key")))
            return true;
    return selection->patterns.count == 0;
}

/* An override that changes none of the selected cases is a mistake, and the run would not show it. */
static bool overrides_apply(const json_t *events, const Strings *workloads, Error *error) {
    AUTO_STRINGS Strings applied = {0}, all = {0};
    for (size_t i = 0; i < json_array_size(events); i++) {
        const json_t *workload = json_array_get(events, i), *parameters = json_object_get(workload, "parameters");
        for (size_t p = 0; p < json_array_size(parameters); p++) {
            const json_t *parameter = json_array_get(parameters, p);
            if (!json_is_true(json_object_get(parameter, "overridden")))
                continue;
            strings_add(&all, json_field_text(parameter, "name"));
            if (strings_find(workloads, json_field_text(workload, "name")) >= 0)
                strings_add(&applied, json_field_text(parameter, "name"));
        }
    }
    FOR_EACH (name, all)
        if (strings_find(&applied, *name) < 0)
            error_set(error, STATUS_USAGE, "--set %s changes none of the selected cases", *name);
    return error->status == STATUS_OK;
}

static bool is_overridden(const json_t *workload) {
    const json_t *parameters = json_object_get(workload, "parameters");
    for (size_t i = 0; i < json_array_size(parameters); i++)
        if (json_is_true(json_object_get(json_array_get(parameters, i), "overridden")))
            return true;
    return false;
}

/* Workloads share the names of parameters, but not their ranges. A value that one cannot take is an error if that
 * workload was asked for by name, or if no other can take it either. */
static bool misfits_are_harmless(const json_t *events, const Selection *selection, Error *error) {
    AUTO_STRINGS Strings misfits = {0};
    bool any_fits = false;
    for (size_t i = 0; i < json_array_size(events); i++) {
        const json_t *workload = json_array_get(events, i);
        const char *name = json_field_text(workload, "name"), *misfit = json_field_text(workload, "misfit");
        any_fits = any_fits || (!*misfit && is_overridden(workload));
        if (!*misfit)
            continue;
        PUSH(misfits, text_format("%s: %s", name, misfit));
        FOR_EACH (pattern, selection->patterns)
            if (strcspn(*pattern, "/") == strlen(name) && strncasecmp(*pattern, name, strlen(name)) == 0)
                error_set(error, STATUS_USAGE, "%s", *LAST(misfits));
    }
    AUTO_FREE char *all = strings_join(&misfits, "; ");
    if (misfits.count && !any_fits)
        error_set(error, STATUS_USAGE, "%s", all);
    if (misfits.count && error->status == STATUS_OK && !selection->patterns.count)
        print_line(stderr, "launchtax: leaving out %s", all);
    return error->status == STATUS_OK;
}

json_t *selection_resolve(const Worker *worker, const Selection *selection, Error *error) {
    json_auto_t *events = list_suite(worker, selection, selection->suite, error);
    if (!events || !misfits_are_harmless(events, selection, error))
        return NULL;
    AUTO_STRINGS Strings keys = keys_of(events);
    FOR_EACH (pattern, selection->patterns)
        if (error->status == STATUS_OK && !is_whole_key(*pattern) && !pattern_matches_any(*pattern, &keys))
            explain_no_match(worker, selection, *pattern, &keys, error);

    json_auto_t *chosen = json_array();
    AUTO_STRINGS Strings workloads = {0};
    for (size_t i = 0; i < json_array_size(events); i++) {
        json_t *event = json_array_get(events, i);
        bool is_case = event_is(event, "case");
        bool from_suite = json_is_true(json_object_get(event, "in_suite")) && selected_from_suite(selection, event);
        if (from_suite)
            strings_intern(&workloads, json_field_text(event, "workload"));
        if (!is_case || from_suite || json_is_true(json_object_get(event, "named")))
            json_array_append(chosen, event);
    }
    return overrides_apply(events, &workloads, error) ? json_incref(chosen) : NULL;
}
