/* What the search for loops sees of a trace: a symbol for each call that launches or waits, equal for equal tokens. */
#pragma once

#include "common/memory.h"
#include "profile/events/stacks.h"
#include "profile/events/tokens.h"

/* What "most" means in this room, where half would not do: of two inner loops that share a pass, as the forward and
 * backward layers do, the larger has a little more than half. */
#define MOST (2.0 / 3)

typedef uint32_t Symbol;
typedef ARRAY(Symbol) Symbols;

typedef struct {
    size_t position;
    uint32_t frame;
} KnownStack;

typedef struct {
    Symbols symbols;
    ARRAY(Token) tokens;        /* of each different symbol */
    bool has_ends;              /* it starts and stops where the program chose, and not at some moment */
    double replay_distance;     /* the median from a replay to the next of the same graph, or NaN */
    ARRAY(KnownStack) stacks;   /* of the few positions that have one, in order */
    const SpooledFrame *frames; /* that those stacks are made of */
} Sequence;

/* Positions in a sequence, from `first` up to `end`. */
typedef struct {
    size_t first, end;
} Span;

typedef ARRAY(Span) Spans;

static inline size_t span_length(Span span) {
    return span.end - span.first;
}

static inline Token token_at(const Sequence *sequence, size_t position) {
    return sequence->tokens.items[sequence->symbols.items[position]];
}

/* A loop's body goes round, so the offset may lie beyond it. */
static inline Token token_in(const Sequence *sequence, Span body, size_t offset) {
    return token_at(sequence, body.first + offset % span_length(body)); /* NOLINT(*DivideZero): no body is empty */
}

/* To meet the host is to wait for the GPU, or to copy to or from the host. */
static inline size_t meetings_in(const Sequence *sequence, Span span) {
    size_t meetings = 0;
    for (size_t i = span.first; i < span.end; i++)
        meetings += (token_at(sequence, i) & TOKEN_MEETS_HOST) != 0;
    return meetings;
}

static inline size_t operations_in(const Sequence *sequence, Span span) {
    size_t operations = 0;
    for (size_t i = span.first; i < span.end; i++)
        operations += token_operations(token_at(sequence, i));
    return operations;
}
