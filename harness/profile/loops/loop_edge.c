/* A loop's edge shows where it is left and entered: there the tokens stop following the body, and start to again. */
#include "profile/loops/loop_edge.h"

#include "profile/loops/marker.h"

#include <assert.h>
#include <sys/param.h>

/* Markers are tried on this many steps. */
enum { TRIAL_STEPS = 64 };

/* A token that differs costs as much as this many that agree. One kernel of another form then ends no match. */
enum { MISMATCH_COST = 2 };

/* The edge lies `offset` tokens after the anchor, or up to `width` before that: what follows a loop may begin as its
 * body does. */
typedef struct {
    size_t offset, width;
    bool leaves; /* the loop, and does not just lengthen a step */
} Edge;

typedef ARRAY(Edge) Edges;

/* What lies between two usual steps where something else happened. Its first `ahead` and its last `behind` tokens
 * follow the body. */
typedef struct {
    size_t left_at, entered_at, ahead, behind;
} Detour;

/* A loop's way through the tokens, from the start of its first usual step to the end of its last. */
typedef struct {
    size_t first, end;
    ARRAY(Detour) detours;
} Course;

static void course_free(Course *course) {
    free(course->detours.items);
}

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

static Course follow_loop(Tokens tokens, const StepShape *shape) {
    AUTO(cutter_free) Cutter cutter = cutter_create(shape);
    Course course = {0};
    size_t period = shape->usual.count;
    for (size_t i = 0; i < tokens.count; i++) {
        Cut cut = cutter_feed(&cutter, tokens.items[i]);
        if (cut.length != period || !cut.step_length)
            continue;
        size_t left_at = course.end, entered_at = i + 1 - period;
        if (!course.first) /* what precedes the very first cut may be as long as a step by chance */
            course.first = entered_at;
        if (left_at && (entered_at - left_at) % period)
            PUSH(course.detours, (Detour){left_at, entered_at, agreement(tokens, left_at, shape->usual, true),
                                          agreement(tokens, entered_at, shape->usual, false)});
        course.end = i + 1;
    }
    return course;
}

/* One for each detour, and one for the end of the last step. */
static Edges list_edges(Tokens tokens, Tokens body, const Course *course) {
    Edges edges = {0};
    FOR_EACH (detour, course->detours) {
        size_t entered_at = detour->entered_at, behind = detour->behind;
        bool after_wait = behind < entered_at && tokens.items[entered_at - behind - 1] & TOKEN_WAITS;
        PUSH(edges, (Edge){detour->ahead % body.count, (detour->ahead + behind) % body.count,
                           after_wait || !length_is_alike(entered_at - detour->left_at, body.count)});
    }
    PUSH(edges, (Edge){agreement(tokens, course->end, body, true) % body.count, body.count});
    return edges;
}

static int compare_edges(const void *a, const void *b) {
    const Edge *x = a, *y = b;
    return x->offset != y->offset ? ORDER(x->offset, y->offset) : ORDER(x->width, y->width);
}

/* The place that most agree on. If no two do, only the loop's end counts, and a trace may end anywhere. */
static Edge commonest_edge(Tokens tokens, Tokens body, const Course *course) {
    AUTO_FREE Edges edges = list_edges(tokens, body, course);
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

/* How far the loop goes on after its last usual step, or back before its first, in tokens of the body. That stretch
 * may hold the same other work as a detour. */
static size_t overhang(Tokens tokens, Tokens body, const Course *course, bool forward) {
    size_t at = forward ? course->end : course->first, period = body.count;
    size_t longest = agreement(tokens, at, body, forward), in_body = longest;
    FOR_EACH (detour, course->detours) {
        size_t length = detour->entered_at - detour->left_at;
        Tokens with_step = tokens_part(tokens, detour->left_at - (forward ? 0 : period), length + period);
        size_t reach = agreement(tokens, at, with_step, forward);
        if (reach > longest && reach + (forward ? detour->behind : detour->ahead) >= length) {
            longest = reach;
            in_body = reach + period - length % period;
        }
    }
    return in_body % period;
}

static bool has_kernel_before(Tokens body, size_t offset, size_t reach) {
    for (size_t back = 1; back <= reach; back++)
        if (token_before(body, offset, back) & TOKEN_HAS_KERNEL)
            return true;
    return false;
}

static bool has_kernel_between(Tokens body, Edge from, Edge to) {
    size_t distance = (to.offset + body.count - from.offset) % body.count;
    return distance > to.width && has_kernel_before(body, to.offset + body.count - to.width, distance - to.width);
}

/* An edge that may be anywhere does not stand for any other. */
static bool lie_apart(Tokens body, Edge a, Edge b) {
    return a.width == body.count || (has_kernel_between(body, a, b) && has_kernel_between(body, b, a));
}

/* Other work mostly comes between two steps. But if the whole loop starts and ends at another place of its body, give
 * or take copies and waits, then that is the edge, and the work comes in the middle of a step. */
static Edge find_edge(Tokens tokens, const StepShape *shape, bool has_ends) {
    AUTO(course_free) Course course = follow_loop(tokens, shape);
    Tokens body = shape->usual;
    Edge common = commonest_edge(tokens, body, &course);
    if (!has_ends)
        return common;
    size_t back = overhang(tokens, body, &course, false), end = overhang(tokens, body, &course, true);
    Edge outermost = {end, (back + end) % body.count, common.leaves};
    if (has_kernel_before(body, end, outermost.width) || !lie_apart(body, common, outermost))
        return common;
    /* Between kernels one cut is as good as another, and the commonest keeps the other work out of the steps. */
    return edge_meets_host(body, common) || edge_meets_host(body, outermost) ? outermost : common;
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

StepShape shape_at_edge(Tokens tokens, const Anchor *anchor, bool has_ends, bool *meets_host) {
    AUTO(step_shape_free) StepShape anchored = shape_at_anchor(tokens, anchor);
    assert(anchored.usual.count > 0 && anchored.usual.count == anchor->period);
    Edge edge = find_edge(tokens, &anchored, has_ends);
    *meets_host = edge_meets_host(anchored.usual, edge);
    size_t offset = choose_cut(anchored.usual, edge), period = anchor->period;
    StepShape shape = {0};
    for (size_t i = 0; i < period; i++)
        PUSH(shape.usual, anchored.usual.items[(offset + i) % period]);
    size_t reach = TRIAL_STEPS / 2 * period, first = anchor->end - MIN(anchor->end, reach);
    if (marker_choose(tokens_part(tokens, first, MIN(tokens.count - first, 2 * reach)), &anchored, offset, &shape))
        return shape;
    step_shape_free(&shape);
    return shape_at_anchor(tokens, anchor);
}
