#include "support/findings.h"

#include "profile/show/diagnosis.h"

static Verdict verdict_in(const char *sentence) {
    static const char *const headings[] = {[LAUNCH_BOUND] = "Launch-bound",
                                           [PERHAPS_LAUNCH_BOUND] = "Perhaps",
                                           [HOST_BOUND] = "host code",
                                           [GPU_BOUND] = "GPU's work",
                                           [IN_GRAPHS] = "one graph"};
    for (Verdict each = 0; each < NO_VERDICT; each++)
        if (strstr(sentence, headings[each]) && !text_starts(sentence, "No "))
            return each;
    assert_true(text_starts(sentence, "No "));
    return NO_VERDICT;
}

Verdict verdict(void) {
    AUTO(diagnosis_free) Diagnosis diagnosis = diagnose(load("p.h5"), 0, readable_name);
    FOR_EACH (statement, diagnosis)
        if (statement->kind == STATEMENT_VERDICT)
            return verdict_in(statement->text);
    return NO_VERDICT;
}

const Actions *actions(void) {
    static Actions chosen;
    free(chosen.list.items);
    chosen = choose_actions(load("p.h5"), 0, readable_name);
    for (size_t i = 1; i < chosen.list.count; i++)
        assert_true(chosen.list.items[i].ns <= chosen.list.items[i - 1].ns);
    return &chosen;
}

static const char *const titles[] = {
    [ACTION_CAPTURE] = "Capture",
    [ACTION_OPTIMISER] = "optimiser",
    [ACTION_CACHE] = "cache",
    [ACTION_FUSE] = "Fuse",
    [ACTION_COMPILE_MODULE] = "Compile the module",
    [ACTION_PIN] = "Pin",
    [ACTION_STOP_READING] = "Stop reading",
    [ACTION_OWN_STREAM] = "stream",
    [ACTION_FEED] = "Feed",
    [ACTION_HOST_CODE] = "host code",
    [ACTION_CUDNN_PLANS] = "cuDNN",
    [ACTION_RECOMPILING] = "Stop compiling",
};

const Action *action(ActionId id) {
    const Actions *all = actions();
    FOR_EACH (candidate, all->list)
        if (strstr(candidate->title, titles[id]))
            return candidate;
    return NULL;
}

bool comes_first(ActionId id) {
    const Actions *all = actions();
    return all->list.count && strstr(all->list.items[0].title, titles[id]);
}
