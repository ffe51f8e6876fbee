/* Tells a step's temporaries from its inputs. An allocator gives the memory of a temporary to other operands in other
 * steps, whereas an input keeps its memory to itself. */
#pragma once

#include "profile/hazards/series.h"

/* One word of a series' arguments. */
typedef struct {
    const Series *series;
    size_t word;
} Operand;

/* An address that an operand had in one step, for an operand whose address changes. */
typedef struct {
    uint64_t address;
    int64_t step;
    uint64_t bytes; /* that it is known to cover */
    Operand operand;
    bool is_recycled;
    bool is_listed; /* the user's own */
} Use;

typedef ARRAY(Use) Uses;

Uses uses_find(const SeriesSet *set);                             /* the caller frees the items */
Use *use_of(const Uses *uses, const Sample *sample, size_t word); /* or NULL */
