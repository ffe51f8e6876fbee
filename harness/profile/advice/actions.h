/* What to do about a profile's step. docs/profile.md lists the actions. */
#pragma once

#include "profile/model/prediction.h"
#include "render/kernel_names.h"

enum { MOST_ACTIONS = 5, MOST_PLACES = 3 };

/* A smaller share of the step is lost in the difference between two runs. */
#define LEAST_SHARE 0.05

typedef enum {
    ACTION_CAPTURE,
    ACTION_OPTIMISER,
    ACTION_CACHE,
    ACTION_FUSE,
    ACTION_COMPILE,
    ACTION_PIN,
    ACTION_STOP_READING,
    ACTION_ALLOCATE_ONCE,
    ACTION_REMOVE_WAITS,
    ACTION_OWN_STREAM,
    ACTION_KEEP_POOL,
    ACTION_FEED,
    ACTION_HOST_CODE,
    ACTION_CUDNN_PLANS,
    ACTION_RECOMPILING,
    ACTION_COUNT
} ActionId;

extern const char *const action_ids[ACTION_COUNT]; /* as the JSON has them */

typedef struct {
    const char *places[MOST_PLACES]; /* NULL past the last */
    bool has_more;
} Where;

/* The title has no full stop; the evidence and the remedy are sentences. */
typedef struct {
    ActionId id;
    const char *title, *evidence, *remedy;
    Where where;
    double ns;     /* that it would give back in a step, on its own */
    bool is_bound; /* `ns` is the most that it could */
    bool is_capture;
    bool for_capture; /* the capture cannot be done without it */
} Action;

typedef struct {
    ARRAY(Action) list; /* the largest first */
    double step_ns;     /* without the tracer, as far as that is known */
    double feeding_ns;  /* of a step, in which the GPU waits for its input */
} Actions;

/* For a case with a step. `prediction` may be NULL. The caller frees the list's items. */
Actions choose_actions(const Results *results, long case_row, const Prediction *prediction, NameForm *name_form);
