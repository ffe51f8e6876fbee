#include "cli/choice.h"

#include "run/python_worker.h"

Choice choice_create(void) {
    return (Choice){.worker = built_in_worker((Worker){.timeout_s = DEFAULT_TIMEOUT_S})};
}

json_t *choice_resolve(Choice *choice, Error *error) {
    if (choice->quick && choice->full) {
        error_set(error, STATUS_USAGE, "choose --quick or --full, not both");
        return NULL;
    }
    choice->selection.suite = choice->quick ? SUITE_QUICK : choice->full ? SUITE_FULL : SUITE_DEFAULT;
    choice->selection.has_front_end = text_equal(choice->worker.path, built_in_worker(choice->worker).path);
    return selection_resolve(&choice->worker, &choice->selection, error);
}

void choice_free(Choice *choice) {
    strings_free(&choice->selection.patterns);
    strings_free(&choice->selection.overrides);
}
