#include "profile/loops/description.h"

#include "profile/loops/passes.h"

#include <math.h>

/* A guess is priced as if it were right this often. The rest is for rare work, and for the ends of loops. */
static const double TRUST = 0.9;

/* No symbol is free, or a program with one kernel could have no loop. */
Description description_by_chance(const Sequence *sequence, Span window) {
    size_t length = span_length(window);
    const Symbol *symbols = sequence->symbols.items + window.first;
    float *chance = allocate(sequence->tokens.count, sizeof *chance), *bits = allocate(length, sizeof *bits);
    for (size_t i = 0; i < length; i++)
        chance[symbols[i]]++;
    for (size_t symbol = 0; symbol < sequence->tokens.count; symbol++)
        chance[symbol] = fmaxf(log2f((float)length / fmaxf(chance[symbol], 1)), 1);
    for (size_t i = 0; i < length; i++)
        bits[i] = chance[symbols[i]];
    return (Description){sequence, window, chance, bits, allocate(length, sizeof(uint32_t))};
}

void description_free(Description *description) {
    free(description->chance_bits);
    free(description->bits);
    free(description->places);
}

/* What guessing one place of the body would do, over all passes. */
typedef struct {
    float saved_bits;
    uint32_t passes_right, last_right; /* the latter is the end of the latest of those passes */
} Guessing;

typedef struct {
    Description *description;
    Span body;
    size_t marker_length;
    Guessing *places;
    size_t passes; /* on which it is judged */
} Trial;

static bool is_right(const Trial *trial, size_t at) {
    const Description *description = trial->description;
    const Symbol *symbols = description->sequence->symbols.items;
    return symbols[description->window.first + at] == symbols[trial->body.first + description->places[at]];
}

static float bits_if_guessed(const Trial *trial, size_t at) {
    const Description *description = trial->description;
    Symbol symbol = description->sequence->symbols.items[description->window.first + at];
    return is_right(trial, at) ? (float)-log2(TRUST) : (float)-log2(1 - TRUST) + description->chance_bits[symbol];
}

static void judge_pass(Trial *trial, Span pass) {
    const Description *description = trial->description;
    for (size_t at = pass.first - description->window.first; at < pass.end - description->window.first; at++) {
        if (description->places[at] == NO_PLACE)
            continue;
        Guessing *place = &trial->places[description->places[at]];
        place->saved_bits += description->bits[at] - bits_if_guessed(trial, at);
        if (is_right(trial, at) && place->last_right != pass.end) {
            place->passes_right++;
            place->last_right = (uint32_t)pass.end;
        }
    }
}

static bool gains(const Trial *trial, size_t place) {
    Guessing guessing = trial->places[place % span_length(trial->body)];
    return guessing.saved_bits > 0 && guessing.passes_right > MOST * (double)trial->passes;
}

/* A loop guesses only its own work: what most of its passes have, and the loops so far do not explain. That is at least
 * a symbol and the way back from it, or else the whole marker, whereas any other lone place may be right by luck. */
static bool is_own(const Trial *trial, size_t place) {
    size_t last = span_length(trial->body) - 1;
    return gains(trial, place) &&
           (gains(trial, place + 1) || gains(trial, place + last) || (place == last && trial->marker_length == 1));
}

static double bits_to_choose(size_t chosen, size_t all) {
    return (lgamma((double)all + 1) - lgamma((double)chosen + 1) - lgamma((double)(all - chosen) + 1)) / M_LN2;
}

double description_try(Description *description, Marker marker, bool keep) {
    Span window = description->window;
    size_t length = span_length(marker.body), switches = 0, all = 0, own = 0;
    memset(description->places, 0xff, span_length(window) * sizeof *description->places);
    AUTO_FREE Guessing *places = allocate(length, sizeof *places);
    Trial trial = {description, marker.body, marker.length, places};
    AUTO(passes_free) Passes passes = passes_start(description->sequence, marker, window);
    for (bool applied = true; passes_next(&passes); applied = passes.belongs, all++) {
        switches += applied != passes.belongs;
        if (!passes.belongs || passes.span.first == window.first)
            continue;
        passes_guess(&passes, description->places + passes.span.first - window.first);
        if (passes.span.first == marker.body.first) /* which proves nothing about itself */
            continue;
        judge_pass(&trial, passes.span);
        trial.passes += !passes.is_last; /* which may be cut short */
    }
    /* A marker that lies apart from the loop's own work is only some kernel that comes at random. */
    if (!is_own(&trial, 0) && !is_own(&trial, length - 1))
        return 0;
    double saved = 0;
    for (size_t place = 0; place < length; place++) {
        own += is_own(&trial, place);
        saved += is_own(&trial, place) ? places[place].saved_bits : 0;
    }
    for (size_t at = 0; keep && at < span_length(window); at++)
        if (description->places[at] != NO_PLACE && is_own(&trial, description->places[at]))
            description->bits[at] = bits_if_guessed(&trial, at);
    return saved - bits_to_choose(own, length) - bits_to_choose(switches, all);
}
