#include "profile/loops/tree.h"

#include "profile/loops/description.h"
#include "profile/loops/passes.h"

#include <sys/param.h>

/* Chance saves so many bits in one trial of 32 at most, and three passes through a small model save little more. */
static const double LEAST_SAVED_BITS = 5;

/* Of all operations. A smaller loop changes no verdict, and would only crowd the tree. */
static const double LEAST_SHARE = 0.05;

/* This bounds the memory. The loops of a longer sequence are those of its middle. */
enum { LONGEST_WINDOW = 2000000 };

static void end_run(const Sequence *sequence, Loop *loop, Span run, size_t passes) {
    if (passes < 2)
        return;
    PUSH(loop->runs, run);
    loop->passes_in_runs += passes;
    loop->operations += operations_in(sequence, run);
}

/* A marker that only warm-up has leaves the rest of the run as one pass, longer than the whole loop should be. */
static Loop follow(const Sequence *sequence, Marker marker) {
    Loop loop = {marker, .parent = NO_LOOP};
    AUTO(passes_free) Passes passes = passes_start(sequence, marker, (Span){0, sequence->symbols.count});
    Span run = {0};
    size_t in_run = 0;
    while (passes_next(&passes)) {
        loop.passes += passes.belongs;
        loop.passes_alike += span_length(passes.span) == span_length(marker.body);
        if (passes.belongs && span_length(passes.span) <= marker.count * span_length(marker.body) &&
            2 * passes_guess(&passes, NULL) > span_length(passes.span)) {
            run = (Span){in_run++ ? run.first : passes.span.first, passes.span.end};
            continue;
        }
        end_run(sequence, &loop, run, in_run);
        in_run = 0;
    }
    end_run(sequence, &loop, run, in_run);
    return loop;
}

static bool lies_in(const Spans *inner, const Spans *outer) {
    size_t all = 0, shared = 0, next = 0;
    FOR_EACH (span, *inner) {
        all += span_length(*span);
        while (next < outer->count && outer->items[next].end <= span->first)
            next++;
        for (size_t i = next; i < outer->count && outer->items[i].first < span->end; i++)
            shared += MIN(span->end, outer->items[i].end) - MAX(span->first, outer->items[i].first);
    }
    return 2 * shared > all;
}

static bool is_known(const LoopTree *tree, Marker marker) {
    FOR_EACH (loop, tree->loops)
        if (span_length(loop->marker.body) == span_length(marker.body) &&
            lies_in(&(Spans){&marker.body, 1}, &loop->runs))
            return true;
    return false;
}

/* A library picks several kernels at once for each shape of input, so a step that has one of them foretells the others.
 * Such steps come at no fixed distance, and add no meeting with the host. */
static bool only_groups_passes(const Sequence *sequence, const LoopTree *tree, const Loop *outer) {
    Span body = outer->marker.body;
    FOR_EACH (inner, tree->loops) {
        size_t meetings = meetings_in(sequence, inner->marker.body), passes = 0;
        for (size_t end = body.first + 1; meetings && end <= body.end; end++)
            passes += marker_ends_at(sequence, &inner->marker, end);
        if (passes && 2 * inner->passes >= 3 * outer->passes && passes * meetings >= meetings_in(sequence, body) &&
            !loop_is_regular(outer))
            return true;
    }
    return false;
}

/* An earlier loop that runs about once in a pass of this one was only a worse marker for it. */
static void add_loop(LoopTree *tree, Loop loop) {
    size_t kept = 0;
    FOR_EACH (earlier, tree->loops) {
        if (2 * earlier->passes < 3 * loop.passes && lies_in(&earlier->runs, &loop.runs))
            free(earlier->runs.items);
        else
            tree->loops.items[kept++] = *earlier;
    }
    tree->loops.count = kept;
    PUSH(tree->loops, loop);
}

/* Moves the loops of this parent to `sorted`, each with those inside it. */
static void arrange(LoopTree *found, int parent, LoopTree *sorted, int sorted_parent) { /* NOLINT(misc-no-recursion) */
    for (;;) {
        Loop *largest = NULL;
        FOR_EACH (loop, found->loops)
            if (loop->parent == parent && loop->passes && (!largest || loop->operations > largest->operations))
                largest = loop;
        if (!largest)
            return;
        PUSH(sorted->loops, *largest);
        LAST(sorted->loops)->parent = sorted_parent;
        largest->passes = 0;
        arrange(found, (int)(largest - found->loops.items), sorted, (int)sorted->loops.count - 1);
    }
}

static void nest(LoopTree *tree) {
    FOR_EACH (loop, tree->loops)
        FOR_EACH (outer, tree->loops)
            if (outer->passes < loop->passes && lies_in(&loop->runs, &outer->runs) &&
                (loop->parent == NO_LOOP || outer->passes > tree->loops.items[loop->parent].passes))
                loop->parent = (int)(outer - tree->loops.items);
    LoopTree found = *tree;
    memset(&tree->loops, 0, sizeof tree->loops);
    arrange(&found, NO_LOOP, tree, NO_LOOP);
    free(found.loops.items);
}

/* A marker that also occurs elsewhere in some passes is commoner than an exact one, and must not be taken before it. */
static Marker *more_exact(Description *description, const Loop *loop, double saved_bits, Marker *later, Marker *end) {
    for (; later < end && 2 * loop->passes < 3 * later->count; later++)
        if (later->count <= loop->passes + 1 && description_try(description, *later, false) > saved_bits)
            return later;
    return NULL;
}

/* Gives the later marker that should be tried before this one, if there is any. */
static Marker *try_marker(Description *description, LoopTree *tree, Marker *marker, Marker *end) {
    double saved_bits = is_known(tree, *marker) ? 0 : description_try(description, *marker, false);
    if (saved_bits <= LEAST_SAVED_BITS)
        return NULL;
    Loop loop = follow(description->sequence, *marker);
    bool is_loop = 2 * loop.passes_in_runs > marker->count &&
                   (double)loop.operations > LEAST_SHARE * (double)tree->operations &&
                   !only_groups_passes(description->sequence, tree, &loop);
    bool has_strays = is_loop && loop.passes + 1 < marker->count;
    Marker *better = has_strays ? more_exact(description, &loop, saved_bits, marker + 1, end) : NULL;
    if (!is_loop || better) {
        free(loop.runs.items);
        return better;
    }
    description_try(description, *marker, true);
    add_loop(tree, loop);
    return NULL;
}

LoopTree tree_find(const Sequence *sequence) {
    size_t count = sequence->symbols.count, margin = (count - MIN(count, LONGEST_WINDOW)) / 2;
    Span window = {margin, count - margin};
    LoopTree tree = {.operations = operations_in(sequence, (Span){0, count})};
    AUTO_FREE Markers markers = markers_find(sequence, window);
    AUTO(description_free) Description description = description_by_chance(sequence, window);
    FOR_EACH (marker, markers) {
        for (Marker *better; (better = try_marker(&description, &tree, marker, markers.items + markers.count));) {
            Marker first = *better;
            memmove(marker + 1, marker, (size_t)(better - marker) * sizeof *marker);
            *marker = first;
        }
    }
    for (size_t i = 0; i < span_length(window); i++)
        tree.bits_a_symbol += description.bits[i] / (double)span_length(window);
    nest(&tree);
    return tree;
}

void tree_free(LoopTree *tree) {
    FOR_EACH (loop, tree->loops)
        free(loop->runs.items);
    free(tree->loops.items);
}
