/* Twelve layers and a head look much like ten steps and a log. The outer loop is the safer choice, since it accounts
 * for everything. So the inner one is taken only if it accounts for most of the outer, and shows that it is a step.
 * docs/profile.md lists the signs. */
#include "profile/loops/step_choice.h"

#include <sys/param.h>

/* The share of the outer body that the inner loop must hold. Twice is weak evidence of a loop, and needs more. */
static const double MOST_OF_IT = 2.0 / 3, NEARLY_ALL = 0.9, ALL_BUT_THE_ENDS = 0.97;

/* From so many repeats, other loops of steps beside this one count towards that share, as evaluation does. */
enum { PHASE_REPEATS = 8 };

/* A body is a program's worth of work if it has so many different kernels, and with layers so many launches too. */
enum { FEW_KERNELS = 2, VARIED_KERNELS = 8, LAYERED_LAUNCHES = 32, LEAST_LAYERS = 4 };
static const double LEAST_IN_LAYERS = 0.25;

/* No model has so many layers, or so many launches if its layers meet the host. A recurrent one may repeat more. */
enum { MOST_LAYERS = 128, MOST_LAUNCHES = 5000, MOST_RECURRENCES = 500 };

/* People log every 10, 25 or 100 steps, and stack 6, 12 or 32 layers. */
enum { ROUND_NUMBER = 5, LEAST_BETWEEN_LOGS = 10 };

/* An inner loop within one body of an outer one. */
typedef struct {
    size_t repeats;
    double share;
    bool follows_wait; /* it starts again right after the outer body's other work has ended in a wait */
} Nesting;

/* The body goes round three times, so that the count for the last has its steps whole. */
static Nesting nesting_of(const Loop *inner, const Loop *outer) {
    AUTO(cutter_free) Cutter cutter = cutter_create(&inner->shape);
    Tokens body = outer->shape.usual;
    size_t repeats = 0, operations = 0, entries = 0, after_waits = 0, last_end = 0;
    for (size_t i = 0; i < 3 * body.count; i++) {
        Cut cut = cutter_feed(&cutter, body.items[i % body.count]);
        if (cut.step_length && i >= 2 * body.count) {
            bool enters = i - cut.step_length != last_end;
            repeats++;
            operations += cut.usual_operations;
            entries += enters;
            after_waits += enters && body.items[(i - cut.step_length) % body.count] & TOKEN_WAITS;
        }
        last_end = cut.step_length ? i : last_end;
    }
    return (Nesting){repeats, (double)operations / (double)tokens_operations(body),
                     after_waits && after_waits == entries};
}

static size_t different_kernels(const Loop *loop) {
    AUTO_FREE Tokens distinct = tokens_distinct(loop->shape.usual);
    return tokens_with(distinct, TOKEN_HAS_KERNEL);
}

static bool is_varied(const Loop *loop) {
    return different_kernels(loop) >= VARIED_KERNELS;
}

static bool has_layers(const Loops *loops, const Loop *loop) {
    if (loop->shape.usual.count < LAYERED_LAUNCHES || !is_varied(loop))
        return false;
    for (const Loop *layer = loops->items; layer < loop; layer++) {
        if (layer->shape.usual.count == 1 || tokens_with(layer->shape.usual, TOKEN_WAITS))
            continue;
        Nesting nesting = nesting_of(layer, loop);
        if (nesting.repeats >= LEAST_LAYERS && nesting.share >= LEAST_IN_LAYERS)
            return true;
    }
    return false;
}

/* Whether the outer body has more tokens with these flags than the repeats of the inner one bring. */
static bool adds(const Loop *inner, const Loop *outer, Nesting nesting, unsigned flags) {
    return tokens_with(outer->shape.usual, flags) > nesting.repeats * tokens_with(inner->shape.usual, flags);
}

/* A model has something before its first layer. A loop that logs has nothing between the log and its next step. */
static bool only_logs(const Loop *inner, const Loop *outer, Nesting nesting) {
    return nesting.follows_wait && nesting.repeats >= LEAST_BETWEEN_LOGS && nesting.repeats % ROUND_NUMBER == 0 &&
           (adds(inner, outer, nesting, TOKEN_HAS_KERNEL) ? different_kernels(inner) > 1 : is_varied(inner));
}

static bool shows_it_is_a_step(const Loops *loops, const Loop *inner, const Loop *outer, Nesting nesting) {
    Tokens body = inner->shape.usual;
    bool only_forms_change = !adds(inner, outer, nesting, TOKEN_ANY) &&
                             !adds(inner, outer, nesting, TOKEN_MEETS_HOST) && nesting.share >= NEARLY_ALL;
    if (only_forms_change || inner->meets_host || only_logs(inner, outer, nesting))
        return true;
    size_t meetings = tokens_with(body, TOKEN_MEETS_HOST);
    if (meetings && (tokens_with(outer->shape.usual, TOKEN_MEETS_HOST) == nesting.repeats * meetings ||
                     nesting.repeats > MOST_LAYERS || outer->shape.usual.count > MOST_LAUNCHES))
        return true;
    if (!adds(inner, outer, nesting, TOKEN_HAS_KERNEL) &&
        (tokens_with(body, TOKEN_GRAPH) || (adds(inner, outer, nesting, TOKEN_DOWNLOADS) && is_varied(inner))))
        return true;
    return (nesting.repeats >= MOST_RECURRENCES && is_varied(inner)) || has_layers(loops, inner);
}

