/* The loops of a sequence, at every depth: layers, steps and epochs alike.
 *
 * One test finds them all: a loop is taken if it makes the description of the sequence shorter. Those with many passes
 * are tried first, so an outer loop must explain something that its inner ones do not. */
#pragma once

#include "profile/loops/markers.h"

enum { NO_LOOP = -1 };

typedef struct {
    Marker marker;
    Spans runs;                        /* of the passes that are mostly as the body is, and next to another such */
    size_t passes;                     /* all of them, with or without other work inside */
    size_t passes_in_runs, operations; /* of those in the runs */
    size_t passes_alike;               /* of just the length of the body */
    int parent;                        /* the shortest loop that most of its runs lie in, or NO_LOOP */
} Loop;

/* Most passes between its markers are as long as the body, which itself does not count. */
static inline bool loop_is_regular(const Loop *loop) {
    return (double)loop->passes_alike - 1 > MOST * ((double)loop->marker.count - 2);
}

/* Of a pass without other work. */
static inline double loop_operations(const Loop *loop) {
    return (double)loop->operations / (double)loop->passes_in_runs;
}

typedef struct {
    ARRAY(Loop) loops;    /* each before those inside it, and the largest first among those of one parent */
    size_t operations;    /* of the whole sequence */
    double bits_a_symbol; /* in the description */
} LoopTree;

LoopTree tree_find(const Sequence *sequence);
void tree_free(LoopTree *tree);
