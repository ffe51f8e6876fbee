#include "support/findings.h"

const Findings *findings(void) {
    static Findings found;
    findings_free(&found);
    found = findings_of(load("p.h5"), 0, readable_name);
    for (size_t i = 1; i < found.actions.list.count; i++)
        assert_true(found.actions.list.items[i].ns <= found.actions.list.items[i - 1].ns);
    return &found;
}

const Action *action(ActionId id) {
    const Actions *all = actions();
    FOR_EACH (candidate, all->list)
        if (candidate->id == id)
            return candidate;
    return NULL;
}

bool comes_first(ActionId id) {
    const Actions *all = actions();
    return all->list.count && all->list.items[0].id == id;
}
