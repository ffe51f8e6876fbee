/* What to do about a profile's step. docs/profile.md lists the actions. */
#pragma once

#include "render/kernel_names.h"
#include "store/results.h"

enum { MOST_ACTIONS = 5 };

/* The title has no full stop; the evidence and the remedy are sentences. */
typedef struct {
    const char *title, *place, *evidence, *remedy;
    double ns;     /* that it would give back in a step, on its own */
    bool is_bound; /* `ns` is the most that it could */
    bool is_capture;
    bool for_capture; /* the capture cannot be done without it */
} Action;

typedef struct {
    ARRAY(Action) list; /* the largest first */
    double step_ns;     /* without the tracer, as far as that is known */
    bool is_complete;   /* there was a verdict, so with no action there is nothing to do */
} Actions;

/* The form of the kernels' names changes only the words. The caller frees the list's items. */
Actions choose_actions(const Results *results, long case_row, NameForm *name_form);

const char *action_estimate(const Actions *actions, const Action *action);
