/* For tests of `compare` and `gate`, which read the verdicts from $T/v.json. */
#pragma once

#include "support/support.h"

#include "common/json.h"

/* Valid until the next call. */
static inline const json_t *verdicts(void) {
    static json_t *loaded;
    json_decref(loaded);
    loaded = json_load_file(scratch_path("v.json"), 0, NULL);
    assert_non_null(loaded);
    return loaded;
}

static inline const json_t *judged(const char *key) {
    const json_t *cases = json_object_get(verdicts(), "cases");
    for (size_t i = 0; i < json_array_size(cases); i++)
        if (text_equal(json_field_text(json_array_get(cases, i), "key"), key))
            return json_array_get(cases, i);
    fail_msg("%s has no verdict", key);
    return NULL;
}

static inline bool judged_as(const char *key, const char *flag) {
    return json_is_true(json_object_get(judged(key), flag));
}

static inline double judged_figure_of(const char *key, const char *field) {
    return json_number_value(json_object_get(judged(key), field));
}

static inline long verdict_count(const char *verdict) {
    return json_field_long(json_object_get(verdicts(), "counts"), verdict);
}

#define assert_verdict(key, wanted) assert_string_equal(json_field_text(judged(key), "verdict"), wanted)
