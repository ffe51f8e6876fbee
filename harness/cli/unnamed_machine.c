/* Names of cases, kernels and hardware are left alone, since a host may be called anything. */
#include "cli/present.h"

#include <ctype.h>

/* CUDA_VISIBLE_DEVICES may hold other UUIDs, or only their starts. */
static size_t uuid_length(const char *text) {
    enum { PREFIX = 4, FIRST_GROUP = 8 };
    size_t digits =
        text_starts(text, "GPU-") || text_starts(text, "MIG-") ? strspn(text + PREFIX, "0123456789abcdef-") : 0;
    return digits >= FIRST_GROUP ? PREFIX + digits - (text[PREFIX + digits - 1] == '-') : 0;
}

/* With its domain or without. */
static size_t host_length(const char *text, const char *host) {
    size_t length = text_starts(text, host) ? strlen(host) : strcspn(host, ".");
    return strncmp(text, host, length) == 0 && !isalnum((unsigned char)text[length]) ? length : 0;
}

static void blank_out(char **slot, const char *host) {
    char *copy = allocate(strlen(*slot) + 1, strlen("HOST")), *end = copy;
    for (const char *at = *slot; *at;) {
        bool starts_word = at == *slot || !isalnum((unsigned char)at[-1]);
        size_t uuid = starts_word ? uuid_length(at) : 0, name = starts_word ? host_length(at, host) : 0;
        end = uuid ? stpcpy(end, "UUID") : name ? stpcpy(end, "HOST") : mempcpy(end, at, 1);
        at += uuid ? uuid : name ? name : 1;
    }
    text_replace(slot, copy);
}

void forget_which_machine(Results *results) {
    AUTO_FREE char *host = text_copy(facts_get(&results->machine, "host"));
    Facts others = {0};
    FOR_EACH (fact, results->machine) {
        if (isupper((unsigned char)*fact->name)) /* a variable of the environment */
            blank_out(&fact->value, host);
        if (!text_equal(fact->name, "host") && !text_equal(fact->name, "gpu_uuid"))
            facts_set(&others, fact->name, fact->value);
    }
    facts_free(&results->machine);
    results->machine = others;
    FOR_EACH (fact, results->run)
        if (text_equal(fact->name, "command") || text_equal(fact->name, "program") || text_equal(fact->name, "file"))
            blank_out(&fact->value, host);
    FOR_EACH (note, results->notes)
        blank_out(note, host);
    FOR_EACH (row, results->cases)
        blank_out(&row->reason, host);
}
