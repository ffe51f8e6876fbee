#include "profile/loops/entry.h"

#include "profile/loops/passes.h"

/* For each place in the body, its innermost frame in most passes that are just like the body, or 0. The first and the
 * last of those may reach out of the loop, so this is Boyer and Moore's majority vote. */
static uint32_t *frames_of_body(const Sequence *sequence, Marker marker) {
    const Symbol *symbols = sequence->symbols.items;
    size_t length = span_length(marker.body), next = 0;
    uint32_t *frames = allocate(length, sizeof *frames);
    AUTO_FREE int32_t *leads = allocate(length, sizeof *leads);
    AUTO(passes_free) Passes passes = passes_start(sequence, marker, (Span){0, sequence->symbols.count});
    while (next < sequence->stacks.count && passes_next(&passes)) {
        Span pass = passes.span;
        bool is_like_body = pass.first && !passes.is_last && span_length(pass) == length &&
                            memcmp(symbols + pass.first, symbols + marker.body.first, length * sizeof *symbols) == 0;
        for (; next < sequence->stacks.count && sequence->stacks.items[next].position < pass.end; next++) {
            KnownStack stack = sequence->stacks.items[next];
            size_t place = stack.position - pass.first;
            if (!is_like_body)
                continue;
            frames[place] = leads[place] ? frames[place] : stack.frame;
            leads[place] += frames[place] == stack.frame ? 1 : -1;
        }
    }
    return frames;
}

static uint32_t caller_of(const SpooledFrame *tree, uint32_t frame) {
    return (uint32_t)tree[frame - 1].record.id;
}

/* A caller has a lower number than its callees. */
static uint32_t common_caller(const SpooledFrame *tree, uint32_t a, uint32_t b) {
    while (a != b) {
        uint32_t *inner = a > b ? &a : &b;
        *inner = caller_of(tree, *inner);
    }
    return a;
}

/* A statement is a frame that `common` calls, or else `common` itself. Gives 0 for a stack that lacks `common`. */
static uint32_t statement_of(const SpooledFrame *tree, uint32_t common, uint32_t frame) {
    while (frame > common && caller_of(tree, frame) != common)
        frame = caller_of(tree, frame);
    return frame < common ? 0 : frame;
}

/* Of the body's statements, those that the program reached first and last. */
typedef struct {
    uint32_t first, last;
} Ends;

/* Zeroed unless the call before the first has a stack too, since the loop may have begun before the stacks did. */
static Ends ends_of(const Sequence *sequence, uint32_t common, const uint32_t *statements, size_t count) {
    AUTO_FREE bool *is_awaited = allocate(SPOOL_MAX_FRAMES + 1, sizeof *is_awaited);
    for (size_t i = 0; i < count; i++)
        is_awaited[statements[i]] = true;
    Ends ends = {0};
    size_t next_position = 0;
    FOR_EACH (stack, sequence->stacks) {
        uint32_t statement = statement_of(sequence->frames, common, stack->frame);
        if (is_awaited[statement] && !ends.first && stack->position != next_position)
            break;
        if (is_awaited[statement])
            ends = (Ends){ends.first ? ends.first : statement, statement};
        is_awaited[statement] = false;
        next_position = stack->position + 1;
    }
    return ends;
}

/* Native stacks have no lines, so theirs are the same before the loop as in it. */
bool entry_find(const Sequence *sequence, Marker marker, size_t *offset) {
    size_t length = span_length(marker.body), entries = 0;
    AUTO_FREE uint32_t *frames = frames_of_body(sequence, marker);
    uint32_t common = frames[0];
    for (size_t i = 1; i < length; i++)
        common = common_caller(sequence->frames, common, frames[i]);
    for (size_t i = 0; i < length; i++) {
        frames[i] = statement_of(sequence->frames, common, frames[i]);
        if (!frames[i])
            return false;
    }
    Ends ends = ends_of(sequence, common, frames, length);
    if (ends.first == ends.last || !sequence->frames[ends.first - 1].record.place)
        return false;
    bool has_ended = false;
    for (int lap = 0; lap < 2; lap++) { /* the body goes round, so the first lap only finds how it ends */
        for (size_t i = 0; i < length; i++) {
            if (lap && has_ended && frames[i] == ends.first) {
                *offset = i;
                entries++;
            }
            has_ended = frames[i] == ends.last || (has_ended && frames[i] != ends.first);
        }
    }
    return entries == 1;
}
