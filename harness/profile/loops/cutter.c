/* A part is a step if it is about as long as the usual one and has mostly the same tokens, in any order. So kernels may
 * change form, and come and go. At any other length, it is one if only its inner loops ran for longer or shorter,
 * or if it is the usual step with other work in its middle. */
#include "profile/loops/cutter.h"

#include <sys/param.h>

/* A step's length may be off by this part of the usual one, and this share of its tokens must be usual. */
enum { VARIATION_PART = 4, SHORTEST_VARYING = 3 };
static const double LEAST_LIKENESS = 0.6;

void step_shape_free(StepShape *shape) {
    free(shape->usual.items);
    free(shape->marker.items);
    *shape = (StepShape){0};
}

bool length_is_alike(size_t length, size_t usual) {
    return MAX(length, usual) - MIN(length, usual) <= MAX(usual / VARIATION_PART, (size_t)(usual >= SHORTEST_VARYING));
}

/* The search of Knuth, Morris and Pratt. */
static size_t advance(const Cutter *cutter, size_t matched, Token token) {
    Tokens marker = cutter->shape->marker;
    while (matched && (matched == marker.count || marker.items[matched] != token))
        matched = cutter->fallbacks[matched];
    return matched + (marker.items[matched] == token);
}

Cutter cutter_create(const StepShape *shape) {
    Cutter cutter = {shape, allocate(shape->marker.count + 1, sizeof(size_t)), tokens_distinct(shape->usual),
                     .last_length = shape->usual.count};
    for (size_t i = 1; i < shape->marker.count; i++)
        cutter.fallbacks[i + 1] = advance(&cutter, cutter.fallbacks[i], shape->marker.items[i]);
    cutter.counts = allocate(cutter.kinds.count + 1, sizeof(size_t));
    cutter.unmatched = allocate(cutter.kinds.count + 1, sizeof(size_t));
    FOR_EACH (token, shape->usual)
        cutter.counts[tokens_find(cutter.kinds, *token)]++;
    return cutter;
}

void cutter_restart(Cutter *cutter) {
    cutter->matched = cutter->awaited = cutter->since_cut = cutter->recent.count = 0;
}

void cutter_free(Cutter *cutter) {
    free(cutter->fallbacks);
    free(cutter->kinds.items);
    free(cutter->counts);
    free(cutter->unmatched);
    free(cutter->recent.items);
}

typedef struct {
    size_t length, tokens, operations; /* the last two are those shared with the usual step; none unless it is a step */
    bool exact;
} Likeness;

static Likeness likeness_of_last(Cutter *cutter, size_t length) {
    Tokens usual = cutter->shape->usual, part = tokens_part(cutter->recent, cutter->recent.count - length, length);
    if (length == usual.count && memcmp(part.items, usual.items, length * sizeof(Token)) == 0)
        return (Likeness){length, length, tokens_operations(usual), true};
    Likeness likeness = {length};
    bool shares_kernel = false;
    memcpy(cutter->unmatched, cutter->counts, (cutter->kinds.count + 1) * sizeof(size_t));
    FOR_EACH (token, part) {
        size_t *left = &cutter->unmatched[tokens_find(cutter->kinds, *token)];
        if (!*left)
            continue;
        --*left;
        likeness.tokens++;
        likeness.operations += token_operations(*token);
        shares_kernel |= *token & TOKEN_HAS_KERNEL;
    }
    return shares_kernel && (double)likeness.tokens >= LEAST_LIKENESS * (double)MIN(length, usual.count)
               ? likeness
               : (Likeness){0};
}

/* It has the usual kinds of token and no others, and once only what the usual step has once. */
static Likeness likeness_if_stretched(Cutter *cutter, size_t length) {
    size_t *seen = memset(cutter->unmatched, 0, (cutter->kinds.count + 1) * sizeof(size_t));
    Tokens part = tokens_part(cutter->recent, cutter->recent.count - length, length);
    FOR_EACH (token, part)
        seen[tokens_find(cutter->kinds, *token)]++;
    bool same = !seen[cutter->kinds.count];
    for (size_t i = 0; same && i < cutter->kinds.count; i++)
        same = cutter->counts[i] == 1 ? seen[i] == 1 : seen[i] > 1;
    return same ? (Likeness){length, length, tokens_operations(part)} : (Likeness){0};
}

/* It starts as the usual step does, and after other work, if any, has all the rest of it. */
static bool holds_usual_step(const Cutter *cutter, size_t length) {
    Tokens usual = cutter->shape->usual;
    if (length < usual.count || length > MAX_STEP_TOKENS)
        return false;
    Tokens part = tokens_part(cutter->recent, cutter->recent.count - length, length);
    size_t before = 0;
    while (before < usual.count && part.items[before] == usual.items[before])
        before++;
    size_t after = usual.count - before;
    return memcmp(part.items + length - after, usual.items + before, after * sizeof(Token)) == 0;
}

/* A step that keeps growing is held against the one before it. */
static Cut judge_part(Cutter *cutter) {
    size_t length = cutter->since_cut, usual = cutter->shape->usual.count;
    bool fits = length <= MAX_STEP_TOKENS &&
                (length_is_alike(length, usual) || (length > usual && length_is_alike(length, cutter->last_length)));
    Likeness whole = fits ? likeness_of_last(cutter, length) : (Likeness){0};
    if (!fits && length <= MAX_STEP_TOKENS && length >= cutter->kinds.count)
        whole = likeness_if_stretched(cutter, length);
    Likeness end = length > usual ? likeness_of_last(cutter, usual) : (Likeness){0};
    Likeness step = end.tokens >= whole.tokens ? end : whole;
    cutter->last_length = step.length ? step.length : cutter->last_length;
    bool intact = step.exact || holds_usual_step(cutter, length);
    if (intact && !step.length)
        step = (Likeness){length, usual, tokens_operations(cutter->shape->usual)};
    cutter->since_cut = cutter->recent.count = 0;
    return (Cut){length, step.length, step.operations, step.exact, intact};
}

Cut cutter_feed(Cutter *cutter, Token token) {
    const StepShape *shape = cutter->shape;
    if (!shape->marker.count)
        return (Cut){0};
    if (cutter->recent.count == 2 * (size_t)MAX_STEP_TOKENS) {
        memcpy(cutter->recent.items, cutter->recent.items + MAX_STEP_TOKENS, MAX_STEP_TOKENS * sizeof(Token));
        cutter->recent.count = MAX_STEP_TOKENS;
    }
    PUSH(cutter->recent, token);
    cutter->since_cut++;
    bool closes = cutter->awaited && token == shape->closing && --cutter->awaited == 0;
    cutter->matched = advance(cutter, cutter->matched, token);
    if (cutter->matched == shape->marker.count) {
        cutter->awaited = shape->closings;
        closes |= !shape->closings;
    }
    return closes ? judge_part(cutter) : (Cut){0};
}
