#include "profile/places/node_stacks.h"

static uint32_t caller_in(const Stacks *stacks, uint32_t frame) {
    return (uint32_t)stacks->frames.items[frame - 1].record.id;
}

/* 0 in native code, whose frames have no lines and so cannot tell two calls of one function apart. */
static uint32_t users_line(const Stacks *stacks, uint32_t frame) {
    while (frame && stacks->frames.items[frame - 1].record.name != SPOOL_USERS_FRAME)
        frame = caller_in(stacks, frame);
    return frame && stacks->frames.items[frame - 1].record.place ? frame : 0;
}

/* The frame that this line calls, or else the line itself. */
static uint32_t called_by(const Stacks *stacks, uint32_t line, uint32_t frame) {
    while (frame != line && caller_in(stacks, frame) != line)
        frame = caller_in(stacks, frame);
    return frame;
}

void node_stacks_note_instantiation(NodeStacks *nodes, const Stacks *stacks, uint32_t frame) {
    uint32_t line = users_line(stacks, frame);
    if (line && !nodes->builders) {
        nodes->builders = allocate(stacks->frames.count + 1, sizeof *nodes->builders);
        nodes->latest_copy = allocate(stacks->frames.count + 1, sizeof *nodes->latest_copy);
    }
    if (line)
        nodes->builders[line] = called_by(stacks, line, frame);
}

static bool is_librarys_own(const NodeStacks *nodes, const Stacks *stacks, uint32_t line, uint32_t made) {
    const SpooledFrame *frames = stacks->frames.items;
    return nodes->builders && nodes->builders[line] &&
           text_equal(frames[nodes->builders[line] - 1].text, frames[called_by(stacks, line, made) - 1].text);
}

static uint32_t copy_under(NodeStacks *nodes, const Stacks *stacks, uint32_t frame, uint32_t caller) {
    uint32_t *copy = &nodes->latest_copy[frame];
    if (*copy && nodes->moved.items[*copy - stacks->frames.count - 1].caller == caller)
        return *copy;
    if (stacks->frames.count + nodes->moved.count >= SPOOL_MAX_FRAMES)
        return caller;
    PUSH(nodes->moved, (MovedFrame){frame, caller});
    return *copy = (uint32_t)(stacks->frames.count + nodes->moved.count);
}

uint32_t node_stack(NodeStacks *nodes, const Stacks *stacks, uint32_t made, uint32_t replayed) {
    uint32_t from = users_line(stacks, made), to = users_line(stacks, replayed);
    if (!to || to == from || !is_librarys_own(nodes, stacks, from, made))
        return made;
    AUTO_FREE ARRAY(uint32_t) below = {0};
    for (uint32_t frame = made; frame != from; frame = caller_in(stacks, frame))
        PUSH(below, frame);
    while (below.count)
        to = copy_under(nodes, stacks, below.items[--below.count], to);
    return to;
}

void node_stacks_store(const NodeStacks *nodes, Results *results, int32_t first) {
    FOR_EACH (moved, nodes->moved) {
        FrameRow row = results->frames.items[first + (int32_t)moved->original - 1];
        row.caller = first + (int32_t)moved->caller - 1;
        row.file = text_copy(row.file);
        row.function = text_copy(row.function);
        PUSH(results->frames, row);
    }
}

void node_stacks_free(NodeStacks *nodes) {
    free(nodes->builders);
    free(nodes->latest_copy);
    free(nodes->moved.items);
}
