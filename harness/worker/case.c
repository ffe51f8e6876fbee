#include "worker/case.h"

size_t workload_parameter_count(const lt_workload *workload) {
    size_t count = 0;
    while (workload->parameters && count < MAX_PARAMETERS && workload->parameters[count].name)
        count++;
    return count;
}

static const lt_workload *workload_find(const char *name, Error *error) {
    AUTO_STRINGS Strings names = {0};
    for (size_t i = 0; workload_at(i); i++)
        strings_add(&names, workload_at(i)->name);
    long found = strings_choose(&names, name, "workload", error);
    return found < 0 ? NULL : workload_at((size_t)found);
}

long workload_find_parameter(const lt_workload *workload, const char *name, Error *error) {
    AUTO_STRINGS Strings names = {0};
    for (size_t i = 0; i < workload_parameter_count(workload); i++)
        strings_add(&names, workload->parameters[i].name);
    return strings_choose(&names, name, "parameter", error);
}

const lt_variant *workload_find_variant(const lt_workload *workload, const char *name, Error *error) {
    AUTO_STRINGS Strings names = {0};
    for (const lt_variant *variant = workload->variants; variant->name; variant++)
        strings_add(&names, variant->name);
    long found = strings_choose(&names, name, "variant", error);
    return found < 0 ? NULL : &workload->variants[found];
}

bool parameter_parse(const lt_parameter *parameter, const char *text, long *value, Error *error) {
    if (parameter->choices) {
        AUTO_STRINGS Strings choices = strings_split(parameter->choices, ",");
        *value = strings_choose(&choices, text, parameter->name, error);
        return *value >= 0;
    }
    if (!text_to_long(text, value) || *value < parameter->min || *value > parameter->max)
        return failure(error, STATUS_USAGE, "%s must be a whole number from %ld to %ld, not '%s'", parameter->name,
                       parameter->min, parameter->max, text);
    return true;
}

char *parameter_format(const lt_parameter *parameter, long value) {
    if (!parameter->choices)
        return text_format("%ld", value);
    AUTO_STRINGS Strings choices = strings_split(parameter->choices, ",");
    return text_copy(choices.items[value]);
}

Case case_initial(const lt_workload *workload) {
    Case c = {.workload = workload};
    for (size_t i = 0; i < workload_parameter_count(workload); i++)
        c.values[i] = workload->parameters[i].initial;
    return c;
}

char *case_parameters(const Case *c, bool all) {
    char *text = text_copy("");
    for (size_t i = 0; i < workload_parameter_count(c->workload); i++) {
        const lt_parameter *parameter = &c->workload->parameters[i];
        if (!all && parameter->optional && c->values[i] == parameter->initial)
            continue;
        AUTO_FREE char *value = parameter_format(parameter, c->values[i]);
        text_replace(&text, text_format("%s%s%s=%s", text, *text ? "," : "", parameter->name, value));
    }
    return text;
}

char *case_key(const Case *c) {
    char *key = case_parameters(c, false);
    text_replace(&key, text_format("%s/%s/%s/%s", c->workload->name, c->variant->name, c->strategy->name, key));
    return key;
}

long case_lanes(const Case *c) {
    if (!c->workload->lanes_parameter || (c->variant->traits & LT_ONE_LANE))
        return 1;
    long index = workload_find_parameter(c->workload, c->workload->lanes_parameter, &(Error){0});
    return index < 0 ? 1 : c->values[index];
}

/* Version 1 of the API had only the variant's name to say these with. */
static unsigned variant_traits(const lt_workload *workload, const lt_variant *variant) {
    AUTO_FREE char *batched = text_format("%s-batched", workload->baseline ? workload->baseline : "");
    bool is_fused = (variant->traits & LT_FUSED) || text_equal(variant->name, "fused");
    bool is_batched = (variant->traits & LT_BATCHED) || text_equal(variant->name, batched);
    return (is_fused ? TRAIT_FUSED : 0) | (is_batched ? TRAIT_BATCHED : 0) |
           (variant->traits & LT_PDL ? 0 : TRAIT_NO_PDL) | (variant->traits & LT_GRAPH_NODES ? TRAIT_GRAPH_NODES : 0);
}

unsigned case_traits(const Case *c) {
    unsigned of_any = 0;
    for (const lt_variant *variant = c->workload->variants; variant->name; variant++)
        of_any |= variant_traits(c->workload, variant);
    return c->strategy->traits | variant_traits(c->workload, c->variant) | (c->headline ? TRAIT_HEADLINE : 0) |
           (case_lanes(c) == 1 ? TRAIT_ONE_LANE : 0) | (of_any & TRAIT_FUSED ? 0 : TRAIT_NO_FUSED_FORM);
}

static bool parse_values(const char *text, Case *c, Error *error) {
    AUTO_STRINGS Strings pairs = strings_split(text, ", ");
    FOR_EACH (pair, pairs) {
        char *value = *pair, *name = strsep(&value, "=");
        if (!value)
            return failure(error, STATUS_USAGE, "expected NAME=VALUE in a key, not '%s'", name);
        long index = workload_find_parameter(c->workload, name, error);
        if (index < 0 || !parameter_parse(&c->workload->parameters[index], value, &c->values[index], error))
            return false;
    }
    return true;
}

bool case_parse(const char *key, Case *c, Error *error) {
    AUTO_STRINGS Strings parts = strings_split(key, "/");
    if (parts.count != 3 && parts.count != 4)
        return failure(error, STATUS_USAGE, "'%s' is not of the form WORKLOAD/VARIANT/STRATEGY/PARAMETERS", key);
    const lt_workload *workload = workload_find(parts.items[0], error);
    if (!workload)
        return false;
    *c = case_initial(workload);
    c->variant = workload_find_variant(workload, parts.items[1], error);
    c->strategy = strategy_find(parts.items[2], error);
    if (!c->variant || !c->strategy || (parts.count == 4 && !parse_values(parts.items[3], c, error)))
        return false;
    const char *obstacle = case_obstacle(c);
    return !obstacle || failure(error, STATUS_USAGE, "%s/%s has no case under %s: %s", workload->name, c->variant->name,
                                c->strategy->name, obstacle);
}

const char *case_obstacle(const Case *c) {
    bool direct = c->variant->traits & (LT_HOST | LT_PROBE);
    if (direct != strategy_has(c->strategy, TRAIT_DIRECT))
        return direct ? "it runs only under direct" : "direct is for CPU variants and probes";
    if (strategy_has(c->strategy, TRAIT_PDL) && !(c->variant->traits & LT_PDL))
        return "it has no kernel that waits for another";
    if (strategy_has(c->strategy, TRAIT_LANE_STREAMS) && !strategy_has(c->strategy, TRAIT_GRAPH) && case_lanes(c) == 1)
        return "with one lane there is nothing to overlap";
    return NULL;
}

bool cases_comparable(const Case *a, const Case *b) {
    return a->workload == b->workload && memcmp(a->values, b->values, sizeof a->values) == 0;
}
