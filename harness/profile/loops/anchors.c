/* Puts positions into classes by the token there, and then by the 2, 4, 8... tokens that end there, each time by
 * splitting the classes before. So the work grows with the trace, whatever the length of its steps. */
#include "profile/loops/anchors.h"

#include "profile/loops/cutter.h"

enum { LONGEST_ANCHOR = 256, LEAST_OCCURRENCES = 3 };

/* Of all operations, for a loop to be worth a look. */
static const double LEAST_SHARE = 0.05;

/* A class that keeps this share of the one that it was split from has nothing new to tell. */
static const double UNCHANGED = 0.95;

typedef struct {
    uint32_t count;
    uint32_t *of;        /* each position's class */
    uint32_t *positions; /* class after class, each in order */
    uint32_t *firsts;    /* where each class starts in those, and then their end */
} Classes;

typedef struct {
    Tokens tokens;
    size_t *operations_before; /* each position */
    ARRAY(uint32_t) distances; /* scratch */
    Anchors anchors;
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

static Classes classes_by_token(Tokens tokens) {
    AUTO_FREE Tokens distinct = tokens_distinct(tokens);
    uint32_t *of = allocate(tokens.count, sizeof *of);
    for (size_t i = 0; i < tokens.count; i++)
        of[i] = (uint32_t)tokens_find(distinct, tokens.items[i]);
    return classes_create(of, tokens.count, (uint32_t)distinct.count);
}

/* From classes of `length` tokens to those of twice as many. A position too near the start gets one to itself. */
static Classes classes_doubled(const Classes *classes, size_t positions, size_t length) {
    uint32_t *of = allocate(positions, sizeof *of), count = 0;
    AUTO_FREE uint32_t *past_newest =
        allocate(classes->count, sizeof *past_newest); /* by the class of the first half */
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

static int compare_distances(const void *a, const void *b) {
    return ORDER(*(const uint32_t *)a, *(const uint32_t *)b);
}

/* A lone distance is no loop: two waits in a step cut it into a long part and a short one by turns. */
static bool is_in_run(const uint32_t *positions, size_t count, size_t i, size_t period) {
    return length_is_alike(positions[i] - positions[i - 1], period) &&
           ((i > 1 && length_is_alike(positions[i - 1] - positions[i - 2], period)) ||
            (i + 1 < count && length_is_alike(positions[i + 1] - positions[i], period)));
}

/* Near the distance in which the median token lies, the shortest that is common: longer ones hold other work. */
static size_t usual_distance(Search *search, const uint32_t *positions, size_t count) {
    search->distances.count = 0;
    size_t total = 0, middle = 0;
    for (size_t i = 1; i < count; i++) {
        uint32_t distance = positions[i] - positions[i - 1];
        if (distance <= MAX_STEP_TOKENS && is_in_run(positions, count, i, distance)) {
            PUSH(search->distances, distance);
            total += distance;
        }
    }
    SORT(search->distances, compare_distances);
    for (size_t i = 0, sum = 0; 2 * sum < total; sum += middle)
        middle = search->distances.items[i++];
    size_t near = 0;
    FOR_EACH (distance, search->distances)
        if (length_is_alike(*distance, middle))
            search->distances.items[near++] = *distance;
    for (size_t i = 0, common = (near + 2) / 3; near && i + common <= near; i++)
        if (search->distances.items[i] == search->distances.items[i + common - 1] && common > 1)
            return search->distances.items[i];
    return near ? search->distances.items[(near - 1) / 2] : 0;
}

static void try_class(Search *search, const uint32_t *positions, size_t count, size_t length) {
    Anchor anchor = {.length = length, .period = usual_distance(search, positions, count)};
    size_t exact = 0;
    for (size_t i = 1; anchor.period && i < count; i++) {
        if (is_in_run(positions, count, i, anchor.period))
            anchor.operations +=
                search->operations_before[positions[i] + 1] - search->operations_before[positions[i - 1] + 1];
        exact += positions[i] - positions[i - 1] == anchor.period;
    }
    /* The example comes from the middle, away from warm-up. */
    for (size_t i = 1, seen = 0; i < count && 2 * seen <= exact; i++) {
        if (positions[i] - positions[i - 1] == anchor.period) {
            anchor.end = (size_t)positions[i] + 1;
            seen++;
        }
    }
    if (anchor.operations && anchor.end >= length &&
        (double)anchor.operations >= LEAST_SHARE * (double)search->operations_before[search->tokens.count])
        PUSH(search->anchors, anchor);
}

static void try_classes(Search *search, const Classes *classes, const Classes *parents, size_t length) {
    for (uint32_t class = 0; class < classes->count; class ++) {
        const uint32_t *positions = classes->positions + classes->firsts[class];
        uint32_t size = class_size(classes, class);
        if (size >= LEAST_OCCURRENCES && (!parents || size < UNCHANGED * class_size(parents, parents->of[*positions])))
            try_class(search, positions, size, length);
    }
}

static int compare_anchors(const void *a, const void *b) {
    const Anchor *x = a, *y = b;
    return x->operations != y->operations ? ORDER(y->operations, x->operations)
           : x->length != y->length       ? ORDER(x->length, y->length)
                                          : ORDER(x->end, y->end);
}

Anchors anchors_find(Tokens tokens) {
    Search search = {tokens, allocate(tokens.count + 1, sizeof(size_t))};
    for (size_t i = 0; i < tokens.count; i++)
        search.operations_before[i + 1] = search.operations_before[i] + token_operations(tokens.items[i]);
    Classes classes = classes_by_token(tokens);
    try_classes(&search, &classes, NULL, 1);
    for (size_t length = 1; length < LONGEST_ANCHOR && length < tokens.count; length *= 2) {
        AUTO(classes_free) Classes parents = classes;
        classes = classes_doubled(&parents, tokens.count, length);
        try_classes(&search, &classes, &parents, 2 * length);
    }
    classes_free(&classes);
    free(search.operations_before);
    free(search.distances.items);
    SORT(search.anchors, compare_anchors);
    return search.anchors;
}
