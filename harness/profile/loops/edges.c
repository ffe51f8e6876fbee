#include "profile/loops/edges.h"

#include "profile/loops/entry.h"
#include "profile/loops/passes.h"

#include <sys/param.h>

static const size_t NOWHERE = SIZE_MAX;

/* One kernel of another form ends no agreement with the body, but most of it must agree. */
typedef struct {
    double score, best;
    size_t reach;
} Agreement;

static void agree(Agreement *agreement, bool same, size_t reach) {
    agreement->score += same - MOST;
    if (agreement->score > agreement->best)
        *agreement = (Agreement){agreement->score, agreement->score, reach};
}

/* How much of the body's end comes before its first whole pass. */
static size_t lead_in(const Sequence *sequence, Span body, size_t first) {
    Agreement agreement = {0};
    for (size_t back = 1; back <= MIN(span_length(body), first); back++)
        agree(&agreement, sequence->symbols.items[first - back] == sequence->symbols.items[body.end - back], back);
    return agreement.reach;
}

/* How far into the body the pass after the last whole one gets. Where there is no guess, the next place is due. */
static size_t lead_out(const Passes *passes) {
    const Symbol *symbols = passes->sequence->symbols.items;
    Span pass = passes->span, body = passes->marker.body;
    AUTO_FREE uint32_t *places = allocate(span_length(pass), sizeof *places);
    memset(places, 0xff, span_length(pass) * sizeof *places);
    passes_guess(passes, places);
    Agreement agreement = {0};
    for (size_t i = 0, at = body.first; i < span_length(pass); i++, at++) {
        at = places[i] == NO_PLACE ? at : body.first + places[i];
        agree(&agreement, at < body.end && symbols[pass.first + i] == symbols[at], at + 1 - body.first);
    }
    return agreement.reach;
}

/* A scrap of set-up may have all the kernels of a layer, and so most of the body's. Only their order tells it from a
 * pass whose inner loop is short. Within the loop's known extent, other threads may upset that order. */
static bool is_of_loop(const Passes *passes, Span extent) {
    Span span = passes->span;
    return passes->belongs && ((span.first >= extent.first && span.end <= extent.end) ||
                               2 * span_length(span) > span_length(passes->marker.body) ||
                               2 * passes_guess(passes, NULL) > span_length(span));
}

/* A step ends with a wait if it can, and else starts with its uploads. Looks so far back from the offset. */
static size_t meeting_before(const Sequence *sequence, Span body, size_t offset, size_t reach) {
    size_t length = span_length(body), upload = NOWHERE;
    for (size_t back = 0; back <= MIN(reach, length - 1); back++) {
        size_t at = offset + length - back;
        Token before = token_in(sequence, body, at - 1);
        if (before & TOKEN_WAITS)
            return at % length;
        if (upload == NOWHERE && token_in(sequence, body, at) & TOKEN_UPLOADS && !(before & TOKEN_UPLOADS))
            upload = at % length;
    }
    return upload;
}

/* The edge shows where the program enters the loop and leaves it. What comes before or after may look like a part of
 * the body, and the edge then lies between those two places: where it meets the host, or else where the stacks say.
 * Gives its offset in the body, and widens the extent to all whole passes. */
static size_t edge_in_body(const Sequence *sequence, Marker marker, Span *extent) {
    AUTO(passes_free) Passes passes = passes_start(sequence, marker, (Span){0, sequence->symbols.count});
    Passes after_last = passes;
    for (bool was_whole = false; passes_next(&passes);) {
        after_last = was_whole ? passes : after_last;
        was_whole = is_of_loop(&passes, *extent) && passes.span.first && !passes.is_last;
        *extent = was_whole ? (Span){MIN(extent->first, passes.span.first), passes.span.end} : *extent;
    }
    Span body = marker.body;
    size_t length = span_length(body), left = lead_out(&after_last) % length;
    size_t doubt = sequence->has_ends ? (left + lead_in(sequence, body, extent->first)) % length : length;
    size_t edge = meeting_before(sequence, body, left, doubt);
    if (edge != NOWHERE || !doubt)
        return edge == NOWHERE ? left : edge;
    if (entry_find(sequence, marker, &edge))
        return edge;
    edge = meeting_before(sequence, body, left, length);
    return edge == NOWHERE ? left : edge;
}

/* In another pass, the edge is so many of a symbol after the marker before it, or before the marker after it. */
typedef struct {
    Symbol symbol;
    size_t count;
} Way;

static Way way_over(const Sequence *sequence, Span part, size_t at) {
    Way way = {sequence->symbols.items[at]};
    for (size_t i = part.first; i < part.end; i++)
        way.count += sequence->symbols.items[i] == way.symbol;
    return way;
}

static size_t go_forward(const Sequence *sequence, Span pass, Way way) {
    for (; way.count && pass.first < pass.end; pass.first++)
        way.count -= sequence->symbols.items[pass.first] == way.symbol;
    return way.count ? NOWHERE : pass.first;
}

static size_t go_back(const Sequence *sequence, Span pass, Way way) {
    for (; way.count && pass.first < pass.end; pass.end--)
        way.count -= sequence->symbols.items[pass.end - 1] == way.symbol;
    return way.count ? NOWHERE : pass.end;
}

