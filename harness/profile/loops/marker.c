/* A good marker cuts after every step, and nowhere within the work that comes every so many steps. */
#include "profile/loops/marker.h"

#include <sys/param.h>

/* A marker may lose this part of the trial's steps. The trial's two ends may cut a step. */
enum { TRIAL_LOSS_PART = 32, STRAYS_AT_ENDS = 2 };

/* Up to this length every ending is tried, since other work may share a step's last few copies and waits. */
enum { SHORT_ENDING = 8 };

typedef struct {
    size_t steps, strays; /* a stray is a part that is no step */
} Parts;

static Parts count_parts(Tokens tokens, const StepShape *shape) {
    AUTO(cutter_free) Cutter cutter = cutter_create(shape);
    Parts parts = {0};
    FOR_EACH (token, tokens) {
        Cut cut = cutter_feed(&cutter, *token);
        parts.steps += cut.step_length > 0;
        parts.strays += cut.length && !cut.step_length;
    }
    return parts;
}

static bool cuts_once_a_step(const StepShape *shape) {
    AUTO(cutter_free) Cutter cutter = cutter_create(shape);
    size_t cuts = 0;
    for (int lap = 0; lap < 2; lap++)
        FOR_EACH (token, shape->usual)
            cuts += cutter_feed(&cutter, *token).length && lap == 1;
    return cuts == 1;
}

static size_t next_length(size_t length) {
    return length < SHORT_ENDING ? length + 1 : 2 * length;
}

static Tokens ending_of(Tokens step, size_t length) {
    return tokens_part(step, step.count - MIN(length, step.count), MIN(length, step.count));
}

/* The shortest that occurs once in a step, if any does. The wait of an upload never comes without it. */
static size_t shortest_ending(Tokens step) {
    size_t low = step.count > 1 && LAST(step)[-1] & TOKEN_UPLOADS && *LAST(step) & TOKEN_WAITS ? 2 : 1;
    for (size_t high = step.count; low < high;) {
        size_t middle = MIN((low + high) / 2, 2 * low); /* it is mostly short */
        if (cuts_once_a_step(&(StepShape){step, ending_of(step, middle)}))
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

/* The end of the step makes the surest marker. A short end may also close work that comes every so many steps, as a
 * wait closes the reading of a loss, so a longer one is taken if it loses no step and leaves fewer strays. If the end
 * varies, it is counted off from the anchor. */
bool marker_choose(Tokens trial, const StepShape *anchored, size_t offset, StepShape *shape) {
    size_t period = shape->usual.count, wanted = count_parts(trial, anchored).steps;
    wanted -= MIN(wanted, 1 + wanted / TRIAL_LOSS_PART);
    Parts best = {MAX(wanted, 1), SIZE_MAX};
    Tokens marker = {0};
    for (size_t length = shortest_ending(shape->usual); length < 2 * period && best.strays > STRAYS_AT_ENDS;
         length = next_length(length)) {
        Tokens ending = ending_of(shape->usual, length);
        StepShape tried = {shape->usual, ending};
        Parts parts = cuts_once_a_step(&tried) ? count_parts(trial, &tried) : (Parts){0};
        if (parts.steps >= best.steps && parts.strays + STRAYS_AT_ENDS < best.strays) {
            best = parts;
            marker = ending;
        }
    }
    if (marker.count) {
        shape->marker = tokens_copy(marker);
        return true;
    }
    shape->marker = tokens_copy(anchored->marker);
    shape->closing = *LAST(shape->usual);
    for (size_t i = 0; i < offset; i++)
        shape->closings += anchored->usual.items[i] == shape->closing;
    return count_parts(trial, shape).steps >= MAX(wanted, 1);
}

void marker_improve(Tokens tokens, StepShape *shape) {
    Parts best = count_parts(tokens, shape), parts = {.strays = 1};
    size_t shortest = shortest_ending(shape->usual);
    Tokens marker = {0};
    for (size_t more = 0; parts.strays && more < shape->usual.count; more = next_length(more)) {
        StepShape tried = {shape->usual, ending_of(shape->usual, shortest + more)};
        parts = count_parts(tokens, &tried);
        if (parts.steps >= best.steps && parts.strays <= best.strays &&
            (parts.steps > best.steps || parts.strays < best.strays) && cuts_once_a_step(&tried)) {
            best = parts;
            marker = tried.marker;
        }
    }
    if (marker.count) {
        free(shape->marker.items);
        *shape = (StepShape){shape->usual, tokens_copy(marker)};
    }
}
