#include "profile/loops/passes.h"

Passes passes_start(const Sequence *sequence, Marker marker, Span window) {
    size_t kinds = sequence->tokens.count, length = span_length(marker.body);
    Passes passes = {sequence, marker, window, .span = {window.first, window.first}};
    passes.firsts = allocate(kinds + 2, sizeof *passes.firsts);
    passes.places = allocate(length, sizeof *passes.places);
    passes.seen_until = allocate(kinds, sizeof *passes.seen_until);
    const Symbol *body = sequence->symbols.items + marker.body.first;
    for (size_t i = 0; i < length; i++)
        passes.firsts[body[i] + 2]++;
    for (size_t symbol = 2; symbol <= kinds; symbol++)
        passes.firsts[symbol] += passes.firsts[symbol - 1];
    for (size_t i = 0; i < length; i++)
        passes.places[passes.firsts[body[i] + 1]++] = (uint32_t)i;
    return passes;
}

void passes_free(Passes *passes) {
    free(passes->firsts);
    free(passes->places);
    free(passes->seen_until);
}

bool passes_next(Passes *passes) {
    Span *span = &passes->span;
    if (passes->is_last)
        return false;
    *span = (Span){span->end, span->end};
    bool marked = false;
    while (!marked && span->end < passes->window.end)
        marked = marker_ends_at(passes->sequence, &passes->marker, ++span->end);
    passes->is_last = !marked;
    size_t present = 0;
    for (size_t i = span->first; i < span->end; i++) {
        Symbol symbol = passes->sequence->symbols.items[i];
        present += passes->seen_until[symbol] == span->end ? 0 : passes->firsts[symbol + 1] - passes->firsts[symbol];
        passes->seen_until[symbol] = span->end;
    }
    passes->belongs = 2 * present > span_length(passes->marker.body);
    return true;
}

/* The symbol's next place in the body from `place` on, or else its first. It must have one. */
static size_t next_place(const Passes *passes, Symbol symbol, size_t place) {
    size_t low = passes->firsts[symbol], end = passes->firsts[symbol + 1];
    for (size_t high = end; low < high;) {
        size_t middle = (low + high) / 2;
        if (passes->places[middle] < place)
            low = middle + 1;
        else
            high = middle;
    }
    return passes->places[low < end ? low : passes->firsts[symbol]];
}

size_t passes_guess(const Passes *passes, uint32_t *places) {
    const Symbol *symbols = passes->sequence->symbols.items, *body = symbols + passes->marker.body.first;
    size_t length = span_length(passes->marker.body), place = 0, right = 0;
    bool knows_place = passes->span.first > passes->window.first;
    for (size_t i = passes->span.first; i < passes->span.end && place < length; i++) {
        Symbol symbol = symbols[i];
        if (places && knows_place)
            places[i - passes->span.first] = (uint32_t)place;
        bool matches = symbol == body[place], in_body = passes->firsts[symbol + 1] > passes->firsts[symbol];
        /* If the body goes on as due, this was another form of a kernel. Only a form that the body lacks shows that
         * without a look ahead, so after any other the next symbol is no guess. */
        bool goes_on = place + 1 < length && i + 1 < passes->span.end && symbols[i + 1] == body[place + 1] &&
                       symbols[i + 1] != symbol;
        right += matches;
        knows_place = matches || (goes_on && !in_body);
        if (matches || goes_on) {
            place++;
        } else if (in_body) {
            place = next_place(passes, symbol, place) + 1;
            knows_place = place < length;
            place %= length;
        }
    }
    return right;
}
