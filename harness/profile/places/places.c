#include "profile/places/places.h"

#include "analysis/sites.h"

#include <ctype.h>
#include <search.h>
#include <sys/param.h>

enum { MAX_PLACES = 20000, MAX_DEPTH = 64, MAX_THREADS = 256 };

char *pattern_of(const char *name) {
    char *pattern = text_copy(name), *out = pattern;
    for (const char *in = name; *in;) {
        size_t digits = in == name || !isalnum((unsigned char)in[-1]) ? strspn(in, "0123456789") : 0;
        bool apart = digits && !isalpha((unsigned char)in[digits]);
        *out++ = *(apart ? "*" : in);
        in += apart ? digits : 1;
    }
    *out = '\0';
    return pattern;
}

static int compare_places(const void *a, const void *b) {
    const Place *x = a, *y = b;
    return x->parent != y->parent ? ORDER((uintptr_t)x->parent, (uintptr_t)y->parent) : strcmp(x->pattern, y->pattern);
}

/* NULL once there are too many. */
static Place *place_in(Places *places, Place *parent, const Range *range) {
    if (parent->depth == MAX_DEPTH)
        return NULL;
    Place wanted = {range->is_operator ? NULL : parent, range->is_operator,
                    pattern_of(places->names->items[range->name]), range->name, parent->depth + 1};
    Place *known = set_find(&places->known, &wanted, compare_places);
    if (known || places->count == MAX_PLACES) {
        free(wanted.pattern);
        places->overflowed |= !known;
        if (known && known->name != range->name)
            known->name = ABSENT;
        return known;
    }
    Place *place = set_add(&places->known, &wanted, sizeof wanted, compare_places);
    PUSH(parent->children, place);
    places->count++;
    return place;
}

/* Ranges need not nest. Those inside one that has ended move up in the tree. */
static size_t close_ended(OpenRange *open, size_t count, int64_t ns) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (open[i].range.end_ns <= ns)
            continue;
        open[kept] = (OpenRange){open[i].range, kept == i ? open[i].place : NULL};
        kept++;
    }
    return kept;
}

static ThreadRanges *find_thread(const Places *places, uint32_t id) {
    FOR_EACH (thread, places->threads)
        if (thread->id == id)
            return thread;
    return NULL;
}

static void open_range(Places *places, const Range *range) {
    ThreadRanges *thread = find_thread(places, range->thread);
    for (size_t i = 0; !thread && i < places->threads.count; i++)
        if (!places->threads.items[i].ranges.count && !places->threads.items[i].operators.count)
            thread = &places->threads.items[i];
    if (!thread && places->threads.count < MAX_THREADS) {
        PUSH(places->threads, (ThreadRanges){0});
        thread = LAST(places->threads);
    }
    if (!thread || (range->is_operator ? thread->operators.count : thread->ranges.count) == MAX_DEPTH) {
        places->overflowed = true;
        return;
    }
    thread->id = range->thread;
    if (range->is_operator)
        PUSH(thread->operators, (OpenRange){*range});
    else
        PUSH(thread->ranges, (OpenRange){*range});
}

void places_advance(Places *places, int64_t ns) {
    places->now_ns = MAX(places->now_ns, ns);
    FOR_EACH (thread, places->threads) {
        thread->ranges.count = close_ended(thread->ranges.items, thread->ranges.count, places->now_ns);
        thread->operators.count = close_ended(thread->operators.items, thread->operators.count, places->now_ns);
    }
    for (const Range *range; (range = range_order_peek(places->order)) && range->start_ns <= places->now_ns;
         range_order_pop(places->order)) {
        places->begun++;
        if (range->end_ns > places->now_ns)
            open_range(places, range);
    }
}

int64_t places_next_change(const Places *places) {
    const Range *next = range_order_peek(places->order);
    int64_t ns = next ? next->start_ns : INT64_MAX;
    FOR_EACH (thread, places->threads) {
        FOR_EACH (open, thread->ranges)
            ns = MIN(ns, open->range.end_ns);
        FOR_EACH (open, thread->operators)
            ns = MIN(ns, open->range.end_ns);
    }
    return ns;
}

/* A thread outside all ranges, or in PyTorch's backward pass, works for the only other one that is in some. */
static const ThreadRanges *works_for(const Places *places, const ThreadRanges *own) {
    if (own && own->ranges.count &&
        !(own->operators.count && text_starts(places->names->items[own->operators.items->range.name], "autograd::")))
        return NULL;
    const ThreadRanges *only = NULL;
    FOR_EACH (thread, places->threads) {
        if (thread == own || !thread->ranges.count)
            continue;
        if (only)
            return NULL;
        only = thread;
    }
    return only;
}

static Place *range_place(Places *places, Place *place, const ThreadRanges *thread) {
    for (size_t i = 0; thread && i < thread->ranges.count; i++) {
        OpenRange *open = &thread->ranges.items[i];
        open->place = open->place ? open->place : place_in(places, place, &open->range);
        place = open->place ? open->place : place;
    }
    return place;
}

/* The outermost of ATen's is the one that the program called. Those around it are autograd's or a compiler's. */
static Place *operator_place(Places *places, const ThreadRanges *thread) {
    if (!thread || !thread->operators.count)
        return NULL;
    OpenRange *open = thread->operators.items;
    while (open < LAST(thread->operators) && !text_starts(places->names->items[open->range.name], "aten::"))
        open++;
    open->place = open->place ? open->place : place_in(places, &places->operators, &open->range);
    return open->place;
}

Whereabouts places_locate(Places *places, uint32_t thread) {
    const ThreadRanges *own = find_thread(places, thread);
    Place *outer = range_place(places, &places->root, works_for(places, own));
    return (Whereabouts){range_place(places, outer, own), operator_place(places, own)};
}

const char *place_name(const Places *places, const Place *place) {
    return !place->pattern ? "" : place->name == ABSENT ? place->pattern : places->names->items[place->name];
}

static void place_free(void *pointer) {
    Place *place = pointer;
    free(place->pattern);
    free(place->children.items);
    free(place);
}

void places_free(Places *places) {
    tdestroy(places->known, place_free);
    free(places->root.children.items);
    free(places->operators.children.items);
    FOR_EACH (thread, places->threads) {
        free(thread->ranges.items);
        free(thread->operators.items);
    }
    free(places->threads.items);
}

Strings modules_of(const Results *results, const FrameRow *stack) {
    Strings modules = {0};
    for (; (stack = innermost(results, stack, MODULE_FRAME)); stack = caller_of(results, stack)) {
        AUTO_FREE char *name = pattern_of(stack->file);
        PUSH(modules, NULL);
        memmove(modules.items + 1, modules.items, (modules.count - 1) * sizeof *modules.items);
        modules.items[0] = *name ? text_format("%s (%s)", name, stack->function) : text_copy(stack->function);
    }
    return modules;
}
