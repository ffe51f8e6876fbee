/* A description of a sequence, which loops make shorter. At first it names every symbol, at the price in bits that
 * chance would ask. A loop guesses symbols from its body, and a right guess costs almost nothing. */
#pragma once

#include "profile/loops/markers.h"

typedef struct {
    const Sequence *sequence;
    Span window;
    float *chance_bits; /* for each different symbol */
    float *bits;        /* for each position of the window, by the loops so far */
    uint32_t *places;   /* likewise, the place in its body from which the loop on trial guesses it */
} Description;

Description description_by_chance(const Sequence *sequence, Span window);
void description_free(Description *description);

/* The bits that the marker's loop would save, less those that it takes to say what it guesses, and where. With `keep`
 * it becomes part of the description. */
double description_try(Description *description, Marker marker, bool keep);
