/* A marker is a short run of symbols that may occur once in each pass of a loop. Cutting after each occurrence gives
 * the passes. This finds the markers that are worth a trial. */
#pragma once

#include "profile/loops/sequence.h"

typedef struct {
    size_t length;
    Span body;      /* a pass of median length, which ends with the marker */
    size_t count;   /* of its occurrences */
    Span extent;    /* from the first of them to the last */
    size_t promise; /* the most symbols that each pass could share with the one before it, in all */
} Marker;

typedef ARRAY(Marker) Markers;

static inline bool marker_ends_at(const Sequence *sequence, const Marker *marker, size_t end) {
    const Symbol *here = sequence->symbols.items + end, *own = sequence->symbols.items + marker->body.end;
    return end >= marker->length && here[-1] == own[-1] &&
           memcmp(here - marker->length, own - marker->length, marker->length * sizeof *own) == 0;
}

/* Within `window`, the commonest first. The caller frees them. */
Markers markers_find(const Sequence *sequence, Span window);
