#include "support/findings.h"

const Findings *findings(void) {
    static Findings found;
    findings_free(&found);
    found = findings_of(load("p.h5"), 0, readable_name);
    for (size_t i = 1; i < found.actions.list.count; i++)
        assert_true(found.actions.list.items[i].ns <= found.actions.list.items[i - 1].ns);
    return &found;
}

const Action *action(Topic id) {
    const Actions *all = actions();
    FOR_EACH (candidate, all->list)
        if (candidate->advice.topic == id)
            return candidate;
    return NULL;
}

bool comes_first(Topic id) {
    const Actions *all = actions();
    return all->list.count && all->list.items[0].advice.topic == id;
}

const Advice *need(Topic id) {
    const Actions *all = actions();
    FOR_EACH (blocker, all->blockers)
        if (blocker->topic == id)
            return blocker;
    FOR_EACH (each, all->hazards)
        if (each->advice.topic == id)
            return &each->advice;
    return NULL;
}

const Advice *hazard(HazardKind kind) {
    const Actions *all = actions();
    FOR_EACH (each, all->hazards)
        if (each->kind == kind)
            return &each->advice;
    return NULL;
}
