#include "worker/sweep.h"

#include <strings.h>

enum { MAX_CASES = 10000 };

typedef struct {
    const char *name;
    Strings values;
} Setting;

typedef ARRAY(Setting) Settings;
typedef ARRAY(long) Axis;

static void settings_free(Settings *settings) {
    FOR_EACH (setting, *settings)
        strings_free(&setting->values);
    free(settings->items);
}

static void axes_free(Axis (*axes)[MAX_PARAMETERS]) {
    for (size_t i = 0; i < MAX_PARAMETERS; i++)
        free((*axes)[i].items);
}

/* A word followed by '=' starts a setting, and the words up to the next such one are its values. */
static bool settings_parse(const char *text, Settings *settings, Error *error) {
    static const char separators[] = " \t,;\"'";
    for (text += strspn(text, separators); *text; text += strspn(text, separators)) {
        size_t length = strcspn(text, " \t,;\"'=");
        const char *word = phrase("%.*s", (int)length, text);
        text += length + strspn(text + length, " \t");
        if (*text == '=') {
            PUSH(*settings, (Setting){.name = word});
            text++;
        } else if (settings->count) {
            strings_add(&LAST(*settings)->values, word);
        } else {
            return failure(error, STATUS_USAGE, "expected NAME=VALUE, as in n=48, not '%s'", word);
        }
    }
    FOR_EACH (setting, *settings)
        if (!setting->values.count)
            return failure(error, STATUS_USAGE, "'%s=' has no value", setting->name);
    return true;
}

bool overrides_name(const char *overrides, const char *parameter) {
    AUTO(settings_free) Settings settings = {0};
    settings_parse(overrides, &settings, &(Error){0});
    FOR_EACH (setting, settings)
        if (strcasecmp(setting->name, parameter) == 0)
            return true;
    return false;
}

/* Replaces the axes that the settings name. */
static bool apply_settings(const lt_workload *workload, const Settings *settings, Axis *axes, Error *error) {
    for (size_t i = 0; i < workload_parameter_count(workload); i++) {
        Axis axis = {0};
        FOR_EACH (setting, *settings) {
            if (strcasecmp(setting->name, workload->parameters[i].name) != 0)
                continue;
            FOR_EACH (text, setting->values) {
                long value = 0;
                if (parameter_parse(&workload->parameters[i], *text, &value, error))
                    PUSH(axis, value);
            }
        }
        if (axis.count) {
            free(axes[i].items);
            axes[i] = axis;
        }
    }
    return error->status == STATUS_OK;
}

bool overrides_fit(const char *overrides, const lt_workload *workload, Error *error) {
    AUTO(settings_free) Settings settings = {0};
    AUTO(axes_free) Axis axes[MAX_PARAMETERS] = {0};
    return settings_parse(overrides, &settings, error) && apply_settings(workload, &settings, axes, error);
}

/* By workload, then by the parameters from last to first, so that the size varies fastest. */
static int compare_cases(const Case *a, const Case *b) {
    if (a->workload != b->workload)
        return ORDER(a->workload, b->workload);
    for (size_t i = MAX_PARAMETERS; i-- > 0;)
        if (a->values[i] != b->values[i])
            return ORDER(a->values[i], b->values[i]);
    return a->variant != b->variant ? ORDER(a->variant, b->variant) : ORDER(a->strategy, b->strategy);
}

Case *cases_insert(Cases *cases, const Case *c) {
    size_t at = cases->count;
    while (at > 0 && compare_cases(&cases->items[at - 1], c) > 0)
        at--;
    if (at > 0 && compare_cases(&cases->items[at - 1], c) == 0)
        return &cases->items[at - 1];
    PUSH(*cases, *c);
    memmove(&cases->items[at + 1], &cases->items[at], (cases->count - 1 - at) * sizeof *c);
    cases->items[at] = *c;
    return &cases->items[at];
}

static void add_strategies(const lt_sweep *sweep, Case c, Cases *cases) {
    AUTO_STRINGS Strings wanted = strings_split(sweep->strategies ? sweep->strategies : "", ", ");
    for (size_t i = 0; i < STRATEGY_COUNT; i++) {
        c.strategy = &strategies[i];
        if ((!sweep->strategies || strings_find(&wanted, c.strategy->name) >= 0) && !case_obstacle(&c))
            cases_insert(cases, &c)->headline |= sweep->headline;
    }
}

/* Steps through all combinations like an odometer; false after the last. */
static bool advance(const Axis *axes, size_t *positions) {
    for (size_t i = 0; i < MAX_PARAMETERS; i++) {
        if (++positions[i] < axes[i].count)
            return true;
        positions[i] = 0;
    }
    return false;
}

static bool add_combinations(const lt_workload *workload, const lt_sweep *sweep, const Axis *axes, Cases *cases,
                             Error *error) {
    AUTO_STRINGS Strings variants = strings_split(sweep->variants, ", ");
    size_t positions[MAX_PARAMETERS] = {0};
    do {
        Case c = case_initial(workload);
        for (size_t i = 0; i < MAX_PARAMETERS; i++)
            if (axes[i].count)
                c.values[i] = axes[i].items[positions[i]];
        FOR_EACH (name, variants) {
            c.variant = workload_find_variant(workload, *name, error);
            if (c.variant)
                add_strategies(sweep, c, cases);
        }
        if (cases->count > MAX_CASES)
            error_set(error, STATUS_USAGE, "these settings give more than %d cases; set fewer values", MAX_CASES);
    } while (error->status == STATUS_OK && advance(axes, positions));
    return error->status == STATUS_OK;
}

static bool expand_one(const lt_workload *workload, const lt_sweep *sweep, const Settings *overrides, Cases *cases,
                       Error *error) {
    AUTO(settings_free) Settings declared = {0};
    AUTO(axes_free) Axis axes[MAX_PARAMETERS] = {0};
    bool ok = settings_parse(sweep->values ? sweep->values : "", &declared, error);
    FOR_EACH (setting, declared)
        ok = ok && workload_find_parameter(workload, setting->name, error) >= 0;
    return ok && apply_settings(workload, &declared, axes, error) && apply_settings(workload, overrides, axes, error) &&
           add_combinations(workload, sweep, axes, cases, error);
}

static bool all_parameters_exist(const Settings *overrides, Error *error) {
    AUTO_STRINGS Strings names = {0};
    for (size_t w = 0; workload_at(w); w++)
        for (size_t i = 0; i < workload_parameter_count(workload_at(w)); i++)
            strings_intern(&names, workload_at(w)->parameters[i].name);
    FOR_EACH (setting, *overrides)
        strings_choose(&names, setting->name, "parameter", error);
    return error->status == STATUS_OK;
}

bool sweep_expand(lt_suite suite, const char *overrides, Cases *cases, Error *error) {
    AUTO(settings_free) Settings settings = {0};
    bool ok = settings_parse(overrides, &settings, error) && all_parameters_exist(&settings, error);
    for (size_t w = 0; ok && workload_at(w); w++) {
        if (!overrides_fit(overrides, workload_at(w), &(Error){0}))
            continue;
        for (const lt_sweep *sweep = workload_at(w)->sweeps; ok && sweep->variants; sweep++)
            ok = sweep->suite > suite || expand_one(workload_at(w), sweep, &settings, cases, error);
    }
    return ok;
}