static bool lie_apart(const Loops *loops, const Loop *a, const Loop *b) {
    return !loop_lies_in(loops, a, b->covered) && !loop_lies_in(loops, b, a->covered);
}

/* The largest share that another loop of steps has beside this one. */
static double share_beside(const Loops *loops, const Loop *inner, const Loop *outer) {
    double share = 0;
    for (const Loop *other = loops->items; other < outer; other++) {
        if (!lie_apart(loops, inner, other))
            continue;
        Nesting nesting = nesting_of(other, outer);
        if (nesting.repeats > 1 && nesting.share > share && shows_it_is_a_step(loops, other, outer, nesting))
            share = nesting.share;
    }
    return share;
}

/* A common kernel, or a wait, may cut a steady step into parts that are only roughly alike. Among few kernels, one that
 * differs is no mere change of form. */
static bool is_rough_part(const Loop *inner, const Loop *outer, Nesting nesting) {
    double matched = nesting.share * (double)tokens_operations(outer->shape.usual);
    if (2 * outer->exact_steps <= outer->steps)
        return false;
    if (different_kernels(inner) <= FEW_KERNELS && (double)inner->intact_steps < NEARLY_ALL * (double)inner->steps)
        return true;
    return !inner->meets_host &&
           matched < NEARLY_ALL * (double)(nesting.repeats * tokens_operations(inner->shape.usual));
}

static bool inner_is_step(const Loops *loops, const Loop *inner, const Loop *outer, Nesting nesting) {
    if (nesting.repeats < 2 || is_rough_part(inner, outer, nesting) ||
        !shows_it_is_a_step(loops, inner, outer, nesting))
        return false;
    double share = MIN(nesting.share, (double)inner->operations / (double)outer->operations); /* in all, at most */
    return share >= (nesting.repeats == 2 ? NEARLY_ALL : MOST_OF_IT) ||
           (nesting.repeats >= PHASE_REPEATS && share + share_beside(loops, inner, outer) >= MOST_OF_IT);
}

/* Where kernels vary, some stretches of several steps are alike by chance. Those explain less than the step does. */
static bool is_chance(const Loops *loops, const Loop *inner, const Loop *outer) {
    if ((double)outer->operations >= ALL_BUT_THE_ENDS * (double)inner->operations ||
        !loop_lies_in(loops, outer, inner->covered))
        return false;
    return inner->meets_host || 2 * outer->steps_on_time <= outer->steps ||
           2 * loop_tokens_outside(loops, outer, inner->covered) < outer->steps;
}

/* Whether it is mostly a part of longer steps. If not, marks the loops that are only its outer rhythms. */
static bool is_layer(const Loops *loops, const Loop *inner, bool *is_rhythm) {
    AUTO_FREE uint64_t *in_longer_steps = allocate(loops->words, sizeof *in_longer_steps);
    AUTO_FREE LoopList rhythms = {0};
    for (const Loop *outer = inner + 1; outer < loops->items + loops->count; outer++) {
        if (is_rhythm[outer - loops->items])
            continue;
        if (is_chance(loops, inner, outer) || inner_is_step(loops, inner, outer, nesting_of(inner, outer)))
            PUSH(rhythms, outer);
        else
            for (size_t i = 0; i < loops->words; i++)
                in_longer_steps[i] |= outer->covered[i];
    }
    if (loop_lies_in(loops, inner, in_longer_steps))
        return true;
    FOR_EACH (rhythm, rhythms)
        is_rhythm[*rhythm - loops->items] = true;
    return false;
}

static int compare_operations(const void *a, const void *b) {
    const Loop *x = *(const Loop *const *)a, *y = *(const Loop *const *)b;
    return x->operations != y->operations ? ORDER(y->operations, x->operations) : ORDER(x, y);
}

LoopList choose_step_loops(const Loops *loops) {
    AUTO_FREE bool *is_rhythm = allocate(loops->count, sizeof *is_rhythm);
    AUTO_FREE LoopList candidates = {0};
    FOR_EACH (loop, *loops)
        if (!is_rhythm[loop - loops->items] && !is_layer(loops, loop, is_rhythm))
            PUSH(candidates, loop);
    SORT(candidates, compare_operations);
    LoopList chosen = {0};
    FOR_EACH (candidate, candidates) {
        bool apart = true;
        FOR_EACH (earlier, chosen)
            apart = apart && lie_apart(loops, *candidate, *earlier);
        if (apart)
            PUSH(chosen, *candidate);
    }
    return chosen;
}
