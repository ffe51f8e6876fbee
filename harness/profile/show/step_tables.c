/* Groups the rows of a step, and ranks the groups. */
#include "profile/show/step_tables.h"

#include "render/format.h"
#include "render/kernel_names.h"
#include "trace/spool.h"

#include <math.h>

enum { MOST_ROWS = 8, MOST_OUTSIDE = 24, MOST_FUSIONS = 3, NAMES_OF_A_RUN = 3 };

/* Rows of the step that are shown as one. */
typedef struct {
    uint64_t key;
    const TypicalRow *first;
    size_t length; /* of a run */
    double count, ns, weight;
} Item;

typedef ARRAY(Item) Items;

static int compare_keys(const void *a, const void *b) {
    const Item *x = a, *y = b;
    return x->key != y->key ? ORDER(x->key, y->key) : ORDER(x->first, y->first);
}

static int compare_weights(const void *a, const void *b) {
    const Item *x = a, *y = b;
    return x->weight != y->weight ? ORDER(y->weight, x->weight) : ORDER(x->first, y->first);
}

/* Adds up the items of each key, and keeps the `most` weightiest. */
static void rank(Items *items, size_t most) {
    SORT(*items, compare_keys);
    size_t kept = 0;
    FOR_EACH (item, *items) {
        Item *last = kept ? &items->items[kept - 1] : NULL;
        if (last && last->key == item->key) {
            last->count += item->count;
            last->ns += item->ns;
            last->weight += item->weight;
        } else {
            items->items[kept++] = *item;
        }
    }
    items->count = kept;
    SORT(*items, compare_weights);
    items->count = kept < most ? kept : most;
}

static void add_name(Grid *grid, const Results *results, const TypicalRow *row) {
    grid_name(grid, results->names.items[row->name]);
}

/* The first row brings the titles, so that a table with nothing to show is empty. */
static void begin_row(Grid *grid, const Item *item, const char *titles) {
    if (!grid->count)
        grid_title_row(grid, titles);
    grid_row(grid);
    grid_number(grid, text_format("%.0f", item->count));
    grid_number(grid, format_duration(item->ns / item->count));
}

/* Kernels whose names are the same once shortened get a number each, from the second on. */
static void add_distinct_name(Grid *grid, const Results *results, const Items *items, const Item *item) {
    AUTO_FREE char *name = readable_name(results->names.items[item->first->name]);
    int alike = 1;
    for (const Item *other = items->items; other < item; other++) {
        AUTO_FREE char *other_name = readable_name(results->names.items[other->first->name]);
        alike += text_equal(name, other_name);
    }
    add_name(grid, results, item->first);
    Cell *cell = LAST(*LAST(*grid));
    if (alike > 1)
        cell->text = phrase("%s (%d)", cell->text, alike);
}

static bool is_short(const TypicalRow *row, double launch_ns) {
    return is_kernel(row) && (double)row->duration_ns < launch_ns;
}

static Item item_of(const TypicalRow *row, uint64_t key) {
    double count = (double)row->count;
    return (Item){key, row, 1, count, count * (double)row->duration_ns, count};
}

Grid short_kernels_table(const Results *results, Step step, double launch_ns, double *count) {
    AUTO_FREE Items items = {0};
    *count = 0;
    FOR_EACH (row, step) {
        if (is_short(row, launch_ns) && !row->in_graph) {
            PUSH(items, item_of(row, (uint64_t)row->name));
            *count += (double)row->count;
        }
    }
    rank(&items, MOST_ROWS);
    Grid grid = {0};
    FOR_EACH (item, items) {
        begin_row(&grid, item, ">count|>each|kernel");
        add_distinct_name(&grid, results, &items, item);
    }
    return grid;
}

Grid outside_graphs_table(const Results *results, Step step) {
    Grid grid = {0};
    if (outside_graphs(step).graphs == 0)
        return grid;
    AUTO_FREE Items items = {0};
    FOR_EACH (row, step)
        if (!row->in_graph && is_operation(row))
            PUSH(items, item_of(row, (uint64_t)row->name));
    rank(&items, MOST_OUTSIDE);
    FOR_EACH (item, items) {
        begin_row(&grid, item, ">count|>each|>first at|operation");
        grid_number(&grid, text_format("%td", item->first - step.items));
        add_distinct_name(&grid, results, &items, item);
    }
    return grid;
}

