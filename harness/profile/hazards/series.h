/* Follows each launch of the step through the steps that have stacks: its line, and what it was given each time. */
#pragma once

#include "profile/loops/steps.h"

/* The same call or operation in every step: the nth of its name. */
typedef struct {
    uint32_t name, nth;
} Slot;

/* Gives the events of a step their slots. Start it with `counts` for each of the spool's names. */
void slots_number(const Piece *piece, uint32_t *counts, Slot *slots);

typedef struct {
    int64_t step, ns;
    Arguments arguments;
} Sample;

typedef struct {
    Slot slot;
    uint32_t frame;  /* the spool's. Another line in the same slot has a series of its own */
    size_t position; /* in its step */
    bool is_kernel;
    bool has_several_lines; /* of those in `frames`: the frame was another in an earlier step */
    ARRAY(Sample) samples;  /* in order, and all of one layout */
} Series;

/* Starts zeroed. */
typedef struct {
    void *known, *frames; /* sets of Series: of all, and of the latest in each slot */
    ARRAY(Series *) all;
    void *halves; /* a set of the lower 32 bits of every address on the GPU */
} SeriesSet;

void series_add(SeriesSet *set, const Trace *trace, const Piece *piece, const Slot *slots, int64_t step);
uint32_t series_frame(const SeriesSet *set, Slot slot); /* or 0 */
bool series_has_several_lines(const SeriesSet *set, Slot slot);
bool series_has_half_address(const SeriesSet *set, uint32_t bits);
void series_cut(SeriesSet *set, int64_t last_step); /* drops the samples of later steps */
void series_sort(SeriesSet *set);                   /* by position */
void series_free(SeriesSet *set);

/* What a number moves by in most steps, if that is not 0 and chance would not give it; or else 0. */
double steady_stride(const Series *series, const double *numbers);
