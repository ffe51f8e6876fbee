/* What the rules for actions share. Each rule adds an action only if the step shows its cause. */
#pragma once

#include "analysis/sites.h"
#include "profile/advice/actions.h"
#include "render/format.h"

#define GENERATE_FILE "transformers/generation/utils.py"

/* In whose words a remedy is given. */
typedef enum { PLAIN_CUDA, PYTORCH, CUPY, JAX, FRAMEWORKS } Framework;

typedef struct {
    const Results *results;
    long case_row;
    Step step;
    Site *sites; /* of each row */
    NameForm *name_form;
    Framework framework;
    const Prediction *prediction; /* NULL without a verdict */
    double step_ns;               /* without the tracer */
    bool captures;                /* a capture is among the actions */
    bool compiles;                /* one of them has a library compile the model */
    Actions actions;
} Adviser;

/* Some rows of the step, by their positions. */
typedef ARRAY(size_t) RowList;

void advise_on_capture(Adviser *adviser); /* comes first */
void advise_on_fusion(Adviser *adviser);
void advise_on_pauses(Adviser *adviser);
void advise_on_waits(Adviser *adviser);

bool is_worthwhile(const Adviser *adviser, double ns);

/* Adds the action, unless it is neither worthwhile nor needed for the capture. */
void advise(Adviser *adviser, Action figures, const char *title, Where where, const char *evidence, const char *remedy);

const char *stack_phrase(Adviser *adviser, const FrameRow *stack);
Where where_rows(Adviser *adviser, RowList rows); /* by their lines, or else by their kernels */

static inline Where where_at(const char *place) {
    return (Where){{place}};
}

const char *row_name(const Adviser *adviser, size_t row);
