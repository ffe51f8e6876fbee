/* Answers `list`: tells the command what this worker knows of its workloads, strategies and cases. */

#include "worker/events.h"
#include "worker/sweep.h"

static json_t *describe_parameters(const lt_workload *workload, const char *overrides) {
    json_t *parameters = json_array();
    for (size_t i = 0; i < workload_parameter_count(workload); i++) {
        const lt_parameter *parameter = &workload->parameters[i];
        json_t *range = parameter->choices ? json_string(parameter->choices)
                                           : json_sprintf("%ld..%ld", parameter->min, parameter->max);
        json_array_append_new(parameters, json_pack("{s:s, s:s?, s:o, s:b}", "name", parameter->name, "description",
                                                    parameter->description, "range", range, "overridden",
                                                    overrides_name(overrides, parameter->name)));
    }
    return parameters;
}

static void send_workload(const lt_workload *workload, const char *overrides) {
    static const char *const roles[] = {
        [LT_REAL_WORK] = WORKLOAD_WORK, [LT_BARE_LAUNCHES] = WORKLOAD_BARE, [LT_LAUNCH_PATH] = WORKLOAD_PROBE};
    json_t *variants = json_array();
    for (const lt_variant *variant = workload->variants; variant->name; variant++)
        json_array_append_new(variants,
                              json_pack("{s:s, s:s?}", "name", variant->name, "description", variant->description));
    Error misfit = {0};
    overrides_fit(overrides, workload, &misfit);
    event_send("workload",
               json_pack("{s:s, s:s?, s:s?, s:s?, s:s?, s:s, s:s?, s:s?, s:o, s:o, s:o}", "name", workload->name,
                         "description", workload->description, "item", workload->item, "baseline", workload->baseline,
                         "size_parameter", workload->size_parameter, "role", roles[workload->role], "topic",
                         workload->topic, "size_axis", workload->size_axis, "variants", variants, "parameters",
                         describe_parameters(workload, overrides), "misfit", json_text(misfit.message)));
}

static void send_case(const Case *c) {
    AUTO_FREE char *key = case_key(c), *parameters = case_parameters(c, true);
    event_send("case", json_pack("{s:s, s:s, s:s, s:s, s:s, s:i, s:b, s:b, s:b}", "key", key, "workload",
                                 c->workload->name, "variant", c->variant->name, "strategy", c->strategy->name,
                                 "parameters", parameters, "traits", case_traits(c), "needs_gpu",
                                 !(c->variant->traits & LT_HOST), "in_suite", c->in_suite, "named", c->named));
}

bool catalog_send(lt_suite suite, const char *overrides, const Cases *named, Error *error) {
    AUTO_FREE Cases cases = {0};
    bool ok = sweep_expand(suite, overrides, &cases, error);
    FOR_EACH (c, cases)
        c->in_suite = true;
    FOR_EACH (c, *named)
        cases_insert(&cases, c)->named = true;
    for (size_t i = 0; ok && workload_at(i); i++)
        send_workload(workload_at(i), overrides);
    for (size_t i = 0; ok && i < STRATEGY_COUNT; i++)
        event_send("strategy",
                   json_pack("{s:s, s:s}", "name", strategies[i].name, "description", strategies[i].description));
    for (size_t i = 0; ok && i < cases.count; i++)
        send_case(&cases.items[i]);
    return ok;
}
