/* A framework such as XLA, or torch.compile with reduce-overhead, makes a graph inside the call that first replays it.
 * That call is often one that warms up, at a line which has no part in the step. So the nodes of such a graph go to the
 * line that replays it in the step, with the frames that they had below the user's. Frames are the spool's. */
#pragma once

#include "profile/events/stacks.h"

typedef struct {
    uint32_t original, caller;
} MovedFrame;

/* Starts zeroed. */
typedef struct {
    bool *replays;           /* by frame: whether this line of the user's was seen to replay a graph */
    uint32_t *latest_copy;   /* by frame, or 0 */
    ARRAY(MovedFrame) moved; /* numbered after the spool's own */
} NodeStacks;

void node_stacks_note_replay(NodeStacks *nodes, const Stacks *stacks, uint32_t frame);

/* The stack to show for a node, from the one that made it and the one that replays it in the step, which may be 0. */
uint32_t node_stack(NodeStacks *nodes, const Stacks *stacks, uint32_t made, uint32_t replayed);

/* Adds the moved frames to /frames, just after the spool's, which start at this row. */
void node_stacks_store(const NodeStacks *nodes, Results *results, int32_t first);
void node_stacks_free(NodeStacks *nodes);
