#include "common/json.h"

#include "common/homes.h"
#include "common/text.h"

#include <math.h>

json_t *json_text(const char *text) {
    AUTO_FREE char *shared = without_homes(text);
    json_t *string = json_string(shared);
    if (string)
        return string;
    text_replace(&shared, printable(shared));
    return json_string(shared);
}

json_t *json_figure(double value) {
    return isfinite(value) ? json_real(value) : json_null();
}

const char *json_field_text(const json_t *object, const char *field) {
    const char *text = json_string_value(json_object_get(object, field));
    return text ? text : "";
}

long json_field_long(const json_t *object, const char *field) {
    return (long)json_integer_value(json_object_get(object, field));
}

static void *allocate_for_json(size_t size) {
    return allocated(malloc(size));
}

void json_exit_without_memory(void) {
    json_set_alloc_funcs(allocate_for_json, free);
}

/* Jansson escapes only C0. The escapes of printable() are JSON's own, so they lose nothing. */
void json_write(FILE *out, json_t *value, size_t flags) {
    AUTO_FREE char *text = json_dumps(value, flags | JSON_ENCODE_ANY | JSON_REAL_PRECISION(12));
    json_decref(value);
    for (char *rest = text; rest;) {
        AUTO_FREE char *line = printable(strsep(&rest, "\n"));
        fprintf(out, "%s%s", line, rest ? "\n" : "");
    }
}
