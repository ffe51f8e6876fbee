/* The stacks in a spool, and their way into a profile. */
#pragma once

#include "store/results.h"
#include "trace/spool_writer.h"

typedef struct {
    SpoolRecord record;
    char *text;
} SpooledFrame;

/* Starts zeroed. A frame's number is one more than its position, and every number in here is in range. */
typedef struct {
    ARRAY(SpooledFrame) frames;
    ARRAY(SpoolRecord) calls; /* of kind SPOOL_STACK */
} Stacks;

void stacks_take(Stacks *stacks, const SpoolRecord *record, const char *text); /* any record of the spool */
void stacks_sort(Stacks *stacks);                                              /* after the last */
const SpoolRecord *stacks_find(const Stacks *stacks, uint32_t correlation);    /* or NULL */

/* nvcc launches a kernel through a function of the same name. This gives the caller of a frame that is one. */
uint32_t stacks_past_stub(const Stacks *stacks, uint32_t frame, const char *kernel);
void stacks_free(Stacks *stacks);

void stacks_store_frames(const Stacks *stacks, Results *results, int32_t case_row);
