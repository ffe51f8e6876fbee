/* Puts positions into classes by the symbol there, and then by the 2, 4, 8... symbols that end there, each time by
 * splitting the classes before. So the work grows with the trace, whatever the length of its passes. */
#include "profile/loops/markers.h"

#include <sys/param.h>

/* These only bound the work. Where two parts of a pass meet, a few symbols are unique; and a trial reads them all. */
enum { LONGEST_MARKER = 64, TRIALS_AN_OCTAVE = 4, OCTAVES = 32 };

typedef struct {
    uint32_t count;
    uint32_t *of;        /* each position's class */
    uint32_t *positions; /* class after class, each in order */
    uint32_t *firsts;    /* where each class starts in those, and then their end */
} Classes;

typedef struct {
    Span window;
    ARRAY(uint32_t) lengths;        /* scratch */
    Markers by_octave[2 * OCTAVES]; /* of the body's length; single symbols apart, lest the rest crowd them out */
} Search;

static void classes_free(Classes *classes) {
    free(classes->of);
    free(classes->positions);
    free(classes->firsts);
}

static uint32_t class_size(const Classes *classes, uint32_t class) {
    return classes->firsts[class + 1] - classes->firsts[class];
}

/* Takes `of`. */
static Classes classes_create(uint32_t *of, size_t positions, uint32_t count) {
    Classes classes = {count, of, allocate(positions, sizeof(uint32_t)), allocate((size_t)count + 2, sizeof(uint32_t))};
    for (size_t i = 0; i < positions; i++)
        classes.firsts[of[i] + 2]++;
    for (size_t class = 2; class <= count; class ++)
        classes.firsts[class] += classes.firsts[class - 1];
    for (size_t i = 0; i < positions; i++)
        classes.positions[classes.firsts[of[i] + 1]++] = (uint32_t)i;
    return classes;
}

/* From classes of `length` symbols to those of twice as many. A position too near the start gets one to itself. */
static Classes classes_doubled(const Classes *classes, size_t positions, size_t length) {
    uint32_t *of = allocate(positions, sizeof *of), count = 0;
    AUTO_FREE uint32_t *past_newest = allocate(classes->count, sizeof *past_newest); /* by the first half's class */
    for (uint32_t class = 0; class < classes->count; class ++) {
        uint32_t first_new = count;
        for (uint32_t i = classes->firsts[class]; i < classes->firsts[class + 1]; i++) {
            uint32_t position = classes->positions[i], alone = 0;
            uint32_t *known = position >= length ? &past_newest[classes->of[position - length]] : &alone;
            *known = *known > first_new ? *known : ++count;
            of[position] = *known - 1;
        }
    }
    return classes_create(of, positions, count);
}

static int compare_lengths(const void *a, const void *b) {
    return ORDER(*(const uint32_t *)a, *(const uint32_t *)b);
}

/* Of the passes of median length, the middle one, which is far from warm-up. */
static Span median_pass(Search *search, const uint32_t *positions, size_t count) {
    search->lengths.count = 0;
    for (size_t i = 1; i < count; i++)
        PUSH(search->lengths, positions[i] - positions[i - 1]);
    SORT(search->lengths, compare_lengths);
    size_t median = search->lengths.items[(count - 2) / 2], alike = 0, i = 0;
    FOR_EACH (length, search->lengths)
        alike += *length == median;
    for (size_t seen = 0; 2 * seen <= alike && seen < alike; seen += positions[i] - positions[i - 1] == median)
        i++;
    size_t end = search->window.first + positions[i] + 1;
    return (Span){end - median, end};
}

static bool mark_same_loop(const Marker *a, const Marker *b) {
    size_t first = MAX(a->extent.first, b->extent.first), end = MIN(a->extent.end, b->extent.end);
    return (a->count == b->count || span_length(a->body) == span_length(b->body)) && end > first &&
           2 * (end - first) > MIN(span_length(a->extent), span_length(b->extent));
}

