/* Runs the rules, and keeps the actions that give back most. */
#include "profile/advice/action_rules.h"

#include <math.h>

const char *const action_ids[ACTION_COUNT] = {
    [ACTION_CAPTURE] = "capture",           [ACTION_OPTIMISER] = "capturable-optimiser",
    [ACTION_CACHE] = "fixed-cache",         [ACTION_FUSE] = "fuse",
    [ACTION_COMPILE] = "compile",           [ACTION_PIN] = "asynchronous-upload",
    [ACTION_STOP_READING] = "stop-reading", [ACTION_ALLOCATE_ONCE] = "allocate-once",
    [ACTION_REMOVE_WAITS] = "remove-waits", [ACTION_OWN_STREAM] = "own-stream",
    [ACTION_KEEP_POOL] = "keep-pool",       [ACTION_FEED] = "feed",
    [ACTION_HOST_CODE] = "host-code",       [ACTION_CUDNN_PLANS] = "cudnn-plans",
    [ACTION_RECOMPILING] = "stop-compiling"};

/* Places are looked for among so many rows. */
enum { MOST_ROWS = 2000 };

const char *row_name(const Adviser *adviser, size_t row) {
    return adviser->results->names.items[adviser->step.items[row].name];
}

const char *stack_phrase(Adviser *adviser, const FrameRow *stack) {
    return phrase_of(stack_text(adviser->results, stack));
}

/* The innermost range and the operator that have all of the step's waits, or "". */
static const char *place_of_waits(Adviser *adviser) {
    const PlaceRow *whole = whole_place(adviser->results, adviser->case_row);
    const char *range = "", *op = "";
    FOR_EACH (row, adviser->results->places)
        if (whole && row->case_row == adviser->case_row && row->depth > 0 && row->waits == whole->waits)
            *(text_equal(row->kind, RANGE_KIND) ? &range : &op) = row->name;
    return phrase("%s%s%s", range, *range && *op ? " > " : "", op);
}

static const char *row_phrase(Adviser *adviser, size_t row) {
    if (adviser->sites[row].call)
        return stack_phrase(adviser, adviser->sites[row].call);
    const char *place = is_wait(&adviser->step.items[row]) ? place_of_waits(adviser) : "";
    if (*place)
        return phrase("in %s", place);
    size_t kernel = row;
    while (kernel > 0 && !is_kernel(&adviser->step.items[kernel]))
        kernel--;
    return is_kernel(&adviser->step.items[kernel]) ? phrase("%s %s", kernel == row ? "at" : "after",
                                                            phrase_of(adviser->name_form(row_name(adviser, kernel))))
                                                   : "before the step's first kernel";
}

Where where_rows(Adviser *adviser, RowList rows) {
    AUTO_STRINGS Strings places = {0};
    for (size_t i = 0; i < rows.count && i < MOST_ROWS && places.count <= MOST_PLACES; i++)
        strings_intern(&places, row_phrase(adviser, rows.items[i]));
    Where where = {.has_more = places.count > MOST_PLACES};
    for (size_t i = 0; i < places.count && i < MOST_PLACES; i++)
        where.places[i] = phrase("%s", places.items[i]);
    return where;
}

bool is_worthwhile(const Adviser *adviser, double ns) {
    return ns >= LEAST_SHARE * adviser->step_ns;
}

void advise(Adviser *adviser, Action figures, const char *title, Where where, const char *evidence,
            const char *remedy) {
    if (!figures.for_capture && !is_worthwhile(adviser, figures.ns))
        return;
    figures.ns = fmin(fmax(figures.ns, 0), adviser->step_ns);
    figures.title = title;
    figures.where = where;
    figures.evidence = evidence;
    figures.remedy = remedy;
    PUSH(adviser->actions.list, figures);
}

/* By the stacks, or else by PyTorch's kernels, which have its namespace in their names. */
static Framework framework_of(const Adviser *adviser) {
    static const char *const folders[FRAMEWORKS] = {[PYTORCH] = "torch/", [CUPY] = "cupy/", [JAX] = "jax/"};
    static const char *const kernels[FRAMEWORKS] = {[PYTORCH] = "2at6native", [CUPY] = "cupy_"};
    for (Framework framework = PYTORCH; framework < FRAMEWORKS; framework++) {
        for (size_t i = 0; i < adviser->step.count; i++) {
            const FrameRow *frame = frame_within(adviser->results, adviser->sites[i].call, folders[framework]);
            if ((frame && text_starts(frame->file, folders[framework])) ||
                (kernels[framework] && strstr(row_name(adviser, i), kernels[framework])) ||
                (framework == PYTORCH && strstr(row_name(adviser, i), "at::native")))
                return framework;
        }
    }
    return PLAIN_CUDA;
}

static int compare_gains(const void *a, const void *b) {
    const Action *x = a, *y = b;
    return x->ns != y->ns ? ORDER(y->ns, x->ns) : strcmp(x->title, y->title);
}

/* What the capture needs stays, with the capture, however little it gives on its own. */
static void keep_largest(Actions *actions) {
    SORT(actions->list, compare_gains);
    for (size_t i = actions->list.count; actions->list.count > MOST_ACTIONS && i-- > 0;) {
        Action *action = &actions->list.items[i];
        if (action->for_capture || action->is_capture)
            continue;
        memmove(action, action + 1, (--actions->list.count - i) * sizeof *action);
    }
}

Actions choose_actions(const Results *results, long case_row, const Prediction *prediction, NameForm *name_form) {
    Step step = step_of_case(results, case_row);
    AUTO_FREE Site *sites = step_sites(results, case_row, step.count);
    Adviser adviser = {results,
                       case_row,
                       step,
                       sites,
                       name_form,
                       .prediction = prediction,
                       .step_ns = prediction ? prediction->eager_ns.centre : mean_value(results, case_row, "step")};
    adviser.framework = framework_of(&adviser);
    advise_on_capture(&adviser);
    advise_on_pauses(&adviser);
    advise_on_waits(&adviser);
    advise_on_fusion(&adviser);
    keep_largest(&adviser.actions);
    adviser.actions.step_ns = adviser.step_ns;
    return adviser.actions;
}
