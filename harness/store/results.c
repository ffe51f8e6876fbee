#include "store/results.h"

#include "store/schema.h"

void results_free(Results *results) {
    for (const Table *table = schema; table < schema + TABLE_COUNT; table++) {
        Rows rows = table_rows(table, results);
        rows_release_text(table, rows.items, rows.count);
        free(rows.items);
    }
    facts_free(&results->run);
    facts_free(&results->machine);
    *results = (Results){0};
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
