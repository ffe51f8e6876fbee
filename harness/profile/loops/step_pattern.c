/* Takes the tokens from a trace, and the step from their loops: of all threads together, or of the busiest alone. */
#include "profile/loops/step_pattern.h"

#include "profile/loops/marker.h"
#include "profile/loops/step_choice.h"

#include <sys/param.h>

enum { MAX_TOKENS = 1000000 };

/* Of all operations: for a loop to be named, for its body to be the step, and for the named loops together. */
static const double LEAST_SHOWN = 0.05, LEAST_IN_STEP = 0.25, LEAST_IN_LOOPS = 0.5;

/* Loops that run fewer times do not add up: they may be the kinds of layer in a model that ran once or twice. */
enum { LEAST_REPEATS_TO_ADD = 10 };

/* With a smaller share of exact steps, they are said to vary. */
static const double LEAST_EXACT = 0.75;

/* Threads that take turns hand over only a few times in a step. If they do so more often, and the busiest alone has
 * this much larger a share of steps of one length, they only get in each other's way. */
static const double MOST_HANDOVERS = 4, STEADIER = 0.2;

typedef ARRAY(uint32_t) Threads;

/* The loops of steps in some tokens. */
typedef struct {
    Loops loops;
    LoopList chosen;
    double operations;
} Finding;

static Finding find_in(Tokens tokens, bool has_ends) {
    Finding finding = {loops_find(tokens, has_ends), .operations = (double)tokens_operations(tokens)};
    finding.chosen = choose_step_loops(&finding.loops);
    finding.chosen.count = MIN(finding.chosen.count, MOST_LOOPS);
    if (finding.chosen.count)
        marker_improve(tokens, &finding.loops.items[finding.chosen.items[0] - finding.loops.items].shape);
    return finding;
}

static void finding_free(Finding *finding) {
    loops_free(&finding->loops);
    free(finding->chosen.items);
}

static StepPattern pattern_of(const Finding *finding) {
    StepPattern pattern = {0};
    FOR_EACH (loop, finding->chosen)
        pattern.loops[pattern.loop_count++] =
            (LoopFigures){(double)tokens_operations((*loop)->shape.usual), (double)(*loop)->steps,
                          (double)(*loop)->operations / finding->operations};
    return pattern;
}

static bool explains_enough(const StepPattern *pattern) {
    double share = 0;
    for (const LoopFigures *loop = pattern->loops; loop < pattern->loops + pattern->loop_count; loop++)
        share += loop->share >= LEAST_SHOWN && loop->repeats >= LEAST_REPEATS_TO_ADD ? loop->share : 0;
    return pattern->loops[0].share >= (share >= LEAST_IN_LOOPS ? LEAST_IN_STEP : LEAST_IN_LOOPS);
}

static const Loop *step_loop(const Finding *finding) {
    StepPattern pattern = pattern_of(finding);
    return finding->chosen.count && explains_enough(&pattern) ? finding->chosen.items[0] : NULL;
}

static double steadiness(const Loop *loop) {
    return (double)loop->steps_of_usual_length / (double)loop->steps;
}

static bool is_better_alone(const Loop *alone, const Loop *together, const Threads *threads) {
    if (!alone || !together)
        return alone != NULL;
    double handovers = 0;
    for (size_t i = 1; i < threads->count; i++)
        handovers += threads->items[i] != threads->items[i - 1];
    size_t length = alone->shape.usual.count, mixed_length = together->shape.usual.count;
    return (length > mixed_length && !length_is_alike(length, mixed_length)) ||
           (handovers > MOST_HANDOVERS * (double)together->steps &&
            steadiness(alone) > steadiness(together) + STEADIER);
}

/* All of a short trace, and a stretch from the middle of a long one, of which it says false. */
static bool gather(const Trace *trace, Tokens *tokens, Threads *threads) {
    AUTO(cursor_free) TraceCursor cursor = cursor_start(trace);
    AUTO_FREE Events events = {0};
    bool whole = true;
    for (; cursor_next(&cursor, &events); events.count = 0) {
        if (tokens->count == MAX_TOKENS) {
            whole = false;
            if (cursor.taken > trace->records / 2)
                break;
            tokens->count = threads->count = MAX_TOKENS / 2;
            memcpy(tokens->items, tokens->items + tokens->count, tokens->count * sizeof *tokens->items);
            memcpy(threads->items, threads->items + threads->count, threads->count * sizeof *threads->items);
        }
        if (events.items->token) {
            PUSH(*tokens, events.items->token);
            PUSH(*threads, events.items->thread);
        }
    }
    return whole;
}

