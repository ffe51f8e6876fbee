/* The stacks and arguments in a spool, and the way of the stacks into a profile. */
#pragma once

#include "store/results.h"
#include "trace/spool_writer.h"

typedef struct {
    SpoolRecord record;
    char *text;
} SpooledFrame;

/* What a launch was given. The other two lists lie in the allocation of the first. */
typedef struct {
    uint64_t *values;
    const SpoolArgument *list;
    const uint8_t *on_gpu; /* for each word of the values, whether it is an address there */
    size_t words, count;   /* of the values, and of the list */
} Arguments;

/* Starts zeroed. A frame's number is one more than its position, and every number in here is in range. */
typedef struct {
    ARRAY(SpooledFrame) frames;
    ARRAY(SpoolRecord) calls;     /* of kind SPOOL_STACK */
    ARRAY(SpoolRecord) arguments; /* of kind SPOOL_ARGUMENTS, whose `id` is where their text lies in the spool */
} Stacks;

void stacks_take(Stacks *stacks, const SpoolRecord *record, const char *text, FILE *spool); /* any record, just read */
void stacks_sort(Stacks *stacks);                                                           /* after the last */
const SpoolRecord *stacks_find(const Stacks *stacks, uint32_t correlation);                 /* or NULL */

/* False if the call has none. Otherwise the caller frees their values. */
bool stacks_read_arguments(const Stacks *stacks, FILE *spool, uint32_t correlation, Arguments *arguments);

/* nvcc launches a kernel through a function of the same name. This gives the caller of a frame that is one. */
uint32_t stacks_past_stub(const Stacks *stacks, uint32_t frame, const char *kernel);

/* A stored profile keeps that frame in a node's stack, and has it by its readable name. */
uint32_t stacks_past_nodes_stub(const Stacks *stacks, uint32_t frame, const char *kernel);
void stacks_free(Stacks *stacks);

void stacks_store_frames(const Stacks *stacks, Results *results, int32_t case_row);
