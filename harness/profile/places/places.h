/* The places of a program, in its own terms: the tree of its ranges, and its operators. This follows the host through
 * them as time passes. */
#pragma once

#include "profile/places/range_order.h"
#include "store/results.h"

typedef struct {
    int64_t launches, operations, waits;
    int64_t gpu_ns, idle_ns, wait_ns;
} Figures;

typedef struct Place {
    struct Place *parent; /* NULL for the root and for an operator */
    bool is_operator;
    char *pattern; /* its name, with a star for each number that stands apart. Ranges that share it are one place */
    int32_t name;  /* the row of /names that all those ranges have, or ABSENT */
    int32_t depth;
    ARRAY(struct Place *) children;
    Figures figures[2]; /* its own, without its children's: outside steps, and in them */
    int64_t paused_ns;  /* the part of the current pause that lies in it */
} Place;

typedef struct {
    Range range;
    Place *place; /* NULL until it is needed */
} OpenRange;

typedef struct {
    uint32_t id;
    ARRAY(OpenRange) ranges, operators; /* from the outermost */
} ThreadRanges;

/* Starts zeroed but for the first two. */
typedef struct {
    RangeOrder *order;
    const Strings *names;
    Place root, operators; /* the second only holds its children */
    void *known;           /* a set of all places */
    size_t count;
    bool overflowed;             /* some ranges were too many or too deep, and count as the place around them */
    ARRAY(ThreadRanges) threads; /* those with something open */
    int64_t now_ns, begun;       /* the ranges and operators so far */
} Places;

/* Where a thread is. Outside any range that is the root, and outside any operator NULL. */
typedef struct {
    Place *range, *op;
} Whereabouts;

void places_advance(Places *places, int64_t ns);  /* time never goes back */
int64_t places_next_change(const Places *places); /* after now, or INT64_MAX */
Whereabouts places_locate(Places *places, uint32_t thread);

/* With a star for each number that stands apart, as in "step 12" and "layers.3.mlp" but not in "conv1". */
char *pattern_of(const char *name);

/* The modules of a stack, from the outermost, each as "layers.* (Block)". */
Strings modules_of(const Results *results, const FrameRow *stack);

const char *place_name(const Places *places, const Place *place);
void places_free(Places *places);
