/* The workloads that are linked into this worker. */
#include "worker/case.h"

#include "worker/strategy.h"

#include <ctype.h>
#include <strings.h>

/* Declarations are read at first use, since C++ may initialise one after it has been registered. */
static ARRAY(const lt_workload *) pending;
static ARRAY(lt_workload) registry;
static Error first_fault;

/* Names become parts of keys, which are matched in any letter case. */
static bool add_name(Strings *names, const char *name, const char *what, Error *error) {
    if (!name || !*name)
        return failure(error, STATUS_USAGE, "a %s has no name", what);
    for (const char *c = name; *c; c++)
        if (!isalnum((unsigned char)*c) && !strchr("-_.", *c))
            return failure(error, STATUS_USAGE, "the %s '%s' may hold only letters, digits, '-', '_' and '.'", what,
                           name);
    FOR_EACH (earlier, *names)
        if (strcasecmp(*earlier, name) == 0)
            return failure(error, STATUS_USAGE, "the %s '%s' is declared twice", what, name);
    strings_add(names, name);
    return true;
}

static bool refers_to(const char *name, const Strings *names, const char *field, Error *error) {
    if (!name || strings_find(names, name) >= 0)
        return true;
    AUTO_FREE char *known = strings_join(names, ", ");
    return failure(error, STATUS_USAGE, "%s '%s' is none of: %s", field, name, known);
}

static void check_parameter(const lt_parameter *parameter, Error *error) {
    AUTO_STRINGS Strings choices = strings_split(parameter->choices ? parameter->choices : "", ","), seen = {0};
    FOR_EACH (choice, choices)
        add_name(&seen, *choice, "choice", error);
    long min = parameter->choices ? 0 : parameter->min;
    long max = parameter->choices ? (long)choices.count - 1 : parameter->max;
    if (parameter->initial < min || parameter->initial > max)
        error_set(error, STATUS_USAGE, "the initial value of '%s' is %ld, outside %ld to %ld", parameter->name,
                  parameter->initial, min, max);
}

static void check_parameters(const lt_workload *workload, Error *error) {
    AUTO_STRINGS Strings names = {0};
    for (const lt_parameter *parameter = workload->parameters; parameter && parameter->name; parameter++)
        if (add_name(&names, parameter->name, "parameter", error))
            check_parameter(parameter, error);
    if (names.count > MAX_PARAMETERS)
        error_set(error, STATUS_USAGE, "it has more than %d parameters", MAX_PARAMETERS);
    refers_to(workload->size_parameter, &names, "size_parameter", error);
    refers_to(workload->lanes_parameter, &names, "lanes_parameter", error);
}

static Strings checked_variants(const lt_workload *workload, Error *error) {
    Strings names = {0};
    for (const lt_variant *variant = workload->variants; variant && variant->name; variant++)
        add_name(&names, variant->name, "variant", error);
    if (!names.count)
        error_set(error, STATUS_USAGE, "it has no variant");
    refers_to(workload->baseline, &names, "baseline", error);
    return names;
}

static void check_list(const char *list, const Strings *names, const char *field, Error *error) {
    AUTO_STRINGS Strings items = strings_split(list ? list : "", ", ");
    FOR_EACH (item, items)
        refers_to(*item, names, field, error);
}

/* Their values are checked as they are expanded. */
static void check_sweeps(const lt_workload *workload, const Strings *variants, Error *error) {
    AUTO_STRINGS Strings strategy_names = {0};
    for (size_t i = 0; i < STRATEGY_COUNT; i++)
        strings_add(&strategy_names, strategies[i].name);
    for (const lt_sweep *sweep = workload->sweeps; sweep && sweep->variants; sweep++) {
        check_list(sweep->variants, variants, "a sweep's variant", error);
        check_list(sweep->strategies, &strategy_names, "a sweep's strategy", error);
    }
}

static lt_workload with_defaults(lt_workload workload, const Strings *variants) {
    if (!workload.item)
        workload.item = "item";
    if (!workload.baseline && !(workload.variants->traits & LT_PROBE))
        workload.baseline = workload.variants->name;
    if (!workload.sweeps) {
        lt_sweep *sweeps = allocate(2, sizeof *sweeps);
        *sweeps = (lt_sweep){LT_QUICK, strings_join(variants, ",")};
        workload.sweeps = sweeps;
    }
    return workload;
}

static void admit(const lt_workload *workload) {
    Error fault = {0};
    AUTO_STRINGS Strings names = {0};
    FOR_EACH (earlier, registry)
        strings_add(&names, earlier->name);
    add_name(&names, workload->name, "workload", &fault);
    if ((unsigned)workload->role > LT_LAUNCH_PATH)
        error_set(&fault, STATUS_USAGE, "its role is no lt_role");
    check_parameters(workload, &fault);
    AUTO_STRINGS Strings variants = checked_variants(workload, &fault);
    check_sweeps(workload, &variants, &fault);
    if (fault.status == STATUS_OK)
        PUSH(registry, with_defaults(*workload, &variants));
    else
        error_set(&first_fault, STATUS_USAGE, "workload '%s': %s", workload->name ? workload->name : "", fault.message);
}

static void admit_pending(void) {
    FOR_EACH (workload, pending)
        admit(*workload);
    pending.count = 0;
}

void lt_register(const lt_workload *workload) {
    PUSH(pending, workload);
}

const lt_workload *workload_at(size_t index) {
    admit_pending();
    return index < registry.count ? &registry.items[index] : NULL;
}

bool registry_is_sound(Error *error) {
    admit_pending();
    if (first_fault.status != STATUS_OK)
        return failure(error, first_fault.status, "%s", first_fault.message);
    return registry.count || failure(error, STATUS_USAGE,
                                     "this worker has no workload; link a file that has LT_REGISTER into it as an "
                                     "object, since a linker leaves out what lies unused in an archive");
}
