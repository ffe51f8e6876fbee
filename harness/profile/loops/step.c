#include "profile/loops/step.h"

#include "profile/loops/passes.h"

#include <sys/param.h>

/* Two symbols at some distance, and how they occur in the passes of a loop. */
typedef struct {
    Symbol first, second;
    size_t count, passes, seen_until; /* the last is the end of the latest of those passes */
} Pair;

typedef ARRAY(Pair) Pairs;

static int compare_pairs(const void *a, const void *b) {
    const Pair *x = a, *y = b;
    return x->first != y->first ? ORDER(x->first, y->first) : ORDER(x->second, y->second);
}

static Pair pair_in(const Sequence *sequence, Span body, size_t offset, size_t distance) {
    const Symbol *symbols = sequence->symbols.items + body.first;
    return (Pair){symbols[offset % span_length(body)], symbols[(offset + distance) % span_length(body)]};
}

static Pairs pairs_of(const Sequence *sequence, Span body, size_t distance) {
    Pairs all = {0};
    for (size_t i = 0; i < span_length(body); i++)
        PUSH(all, pair_in(sequence, body, i, distance));
    SORT(all, compare_pairs);
    return all;
}

static Pair *find_pair(const Pairs *all, Pair wanted) {
    return all->count ? bsearch(&wanted, all->items, all->count, sizeof wanted, compare_pairs) : NULL;
}

static Pairs count_neighbours(const Sequence *sequence, const Loop *loop) {
    Pairs all = pairs_of(sequence, loop->marker.body, 1);
    AUTO(passes_free) Passes passes = passes_start(sequence, loop->marker, (Span){0, sequence->symbols.count});
    while (passes_next(&passes)) {
        for (size_t i = MAX(passes.span.first, 1); passes.belongs && i < passes.span.end; i++) {
            Pair *known = find_pair(&all, (Pair){sequence->symbols.items[i - 1], sequence->symbols.items[i]});
            if (!known)
                continue;
            known->passes += known->seen_until != passes.span.end;
            known->seen_until = passes.span.end;
            known->count++;
        }
    }
    return all;
}

/* Whether it stands in the place of one of the inner body's kernels, and not between two of them. */
static bool is_form(const Sequence *sequence, Span body, size_t at, const Pairs *around_one, const Pairs *neighbours) {
    Pair around = pair_in(sequence, body, at - 1, 2);
    return !(token_in(sequence, body, at) & TOKEN_MEETS_HOST) && find_pair(around_one, around) &&
           !find_pair(neighbours, around);
}

/* The longest stretch of the outer body that is left to the inner loop, as offsets that may go round. The outer loop's
 * own work shows in neighbours that most of its passes have, and have once. They must not be the inner body's, even
 * with another form of one kernel. */
static Span inner_stretch(const Sequence *sequence, const Loop *outer, const Loop *inner) {
    AUTO_FREE Pairs all = count_neighbours(sequence, outer), neighbours = pairs_of(sequence, inner->marker.body, 1),
                    around_one = pairs_of(sequence, inner->marker.body, 2);
    Span body = outer->marker.body, longest = {0};
    size_t length = span_length(body), entered = 0;
    for (size_t i = 2 * length; i < 4 * length; i++) {
        const Pair *pair = find_pair(&all, pair_in(sequence, body, i - 1, 1));
        if (!pair || (double)pair->passes < MOST * (double)MAX(outer->passes, pair->count) ||
            find_pair(&neighbours, *pair) ||
            (is_form(sequence, body, i - 1, &around_one, &neighbours) &&
             find_pair(&neighbours, pair_in(sequence, body, i, 1))) ||
            (is_form(sequence, body, i, &around_one, &neighbours) &&
             find_pair(&neighbours, pair_in(sequence, body, i - 2, 1))))
            continue;
        if (entered && i - entered > span_length(longest))
            longest = (Span){entered, i};
        entered = i;
    }
    return longest.end ? longest : (Span){0, length};
}

static unsigned flags_in(const Sequence *sequence, Span body, Span offsets) {
    unsigned flags = 0;
    for (size_t i = offsets.first; i < offsets.end; i++)
        flags |= token_in(sequence, body, i) & TOKEN_FLAGS;
    return flags;
}

static unsigned flags_after_kernels(const Sequence *sequence, Span body, Span offsets) {
    size_t first = offsets.end;
    while (first > offsets.first && !(token_in(sequence, body, first - 1) & TOKEN_HAS_KERNEL))
        first--;
    return flags_in(sequence, body, (Span){first, offsets.end});
}

/* Whether the stretch ends with the symbols that it began with, and those are not whole passes. */
static bool ends_overlap(const Sequence *sequence, Span body, Span stretch, size_t overlap) {
    for (size_t i = 0; i < overlap; i++)
        if (token_in(sequence, body, stretch.first + i) != token_in(sequence, body, stretch.end - overlap + i))
            return false;
    return token_in(sequence, body, stretch.end - overlap - 1) != token_in(sequence, body, stretch.end - 1);
}

/* The work around an inner loop may start or end as a pass does. The ends of the stretch then overlap, and its passes
 * end anywhere in that part, or among the copies and waits on either side. */
static bool passes_end_at_host(const Sequence *sequence, Span body, Span stretch, size_t pass_length) {
    size_t overlap = pass_length - 1;
    while (overlap && !ends_overlap(sequence, body, stretch, overlap))
        overlap--;
    size_t end = stretch.first + overlap;
    while (end < stretch.end && !(token_in(sequence, body, end) & TOKEN_HAS_KERNEL))
        end++;
    return (flags_in(sequence, body, (Span){stretch.first, end}) | flags_after_kernels(sequence, body, stretch)) &
           TOKEN_MEETS_HOST;
}