static bool lies_between(const Sequence *sequence, size_t at, Way forward, Way back) {
    const Symbol *symbols = sequence->symbols.items;
    return at && at < sequence->symbols.count && symbols[at - 1] == forward.symbol && symbols[at] == back.symbol;
}

/* Where the two ways end apart, rare work has misled one, which then lacks the edge's usual neighbours. Failing that,
 * the way with fewer symbols to count is less likely to have crossed an inner loop whose length varies. */
static size_t surer_edge(const Sequence *sequence, Way forward, size_t forward_end, Way back, size_t back_end) {
    bool forward_fits = lies_between(sequence, forward_end, forward, back);
    bool takes_forward =
        forward_fits != lies_between(sequence, back_end, forward, back) ? forward_fits : forward.count <= back.count;
    size_t surer = takes_forward ? forward_end : back_end;
    return surer != NOWHERE ? surer : MIN(forward_end, back_end);
}

static void mark(uint8_t *edges, size_t position) {
    if (position != NOWHERE)
        edges[position / 8] |= (uint8_t)(1 << position % 8);
}

/* Rises with its whole passes, and where those are as many, falls with its fragments. */
static long wholeness(const Sequence *sequence, Marker marker) {
    long sum = 0;
    AUTO(passes_free) Passes passes = passes_start(sequence, marker, (Span){0, sequence->symbols.count});
    for (passes_next(&passes); passes_next(&passes) && !passes.is_last;)
        sum += span_length(passes.span) < span_length(marker.body) ? -1 : (long)marker.count;
    return sum;
}

Marker marker_without_strays(const Sequence *sequence, Marker marker) {
    for (Marker longer = marker, first = marker; longer.length < MIN(4 * first.length, span_length(first.body));) {
        longer.length = MIN(2 * longer.length, span_length(first.body));
        marker = wholeness(sequence, longer) > wholeness(sequence, marker) ? longer : marker;
    }
    return marker;
}

static size_t replays_in(const Sequence *sequence, Span span) {
    size_t replays = 0;
    for (size_t i = span.first; i < span.end; i++)
        replays += (token_at(sequence, i) & TOKEN_GRAPH) != 0;
    return replays;
}

/* A marker that reaches from one pass into the next misses the first of each run, which a lone replay does not. */
static Marker marker_at_replay(const Sequence *sequence, Marker marker) {
    if (replays_in(sequence, marker.body) != 1)
        return marker;
    size_t at = marker.body.first;
    while (!(token_at(sequence, at) & TOKEN_GRAPH))
        at++;
    Marker replay = {.length = 1, .extent = marker.extent};
    for (Span pass = {0}; pass.end++ < sequence->symbols.count;) {
        if (sequence->symbols.items[pass.end - 1] != sequence->symbols.items[at])
            continue;
        if (replay.count++ && span_length(pass) == span_length(marker.body) && replay.body.end < marker.body.end)
            replay.body = pass;
        pass.first = pass.end;
    }
    return replay.body.end && replay.count > marker.count + 1 ? replay : marker;
}

/* A replay is one symbol and most of its step's work, so other work easily has the rest of that step's symbols. Such a
 * scrap goes to the step before. A step that falls back to eager launches still has the work, and stays. */
static void join_scraps(const Sequence *sequence, Span body, uint8_t *edges) {
    if (!replays_in(sequence, body))
        return;
    size_t usual = operations_in(sequence, body), found = 0;
    for (Span step = {0}; step.end <= sequence->symbols.count; step.end++) {
        if (!is_edge(edges, step.end))
            continue;
        if (found++ > 1 && !replays_in(sequence, step) && 2 * operations_in(sequence, step) < usual)
            edges[step.first / 8] &= (uint8_t) ~(1 << step.first % 8);
        step.first = step.end;
    }
}

/* Each marker lies in a step if the pass that holds the larger part of that step is of the loop. */
uint8_t *edges_find(const Sequence *sequence, Marker marker) {
    marker = marker_at_replay(sequence, marker);
    Span extent = marker.body;
    size_t count = sequence->symbols.count, edge = marker.body.first + edge_in_body(sequence, marker, &extent);
    Way forward = way_over(sequence, (Span){marker.body.first, edge}, edge - 1);
    Way back = way_over(sequence, (Span){edge, marker.body.end}, edge);
    size_t before_marker = marker.body.end - edge, after_marker = edge - marker.body.first, last_end = NOWHERE;
    bool started = false;
    uint8_t *edges = allocate(count / 8 + 1, 1);
    AUTO(passes_free) Passes passes = passes_start(sequence, marker, (Span){0, count});
    passes_next(&passes);
    for (Passes before = passes; passes_next(&passes); before = passes) {
        if (!(is_of_loop(&before, extent) && before_marker >= after_marker) &&
            !(is_of_loop(&passes, extent) && after_marker >= before_marker))
            continue;
        size_t start = go_back(sequence, before.span, back);
        size_t surer = surer_edge(sequence, forward, last_end, back, start);
        mark(edges, !started ? start : surer != NOWHERE ? surer : before.span.end);
        started = true;
        last_end = go_forward(sequence, passes.span, forward);
    }
    mark(edges, last_end);
    join_scraps(sequence, marker.body, edges);
    return edges;
}
