/* Tries the anchors in turn, and keeps the loops that are neither chance nor known already. */
#include "profile/loops/loops.h"

#include "profile/loops/loop_edge.h"

#include <sys/param.h>

/* Each try reads all tokens a few times. */
enum { MOST_TRIES = 64, MOST_FAILURES_OF_A_LENGTH = 3 };

enum { LEAST_STEPS = 3, WORD_BITS = 64 };

/* Any long stretch has about the tokens of any other, and among many anchors some keep their distance by chance. So a
 * third of the steps must agree with the one before in this share of their places; or else there must be so many steps,
 * and this share of the cuts must end one. */
static const double LEAST_AGREEMENT = 0.75, LEAST_REGULARITY = 0.8;
enum { AGREEING_PART = 3, MANY_STEPS = 12 };

/* And this share of the steps must follow straight on the one before. */
static const double LEAST_FOLLOWING = 0.6;

static void loop_free(Loop *loop) {
    step_shape_free(&loop->shape);
    free(loop->covered);
}

void loops_free(Loops *loops) {
    FOR_EACH (loop, *loops)
        loop_free(loop);
    free(loops->items);
}

size_t loop_tokens_outside(const Loops *loops, const Loop *loop, const uint64_t *others) {
    size_t count = 0;
    for (size_t i = 0; i < loops->words; i++)
        count += (size_t)__builtin_popcountll(loop->covered[i] & ~others[i]);
    return count;
}

bool loop_lies_in(const Loops *loops, const Loop *loop, const uint64_t *others) {
    return 2 * loop_tokens_outside(loops, loop, others) <= loop->tokens;
}

/* Their starts are held against each other up to the best place, and from there their ends. */
static bool agree_in_order(Tokens a, Tokens b) {
    size_t length = MIN(a.count, b.count), same = 0;
    const Token *a_end = a.items + a.count - length, *b_end = b.items + b.count - length;
    for (size_t i = 0; i < length; i++)
        same += a_end[i] == b_end[i];
    size_t most = same;
    for (size_t i = 0; i < length; i++) {
        same = same + (a.items[i] == b.items[i]) - (a_end[i] == b_end[i]);
        most = MAX(most, same);
    }
    /* One kernel may change form in even the shortest step. */
    return (double)most >= LEAST_AGREEMENT * (double)length || (most + 1 == length && most > 1);
}

/* False if it is no loop. */
static bool measure_loop(Tokens tokens, Loop *loop) {
    AUTO(cutter_free) Cutter cutter = cutter_create(&loop->shape);
    Tokens last = {0};
    size_t cuts = 0, agreeing = 0, following = 0;
    for (size_t end = 1; end <= tokens.count; end++) {
        Cut cut = cutter_feed(&cutter, tokens.items[end - 1]);
        cuts += cut.length > 0;
        if (!cut.step_length)
            continue;
        Tokens step = tokens_part(tokens, end - cut.step_length, cut.step_length);
        for (size_t i = end - step.count; i < end; i++)
            loop->covered[i / WORD_BITS] |= UINT64_C(1) << i % WORD_BITS;
        loop->steps++;
        loop->steps_on_time += cut.length == loop->shape.usual.count;
        loop->tokens += step.count;
        loop->exact_steps += cut.exact;
        loop->intact_steps += cut.intact;
        loop->steps_of_usual_length += step.count == loop->shape.usual.count;
        loop->operations += tokens_operations(step);
        agreeing += last.count && agree_in_order(last, step);
        following += length_is_alike(cut.length, step.count);
        last = step;
    }
    return loop->steps >= LEAST_STEPS && (double)(following + 1) >= LEAST_FOLLOWING * (double)loop->steps &&
           (AGREEING_PART * agreeing >= loop->steps ||
            (loop->steps >= MANY_STEPS && (double)loop->steps >= LEAST_REGULARITY * (double)cuts));
}

static bool is_known(const Loops *loops, const Anchor *anchor) {
    size_t middle = anchor->end - 1 - anchor->period / 2;
    FOR_EACH (loop, *loops)
        if (length_is_alike(anchor->period, loop->shape.usual.count) &&
            loop->covered[middle / WORD_BITS] >> middle % WORD_BITS & 1)
            return true;
    return false;
}

static size_t count_alike(const Anchors *failed, const Anchor *anchor) {
    size_t count = 0;
    FOR_EACH (other, *failed)
        count += length_is_alike(anchor->period, other->period);
    return count;
}

/* Another anchor may have led to the same loop. */
static Loop *find_same(const Loops *loops, const Loop *loop) {
    FOR_EACH (other, *loops)
        if (length_is_alike(loop->tokens / loop->steps, other->tokens / other->steps) &&
            loop_lies_in(loops, loop, other->covered))
            return other;
    return NULL;
}

static size_t distance_from_mean(const Loop *loop) {
    size_t mean = loop->tokens / loop->steps, usual = loop->shape.usual.count;
    return MAX(mean, usual) - MIN(mean, usual);
}

/* Takes the loop if it is new. Of two that are the same, keeps the first, unless its example is an odd one. */
static bool add_loop(Loops *loops, Loop *loop) {
    Loop *same = find_same(loops, loop);
    if (!same) {
        PUSH(*loops, *loop);
    } else if (2 * distance_from_mean(loop) < distance_from_mean(same) && loop->steps >= same->steps &&
               loop->steps_on_time >= same->steps_on_time) {
        Loop odd = *same;
        *same = *loop;
        *loop = odd;
    }
    return !same;
}

static int compare_lengths(const void *a, const void *b) {
    const Loop *x = a, *y = b;
    return x->shape.usual.count != y->shape.usual.count ? ORDER(x->shape.usual.count, y->shape.usual.count)
                                                        : ORDER(y->operations, x->operations);
}

Loops loops_find(Tokens tokens, bool has_ends) {
    AUTO_FREE Anchors anchors = anchors_find(tokens), failed = {0};
    Loops loops = {.words = tokens.count / WORD_BITS + 1};
    FOR_EACH (anchor, anchors) {
        if (loops.count + failed.count == MOST_TRIES)
            break;
        if (is_known(&loops, anchor) || count_alike(&failed, anchor) >= MOST_FAILURES_OF_A_LENGTH ||
            !tokens_with(tokens_part(tokens, anchor->end - anchor->period, anchor->period), TOKEN_HAS_KERNEL))
            continue;
        Loop loop = {.covered = allocate(loops.words, sizeof(uint64_t))};
        loop.shape = shape_at_edge(tokens, anchor, has_ends, &loop.meets_host);
        if (!measure_loop(tokens, &loop) || !add_loop(&loops, &loop)) {
            PUSH(failed, *anchor);
            loop_free(&loop);
        }
    }
    SORT(loops, compare_lengths);
    return loops;
}