/* The ends of the trace can be worth a pass, and that is no reason to prefer a longer marker. */
static void offer(Markers *best, Marker marker) {
    Marker *rival = best->count == TRIALS_AN_OCTAVE ? best->items : NULL;
    FOR_EACH (other, *best) {
        if (mark_same_loop(other, &marker)) {
            rival = other;
            break;
        }
        rival = rival && other->promise < rival->promise ? other : rival;
    }
    if (!rival)
        PUSH(*best, marker);
    else if (marker.promise > rival->promise + (marker.length > rival->length ? span_length(rival->body) : 0))
        *rival = marker;
}

static void try_class(Search *search, const uint32_t *positions, size_t count, size_t length) {
    Marker marker = {length, median_pass(search, positions, count), count, {positions[0], positions[count - 1]}};
    /* A pass counts for no more than the body, or a marker would gain by every stretch that it is missing from. */
    size_t usual = span_length(marker.body), previous = usual;
    for (size_t i = 0; i < count; i++) {
        size_t next = MIN(usual, (i + 1 < count ? positions[i + 1] : span_length(search->window) - 1) - positions[i]);
        marker.promise += i ? MIN(previous, next) : 0;
        previous = next;
    }
    offer(&search->by_octave[2 * __builtin_clz((unsigned)usual) + (length > 1)], marker);
}

static void try_classes(Search *search, const Classes *classes, const Classes *parents, size_t length) {
    for (uint32_t class = 0; class < classes->count; class ++) {
        const uint32_t *positions = classes->positions + classes->firsts[class];
        uint32_t size = class_size(classes, class);
        if (size > 1 && (!parents || size < class_size(parents, parents->of[*positions])))
            try_class(search, positions, size, length);
    }
}

static int commonest_first(const void *a, const void *b) {
    const Marker *x = a, *y = b;
    return x->count != y->count     ? ORDER(y->count, x->count)
           : x->length != y->length ? ORDER(x->length, y->length)
                                    : ORDER(x->extent.first, y->extent.first);
}

static size_t count_agreeing(const Symbol *a, const Symbol *b, size_t length) {
    size_t same = 0;
    for (size_t i = 0; i < length; i++)
        same += a[i] == b[i];
    return same;
}

/* A pass with other work in it may have the median length by chance. Of it and the next two of that length, two then
 * agree better with each other. */
static void avoid_odd_body(const Sequence *sequence, Span window, Marker *marker) {
    const Symbol *symbols = sequence->symbols.items, *alike[3] = {symbols + marker->body.first};
    size_t length = span_length(marker->body), found = 1;
    for (size_t first = marker->body.end, end = first + 1; end <= window.end && found < COUNT_OF(alike); end++) {
        if (!marker_ends_at(sequence, marker, end))
            continue;
        if (end - first == length)
            alike[found++] = symbols + first;
        first = end;
    }
    if (found == COUNT_OF(alike) &&
        count_agreeing(alike[1], alike[2], length) > count_agreeing(alike[0], alike[1], length))
        marker->body = (Span){(size_t)(alike[1] - symbols), (size_t)(alike[1] - symbols) + length};
}

Markers markers_find(const Sequence *sequence, Span window) {
    Search search = {window};
    size_t positions = span_length(window);
    uint32_t *of = allocate(positions, sizeof *of);
    for (size_t i = 0; i < positions; i++)
        of[i] = sequence->symbols.items[window.first + i];
    Classes classes = classes_create(of, positions, (uint32_t)sequence->tokens.count);
    try_classes(&search, &classes, NULL, 1);
    for (size_t length = 1; length < LONGEST_MARKER; length *= 2) {
        AUTO(classes_free) Classes parents = classes;
        classes = classes_doubled(&parents, positions, length);
        try_classes(&search, &classes, &parents, 2 * length);
    }
    classes_free(&classes);
    free(search.lengths.items);
    Markers markers = {0};
    for (Markers *best = search.by_octave; best < search.by_octave + COUNT_OF(search.by_octave); best++) {
        FOR_EACH (marker, *best)
            PUSH(markers, *marker);
        free(best->items);
    }
    FOR_EACH (marker, markers)
        avoid_odd_body(sequence, window, marker);
    SORT(markers, commonest_first);
    return markers;
}
