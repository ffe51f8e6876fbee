/* Sorts all steps into variants by their operations and the sizes of those, and tells from that whether shapes change,
 * or the kernels themselves. Order does not count, since threads may change it; nor do downloads, which stay outside a
 * graph. */
#pragma once

#include "profile/hazards/found.h"

typedef struct {
    Slot slot, read; /* the second is the latest wait for a result since the step's first kernel, or zeroed */
    uint64_t size;
    size_t position;
    bool is_copy;
} Item;

typedef struct {
    uint64_t hash;
    int64_t steps, last_step;
    int64_t last_number;           /* of that step, among all that the series know */
    int64_t least_gap, least_gaps; /* between two of its steps; and how often it was just that */
    Slot last_read;
    ARRAY(Item) items; /* of its first step, by name and size; or none, past a limit */
} Variant;

/* Starts zeroed. */
typedef struct {
    void *known;
    ARRAY(Variant *) kept; /* those that have items */
    Variant rest;          /* what directly follows the latest step */
    size_t count, items;
    int64_t steps, rises, falls; /* the last two of the sum of the sizes, from step to step */
    uint64_t last_sum;
} Variants;

void variants_add(Variants *variants, const Trace *trace, const Piece *piece, const Slot *slots, int64_t number);
void variants_add_rest(Variants *variants, const Trace *trace, const Piece *piece, const Slot *slots);

/* If only the end of the run has other sizes, this takes its samples out of the set, since it is no step like the rest.
 */
void variants_judge(const Variants *variants, const Trace *trace, SeriesSet *set, Founds *founds);
void variants_free(Variants *variants);
