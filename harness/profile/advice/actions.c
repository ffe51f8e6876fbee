/* Finds the frameworks in use, runs the rules, and keeps the actions that give back most. */
#include "profile/advice/adviser.h"

const char *const topic_ids[TOPIC_COUNT] = {[TOPIC_CAPTURE] = "capture",
                                            [TOPIC_PIECES] = "capture-in-pieces",
                                            [TOPIC_MODEL] = "graph-the-model",
                                            [TOPIC_GENERATE] = "static-generate",
                                            [TOPIC_CACHE] = "fixed-cache",
                                            [TOPIC_REBUILD] = "keep-graph",
                                            [TOPIC_JOIN] = "join-graphs",
                                            [TOPIC_BREAKS] = "graph-breaks",
                                            [TOPIC_FALLBACK] = "eager-fallback",
                                            [TOPIC_COPIES] = "input-copies",
                                            [TOPIC_VALUE] = "value-on-gpu",
                                            [TOPIC_BUCKETS] = "buckets",
                                            [TOPIC_GROWING] = "fixed-size",
                                            [TOPIC_LAST_STEP] = "eager-last-step",
                                            [TOPIC_ADDRESS] = "fixed-input",
                                            [TOPIC_THREADS] = "lock",
                                            [TOPIC_CAPTURABLE] = "capturable-optimiser",
                                            [TOPIC_EAGER_OPTIMISER] = "eager-optimiser",
                                            [TOPIC_INNER_GRAPHS] = "inner-graphs",
                                            [TOPIC_UPLOAD] = "asynchronous-upload",
                                            [TOPIC_READ] = "stop-reading",
                                            [TOPIC_ALLOCATE] = "allocate-once",
                                            [TOPIC_WAITS] = "remove-waits",
                                            [TOPIC_STREAM] = "own-stream",
                                            [TOPIC_POOL] = "keep-pool",
                                            [TOPIC_SWITCH] = "library-switch",
                                            [TOPIC_LOADER] = "loader",
                                            [TOPIC_FEED] = "feed",
                                            [TOPIC_HOST_CODE] = "host-code",
                                            [TOPIC_PLANS] = "cudnn-plans",
                                            [TOPIC_ATTENTION] = "cudnn-attention",
                                            [TOPIC_COMPILING] = "stop-compiling",
                                            [TOPIC_FUSE] = "fuse"};

const Framework *const frameworks[] = {
    &transformers_framework, &lightning_framework, &pytorch_framework, &cupy_framework,
    &jax_framework,          &cuda_framework,      &general_framework, NULL};

static bool is_in_use(const Adviser *adviser, const Framework *framework) {
    if (framework == &general_framework || (framework == &cuda_framework && !adviser->frameworks.count))
        return true;
    for (size_t i = 0; framework->signs[OWN_KERNELS] && i < adviser->step.count; i++)
        if (has_sign(row_name(adviser, i), framework->signs[OWN_KERNELS]))
            return true;
    FOR_EACH (place, adviser->results->places)
        if (place->case_row == adviser->case_row && has_sign(place->name, framework->signs[OWN_RANGES]))
            return true;
    for (size_t i = 0; i < adviser->step.count; i++) /* it may only load the input */
        if (frame_in(adviser, adviser->sites[i].pause, framework->signs[LOADER_FILES]))
            return true;
    return step_is_in(adviser, framework->signs[OWN_FILES]);
}

static int compare_gains(const void *a, const void *b) {
    const Action *x = a, *y = b;
    return x->ns != y->ns ? ORDER(y->ns, x->ns) : strcmp(x->title, y->title);
}

/* The capture stays, since the hazards are part of it. */
static void keep_largest(Actions *actions) {
    SORT(actions->list, compare_gains);
    for (size_t i = MOST_ACTIONS; i < actions->list.count; i++)
        if (actions->list.items[i].is_capture)
            actions->list.items[MOST_ACTIONS - 1] = actions->list.items[i];
    actions->list.count = actions->list.count < MOST_ACTIONS ? actions->list.count : MOST_ACTIONS;
}

Actions choose_actions(const Results *results, long case_row, const Prediction *prediction, const InsideGraphs *inside,
                       NameForm *name_form) {
    Step step = step_of_case(results, case_row);
    AUTO_FREE Site *sites = step_sites(results, case_row, step.count);
    AUTO_FREE bool *is_blocker = allocate(step.count, sizeof *is_blocker);
    AUTO_FREE double *claimed_ns = allocate(step.count, sizeof *claimed_ns);
    Adviser adviser = {results,
                       case_row,
                       step,
                       sites,
                       name_form,
                       .prediction = prediction,
                       prediction ? prediction->eager_ns.centre : mean_value(results, case_row, "step"),
                       .is_blocker = is_blocker,
                       .inside = inside,
                       .claimed_ns = claimed_ns};
    for (const Framework *const *framework = frameworks; *framework; framework++)
        if (is_in_use(&adviser, *framework))
            PUSH(adviser.frameworks, *framework);
    FOR_EACH (framework, adviser.frameworks)
        adviser.has_allocator |= (*framework)->has_allocator;
    list_hazards(&adviser);
    advise_on_rebuilds(&adviser);
    advise_on_fallbacks(&adviser);
    advise_on_capture(&adviser);
    advise_on_copies(&adviser);
    advise_on_pauses(&adviser);
    advise_on_waits(&adviser);
    advise_on_fusion(&adviser);
    keep_largest(&adviser.actions);
    free((void *)adviser.frameworks.items);
    adviser.actions.step_ns = adviser.step_ns;
    return adviser.actions;
}

const Action *listed_capture(const Actions *actions) {
    FOR_EACH (action, actions->list)
        if (action->is_capture)
            return action;
    return NULL;
}

void actions_free(Actions *actions) {
    free(actions->list.items);
    free(actions->hazards.items);
    free(actions->blockers.items);
    free(actions->runs.items);
}
