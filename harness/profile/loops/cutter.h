/* Cuts a stream of tokens at a marker, and says which of the parts are steps. The search for a step and the walk over
 * the whole trace both use it, so what the one found is what the other gets. */
#pragma once

#include "profile/events/tokens.h"

enum { MAX_STEP_TOKENS = 100000 };

typedef struct {
    Tokens usual;  /* one step */
    Tokens marker; /* occurs once in a step */
    Token closing; /* the cut follows so many of these after the marker, or the marker itself */
    size_t closings;
} StepShape;

void step_shape_free(StepShape *shape);

/* Whether a step of `usual` tokens might also have `length`. */
bool length_is_alike(size_t length, size_t usual);

typedef struct {
    const StepShape *shape;
    size_t *fallbacks; /* for each length of a match of the marker, the length that is left when it cannot go on */
    Tokens kinds;      /* the distinct tokens of the usual step */
    size_t *counts, *unmatched; /* of each kind, in that step; and scratch */
    size_t matched, awaited, since_cut, last_length;
    Tokens recent; /* ends with the last token */
} Cutter;

typedef struct {
    size_t length;           /* since the last cut, or 0 if there is no cut here */
    size_t step_length;      /* of the step that ends here, or 0 if none does. What precedes it is other work */
    size_t usual_operations; /* those of the step that the usual one has too */
    bool exact;
    bool intact; /* exact, but for other work in its middle */
} Cut;

Cutter cutter_create(const StepShape *shape); /* with no marker, it never cuts */
Cut cutter_feed(Cutter *cutter, Token token);
void cutter_restart(Cutter *cutter); /* after a gap in the tokens */
void cutter_free(Cutter *cutter);
