/* Where one call of a library makes both a node and its executable graph, as in XLA, torch.compile or
 * make_graphed_callables, the user's line is only that of a set-up or a warm-up. So such a node goes to the line that
 * replays it in the step, with the frames that it had below the user's. Frames are the spool's. */
#pragma once

#include "profile/events/stacks.h"

typedef struct {
    uint32_t original, caller;
} MovedFrame;

/* Starts zeroed. */
typedef struct {
    uint32_t *builders; /* by frame: the library's call by which this line of the user's instantiated a graph, or 0 */
    uint32_t *latest_copy;   /* by frame, or 0 */
    ARRAY(MovedFrame) moved; /* numbered after the spool's own */
} NodeStacks;

void node_stacks_note_instantiation(NodeStacks *nodes, const Stacks *stacks, uint32_t frame);

/* The stack to show for a node, from the one that made it and the one that replays it in the step, which may be 0. */
uint32_t node_stack(NodeStacks *nodes, const Stacks *stacks, uint32_t made, uint32_t replayed);

/* Adds the moved frames to /frames, just after the spool's, which start at this row. */
void node_stacks_store(const NodeStacks *nodes, Results *results, int32_t first);
void node_stacks_free(NodeStacks *nodes);