/* Where the work around the inner loop ends, if it comes within a pass of the trace's end; or else 0. */
static size_t last_break(const Sequence *sequence, Span body, Span around) {
    size_t due = around.first, at = sequence->symbols.count - span_length(body) + 1;
    for (; sequence->has_ends && at < sequence->symbols.count && due < around.end; at++)
        due = token_at(sequence, at) == token_in(sequence, body, due) ? due + 1 : around.first;
    return span_length(around) && due == around.end ? at : 0;
}

/* A log reads, then resets a sum and does not wait for that. Were it the start of a pass, a whole one would follow. */
static bool reads_and_resets(const Sequence *sequence, Span body, Span around) {
    return token_in(sequence, body, around.first) & TOKEN_DOWNLOADS &&
           !(flags_after_kernels(sequence, body, around) & TOKEN_MEETS_HOST) && last_break(sequence, body, around);
}

/* A program ends between two steps. So a loop of fixed length is no part of one if its last run is a short one. */
static bool ends_in_short_run(const Sequence *sequence, Span body, Span around, size_t pass_length) {
    size_t from = last_break(sequence, body, around), left = sequence->symbols.count - from, same = 0;
    while (from && same < left && token_at(sequence, from + same) == token_in(sequence, body, around.end + same))
        same++;
    size_t run = span_length(body) - span_length(around), missing = run - MIN(same, run);
    return pass_length && same >= pass_length && left - same < missing && missing % pass_length == 0;
}

static bool has_several_kernels(const Sequence *sequence, Span pass) {
    Token kernel = 0;
    for (size_t i = pass.first; i < MIN(pass.end, sequence->symbols.count); i++) {
        Token token = token_at(sequence, i);
        if (token & TOKEN_GRAPH || (kernel && token & TOKEN_HAS_KERNEL && token != kernel))
            return true;
        kernel = token & TOKEN_HAS_KERNEL ? token : kernel;
    }
    return false;
}

/* One kernel that is launched again and again is a burst within a step, whatever comes between. */
static bool is_burst(const Sequence *sequence, Span body) {
    return !has_several_kernels(sequence, body) ||
           !has_several_kernels(sequence, (Span){body.end, body.end + span_length(body)});
}

/* Steps come from one place in the program, whereas each layer is a module or a line of its own. */
static bool stacks_show_layers(const Sequence *sequence, const Marker *marker) {
    long votes = 0;
    const KnownStack *before = NULL;
    FOR_EACH (stack, sequence->stacks) {
        if (!marker_ends_at(sequence, marker, stack->position + 1))
            continue;
        if (before && stack->position - before->position < 2 * span_length(marker->body))
            votes += stack->frame == before->frame ? -1 : 1;
        before = stack;
    }
    return votes > 1; /* the set-up alone may give one */
}

/* What a program captured and replays again and again is its step. Layers would each have a graph of their own, since
 * their weights differ. */
static bool replays_again(const Sequence *sequence, const Loop *outer, const Loop *inner) {
    Span pass = inner->marker.body;
    return flags_in(sequence, pass, (Span){0, span_length(pass)}) & TOKEN_GRAPH &&
           sequence->replay_distance < MOST * (double)span_length(outer->marker.body);
}

static bool inner_is_step(const Sequence *sequence, const Loop *outer, const Loop *inner) {
    Span body = outer->marker.body, stretch = inner_stretch(sequence, outer, inner);
    Span around = {stretch.end, stretch.first + span_length(body)};
    size_t pass_length = span_length(inner->marker.body);
    double filled = (double)span_length(stretch) / (double)span_length(body);
    bool is_one_stretch = filled >= MOST && span_length(stretch) >= pass_length;
    if (loop_operations(inner) * (double)inner->passes <
        MOST * (is_one_stretch ? filled : 1) * (double)outer->operations)
        return false;
    unsigned flags = flags_in(sequence, body, around),
             ending = flags_after_kernels(sequence, body, (Span){stretch.first, around.end});
    if (!(flags & TOKEN_GRAPH) && replays_again(sequence, outer, inner))
        return true;
    if (is_burst(sequence, inner->marker.body) ||
        (!span_length(around) && loop_is_regular(outer) && !loop_is_regular(inner)))
        return false;
    if (is_one_stretch && loop_is_regular(outer) && ends_in_short_run(sequence, body, around, pass_length))
        return true;
    if (!meetings_in(sequence, inner->marker.body))
        return is_one_stretch && !(flags & TOKEN_UPLOADS) &&
               (ending & TOKEN_DOWNLOADS ||
                (loop_is_regular(outer) ? reads_and_resets(sequence, body, around) : !span_length(around)));
    return !is_one_stretch || ending & TOKEN_MEETS_HOST || !(flags & TOKEN_MEETS_HOST) ||
           passes_end_at_host(sequence, body, stretch, pass_length);
}

int step_choose(const Sequence *sequence, const LoopTree *tree) {
    size_t in_loops = 0, step = 0;
    FOR_EACH (loop, tree->loops)
        in_loops += loop->parent == NO_LOOP ? loop->operations : 0;
    if (2 * in_loops <= tree->operations)
        return NO_LOOP;
    const Loop *loops = tree->loops.items;
    while (step + 1 < tree->loops.count && loops[step + 1].parent == (int)step &&
           !stacks_show_layers(sequence, &loops[step + 1].marker) &&
           inner_is_step(sequence, &loops[step], &loops[step + 1]))
        step++;
    return (int)step;
}
