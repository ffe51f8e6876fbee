#include "cli/choice.h"

#include "common/files.h"

Choice choice_create(void) {
    return (Choice){.worker = {phrase_of(path_beside_program("launchtax-worker")), DEFAULT_TIMEOUT_S}};
}

json_t *choice_resolve(Choice *choice, Error *error) {
    if (choice->quick && choice->full) {
        error_set(error, STATUS_USAGE, "choose --quick or --full, not both");
        return NULL;
    }
    choice->selection.suite = choice->quick ? SUITE_QUICK : choice->full ? SUITE_FULL : SUITE_DEFAULT;
    return selection_resolve(&choice->worker, &choice->selection, error);
}

void choice_free(Choice *choice) {
    strings_free(&choice->selection.patterns);
    strings_free(&choice->selection.overrides);
}
