#include "store/results.h"

#include "store/schema.h"

#include <math.h>

void results_free(Results *results) {
    for (const Table *table = schema; table < schema + TABLE_COUNT; table++) {
        AUTO_FREE Rows rows = table_rows(table, results);
        rows_release_text(table, rows.items, rows.count);
    }
    facts_free(&results->run);
    facts_free(&results->machine);
    *results = (Results){0};
}

const WorkloadRow *workload_named(const Results *results, const char *name) {
    FOR_EACH (workload, results->workloads)
        if (text_equal(workload->name, name))
            return workload;
    return NULL;
}

const char *key_parameters(const char *key) {
    const char *slash = strrchr(key, '/');
    return slash ? slash + 1 : "";
}

double sample_value(const Results *results, long case_row, const char *metric) {
    FOR_EACH (sample, results->samples)
        if (sample->case_row == case_row && text_equal(sample->metric, metric))
            return sample->value;
    return NAN;
}

void facts_set(Facts *facts, const char *name, const char *value) {
    FOR_EACH (fact, *facts) {
        if (text_equal(fact->name, name)) {
            text_replace(&fact->value, text_copy(value));
            return;
        }
    }
    PUSH(*facts, (Fact){text_copy(name), text_copy(value)});
}

void facts_set_date(Facts *facts, const char *name, time_t when) {
    char date[32];
    struct tm parts;
    if (gmtime_r(&when, &parts) && strftime(date, sizeof date, "%Y-%m-%dT%H:%M:%SZ", &parts))
        facts_set(facts, name, date);
}

const char *facts_get(const Facts *facts, const char *name) {
    FOR_EACH (fact, *facts)
        if (text_equal(fact->name, name))
            return fact->value;
    return "";
}

void facts_free(Facts *facts) {
    FOR_EACH (fact, *facts) {
        free(fact->name);
        free(fact->value);
    }
    free(facts->items);
    *facts = (Facts){0};
}

Strings facts_differences(const Facts *before, const Facts *after, bool unset_counts) {
    AUTO_STRINGS Strings names = {0};
    Strings differences = {0};
    FOR_EACH (fact, *before)
        strings_intern(&names, fact->name);
    FOR_EACH (fact, *after)
        strings_intern(&names, fact->name);
    FOR_EACH (name, names) {
        const char *was = facts_get(before, *name), *is = facts_get(after, *name);
        /* Only a traced run knows its CUPTI, and only one of the built-in worker, after 1.1.0, its cuBLAS. */
        bool known = (*was && *is) || (unset_counts && !text_equal(*name, "cupti") && !text_equal(*name, "cublas"));
        if (known && !text_equal(was, is))
            PUSH(differences, text_format("%s: %s -> %s", *name, *was ? was : "unset", *is ? is : "unset"));
    }
    return differences;
}