/* A wait that follows a copy is that copy's, as a rule. */
static const TypicalRow *operation_before(Step step, const TypicalRow *row) {
    while (row > step.items && !is_operation(row))
        row--;
    return row;
}

static bool is_pageable(const Results *results, const TypicalRow *row) {
    const char *name = results->names.items[row->name];
    return text_equal(name, SPOOL_PAGEABLE_COPY) || text_equal(name, SPOOL_PAGEABLE_UPLOAD);
}

Obstacles obstacles_of(const Results *results, Step step) {
    Obstacles obstacles = {0};
    KernelSpan span = kernel_span(step);
    const TypicalRow *operation = NULL;
    for (size_t i = 0; i < step.count; i++) {
        const TypicalRow *row = &step.items[i];
        bool between = i > span.first && i < span.last;
        obstacles.waits += between && is_wait(row);
        obstacles.blockers += between && is_blocker(row);
        obstacles.pageable_waits += is_wait(row) && operation && is_pageable(results, operation);
        operation = is_operation(row) ? row : operation;
    }
    return obstacles;
}

Grid waits_table(const Results *results, Step step, bool in_order, double *count) {
    AUTO_FREE Items items = {0};
    KernelSpan span = kernel_span(step);
    uint32_t last_operation = 0;
    *count = 0;
    for (size_t i = 0; i < step.count; i++) {
        const TypicalRow *row = &step.items[i];
        last_operation = in_order && is_operation(row) ? (uint32_t)row->name : last_operation;
        if (in_order ? !is_operation(row) && i > span.first && i < span.last : is_wait(row)) {
            PUSH(items, item_of(row, (uint64_t)row->name << 32 | last_operation));
            *count += (double)row->count;
        }
    }
    rank(&items, MOST_ROWS);
    Grid grid = {0};
    FOR_EACH (item, items) {
        begin_row(&grid, item, in_order ? ">count|>each|call|after" : ">count|>each|call");
        add_name(&grid, results, item->first);
        if (in_order)
            add_name(&grid, results, operation_before(step, item->first));
    }
    return grid;
}

static void add_run_names(Grid *grid, const Results *results, const Item *run) {
    AUTO_STRINGS Strings names = {0};
    size_t shown = 0;
    for (; shown < run->length && names.count < NAMES_OF_A_RUN; shown++) {
        char *name = readable_name(results->names.items[run->first[shown].name]);
        if (*name)
            name[strcspn(name + 1, "<") + 1] = '\0';
        PUSH(names, name);
    }
    if (shown < run->length)
        strings_add(&names, "...");
    AUTO_FREE char *text = strings_join(&names, ", ");
    grid_text(grid, text);
}

/* A fused kernel takes at least as long as the longest of its parts. */
Grid fusions_table(const Results *results, Step step, const Costs *costs, double *saving_ns) {
    AUTO_FREE Items runs = {0};
    *saving_ns = 0;
    for (size_t i = 0; i < step.count;) {
        Item run = {.first = &step.items[i], .count = 1};
        double longest_ns = 0;
        for (;
             i < step.count && is_short(&step.items[i], costs->launch_ns) && step.items[i].stream == run.first->stream;
             i++) {
            run.key = (run.key + (uint64_t)step.items[i].name + 1) * 0x9e3779b97f4a7c15;
            run.length++;
            run.ns += node_ns(costs, &step.items[i]);
            longest_ns = fmax(longest_ns, node_ns(costs, &step.items[i]));
        }
        i += run.length == 0;
        run.weight = run.ns - longest_ns;
        *saving_ns += run.weight;
        if (run.length > 1)
            PUSH(runs, run);
    }
    rank(&runs, MOST_FUSIONS);
    Grid grid = {0};
    FOR_EACH (run, runs) {
        begin_row(&grid, run, ">runs|>each|>kernels|>first at|>saves at most|starting with");
        grid_number(&grid, text_format("%zu", run->length));
        grid_number(&grid, text_format("%td", run->first - step.items));
        grid_number(&grid, format_duration(run->weight));
        add_run_names(&grid, results, run);
    }
    return grid;
}
