/* Cuts a sequence at a marker, and follows each pass along the marker's body. */
#pragma once

#include "profile/loops/markers.h"

typedef struct {
    const Sequence *sequence;
    Marker marker;
    Span window;
    uint32_t *firsts, *places; /* for each symbol, where its places in the body start; and those, in order */
    size_t *seen_until;        /* for each symbol, the end of the last pass that had it */
    Span span; /* the current pass. The first and the last reach to the window's ends, and the last may be empty */
    bool is_last;
    bool belongs; /* most of the body's symbols are in it, whatever else is */
} Passes;

Passes passes_start(const Sequence *sequence, Marker marker, Span window);
bool passes_next(Passes *passes);
void passes_free(Passes *passes);

/* Goes through the current pass, and guesses each symbol from the place in the body that the ones before it led to.
 * Gives how many were as guessed. If `places` is given, it gets that place for each position of the pass. */
#define NO_PLACE UINT32_MAX
size_t passes_guess(const Passes *passes, uint32_t *places);