/* What fills the middle of a trace may yet be little of the whole. */
static void recount(const Trace *trace, const Finding *finding, StepPattern *pattern) {
    Cutter cutters[MOST_LOOPS];
    size_t count = pattern->loop_count;
    for (size_t i = 0; i < count; i++) {
        cutters[i] = cutter_create(&finding->chosen.items[i]->shape);
        pattern->loops[i].repeats = 0;
    }
    AUTO(cursor_free) TraceCursor cursor = cursor_start(trace);
    AUTO_FREE Events events = {0};
    double operations = 0;
    for (; count && cursor_next(&cursor, &events); events.count = 0) {
        if (!events.items->token || (pattern->one_thread && events.items->thread != pattern->thread))
            continue;
        operations += (double)token_operations(events.items->token);
        for (size_t i = 0; i < count; i++)
            pattern->loops[i].repeats += cutter_feed(&cutters[i], events.items->token).step_length > 0;
    }
    for (size_t i = 0; i < count; i++) {
        pattern->loops[i].share = MIN(pattern->loops[i].repeats * pattern->loops[i].operations / MAX(operations, 1), 1);
        cutter_free(&cutters[i]);
    }
}

static int compare_threads(const void *a, const void *b) {
    return ORDER(*(const uint32_t *)a, *(const uint32_t *)b);
}

static uint32_t busiest_thread(const Tokens *tokens, const Threads *threads) {
    AUTO_FREE Threads sorted = {0};
    for (size_t i = 0; i < threads->count; i++)
        if (tokens->items[i] & TOKEN_HAS_KERNEL)
            PUSH(sorted, threads->items[i]);
    SORT(sorted, compare_threads);
    uint32_t busiest = 0;
    for (size_t i = 0, most = 0; i < sorted.count; i++) {
        if (sorted.items[i] == sorted.items[i - most]) {
            busiest = sorted.items[i];
            most++;
        }
    }
    return busiest;
}

StepPattern step_pattern_find(const Trace *trace) {
    AUTO_FREE Tokens tokens = {0};
    AUTO_FREE Threads threads = {0};
    bool whole = gather(trace, &tokens, &threads);
    bool has_ends = whole && trace_is_whole(trace) && !trace->spool.from_ns && !trace->spool.until_ns;
    AUTO(finding_free) Finding together = find_in(tokens, has_ends), alone = {0};
    uint32_t thread = busiest_thread(&tokens, &threads);
    size_t own = 0;
    for (size_t i = 0; i < tokens.count; i++)
        if (threads.items[i] == thread)
            tokens.items[own++] = tokens.items[i];
    if (own && own < tokens.count)
        alone = find_in(tokens_part(tokens, 0, own), has_ends);
    const Finding *finding = is_better_alone(step_loop(&alone), step_loop(&together), &threads) ? &alone : &together;
    StepPattern pattern = pattern_of(finding);
    pattern.one_thread = finding == &alone;
    pattern.thread = thread;
    if (!whole)
        recount(trace, finding, &pattern);
    if (finding->chosen.count && explains_enough(&pattern)) {
        const Loop *loop = finding->chosen.items[0];
        pattern.shape = loop->shape;
        pattern.shape.usual = tokens_copy(loop->shape.usual);
        pattern.shape.marker = tokens_copy(loop->shape.marker);
        pattern.varies = (double)loop->exact_steps < LEAST_EXACT * (double)loop->steps;
    }
    while (pattern.loop_count && pattern.loops[pattern.loop_count - 1].share < LEAST_SHOWN)
        pattern.loop_count--;
    return pattern;
}

void step_pattern_free(StepPattern *pattern) {
    step_shape_free(&pattern->shape);
}
