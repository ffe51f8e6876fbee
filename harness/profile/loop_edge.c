/* A loop's edge shows where it is left and entered: there the tokens stop following the body, and start to again. */
#include "profile/loop_edge.h"

#include <assert.h>
#include <sys/param.h>

/* Markers are tried on this many steps, and one may lose this part of them. The trial's two ends may cut a step. */
enum { TRIAL_STEPS = 64, TRIAL_LOSS_PART = 32, STRAYS_AT_ENDS = 2 };

/* A token that differs costs as much as this many that agree. One kernel of another form then ends no match. */
enum { MISMATCH_COST = 2 };

/* The edge lies `offset` tokens after the anchor, or up to `width` before that: what follows a loop may begin as its
 * body does. */
typedef struct {
    size_t offset, width;
    bool leaves; /* the loop, and does not just lengthen a step */
} Edge;

typedef ARRAY(Edge) Edges;

static StepShape shape_at_anchor(Tokens tokens, const Anchor *anchor) {
    return (StepShape){tokens_copy(tokens_part(tokens, anchor->end - anchor->period, anchor->period)),
                       tokens_copy(tokens_part(tokens, anchor->end - anchor->length, anchor->length))};
}

/* How far the tokens after `at` follow the body's start, or those before it the body's end. */
static size_t agreement(Tokens tokens, size_t at, Tokens body, bool forward) {
    size_t reach = 0, most = MIN(body.count, forward ? tokens.count - at : at);
    long score = 0, best = 0;
    for (size_t i = 0; i < most; i++) {
        bool same = forward ? tokens.items[at + i] == body.items[i]
                            : tokens.items[at - 1 - i] == body.items[body.count - 1 - i];
        score += same ? 1 : -MISMATCH_COST;
        reach = score > best ? i + 1 : reach;
        best = MAX(best, score);
    }
    return reach;
}

/* One for each place between two usual steps where something else happened, and one for the end of the last. */
static Edges list_edges(Tokens tokens, const StepShape *shape) {
    AUTO(cutter_free) Cutter cutter = cutter_create(shape);
    Edges edges = {0};
    size_t period = shape->usual.count, left_at = 0;
    for (size_t i = 0; i < tokens.count; i++) {
        Cut cut = cutter_feed(&cutter, tokens.items[i]);
        if (cut.length != period || !cut.step_length)
            continue;
        size_t entered_at = i + 1 - period;
        if (left_at && entered_at > left_at && (entered_at - left_at) % period) {
            size_t ahead = agreement(tokens, left_at, shape->usual, true);
            size_t behind = agreement(tokens, entered_at, shape->usual, false);
            bool after_wait = behind < entered_at && tokens.items[entered_at - behind - 1] & TOKEN_WAITS;
            PUSH(edges, (Edge){ahead % period, (ahead + behind) % period,
                               after_wait || !length_is_alike(entered_at - left_at, period)});
        }
        left_at = i + 1;
    }
    PUSH(edges, (Edge){agreement(tokens, left_at, shape->usual, true) % period, period});
    return edges;
}

static int compare_edges(const void *a, const void *b) {
    const Edge *x = a, *y = b;
    return x->offset != y->offset ? ORDER(x->offset, y->offset) : ORDER(x->width, y->width);
}

/* The place that most agree on. If no two do, only the loop's end counts, and a trace may end anywhere. */
static Edge find_edge(Tokens tokens, const StepShape *shape) {
    AUTO_FREE Edges edges = list_edges(tokens, shape);
    Edge best = *LAST(edges);
    SORT(edges, compare_edges);
    for (size_t first = 0, end = 0, most = 1; first < edges.count; first = end) {
        size_t leaving = 0;
        for (; end < edges.count && edges.items[end].offset == edges.items[first].offset; end++)
            leaving += edges.items[end].leaves;
        if (end - first > most) {
            most = end - first;
            best = (Edge){edges.items[first].offset, edges.items[first + (most - 1) / 2].width, 2 * leaving >= most};
        }
    }
    return best;
}

/* The body goes round, so `back` may reach past its start. 1 is the token just before `offset`. */
static Token token_before(Tokens body, size_t offset, size_t back) {
    return body.items[(offset + body.count - back % body.count) % body.count];
}

static bool edge_meets_host(Tokens body, Edge edge) {
    bool meets = false;
    for (size_t back = 1; back <= body.count; back++) {
        Token token = token_before(body, edge.offset, back);
        if (back > edge.width && token & TOKEN_HAS_KERNEL)
            break;
        meets |= (token & TOKEN_MEETS_HOST) != 0;
    }
    for (size_t i = 0; i < body.count && !(body.items[(edge.offset + i) % body.count] & TOKEN_HAS_KERNEL); i++)
        meets |= (body.items[(edge.offset + i) % body.count] & TOKEN_MEETS_HOST) != 0;
    return meets;
}

/* A step ends with a wait if it can, and else starts with its uploads. Gives how far after the anchor that is. */
static size_t choose_cut(Tokens body, Edge edge) {
    size_t width = edge.leaves ? edge.width : body.count, back = 0;
    while (back <= width && !(token_before(body, edge.offset, back + 1) & TOKEN_WAITS))
        back++;
    if (back > width) {
        back = 0;
        while (back <= width && !(token_before(body, edge.offset, back) & TOKEN_UPLOADS &&
                                  !(token_before(body, edge.offset, back + 1) & TOKEN_UPLOADS)))
            back++;
    }
    return (edge.offset + body.count - (back > width ? 0 : back % body.count)) % body.count;
}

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

/* The end of the step makes the surest marker. A short end may also close work that comes every so many steps, as a
 * wait closes the reading of a loss, so a longer one is taken if it loses no step and leaves fewer strays. If the end
 * varies, it is counted off from the anchor. */
static bool choose_marker(Tokens trial, const StepShape *anchored, size_t offset, StepShape *shape) {
    size_t period = shape->usual.count, wanted = count_parts(trial, anchored).steps;
    wanted -= MIN(wanted, 1 + wanted / TRIAL_LOSS_PART);
    Parts best = {MAX(wanted, 1), SIZE_MAX};
    Tokens marker = {0};
    /* The wait of an upload never comes without it. */
    size_t shortest = token_before(shape->usual, 0, 2) & TOKEN_UPLOADS && *LAST(shape->usual) & TOKEN_WAITS ? 2 : 1;
    for (size_t length = shortest; length < 2 * period && best.strays > STRAYS_AT_ENDS; length *= 2) {
        Tokens ending = tokens_part(shape->usual, period - MIN(length, period), MIN(length, period));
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

StepShape shape_at_edge(Tokens tokens, const Anchor *anchor, bool *meets_host) {
    AUTO(step_shape_free) StepShape anchored = shape_at_anchor(tokens, anchor);
    assert(anchored.usual.count > 0 && anchored.usual.count == anchor->period);
    Edge edge = find_edge(tokens, &anchored);
    *meets_host = edge_meets_host(anchored.usual, edge);
    size_t offset = choose_cut(anchored.usual, edge), period = anchor->period;
    StepShape shape = {0};
    for (size_t i = 0; i < period; i++)
        PUSH(shape.usual, anchored.usual.items[(offset + i) % period]);
    size_t reach = TRIAL_STEPS / 2 * period, first = anchor->end - MIN(anchor->end, reach);
    if (choose_marker(tokens_part(tokens, first, MIN(tokens.count - first, 2 * reach)), &anchored, offset, &shape))
        return shape;
    step_shape_free(&shape);
    return shape_at_anchor(tokens, anchor);
}
