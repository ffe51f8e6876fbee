#include "profile/show/tables.h"

#include "render/format.h"
#include "render/kernel_names.h"

#include <math.h>

enum { MOST_RANGES = 20, MOST_OPERATORS = 10, MOST_PAUSES = 4, MOST_LEVELS = 64 };

/* A place is not worth a row unless it has this share of something. */
static const double LEAST_WEIGHT = 0.01;

typedef struct {
    const PlaceRow *row;
    double weight;
} Weighted;

typedef ARRAY(Weighted) Choice;

static double share(int64_t part, int64_t whole) {
    return whole > 0 ? (double)part / (double)whole : 0;
}

/* Its largest share of the launches, the waits or the time. A range never outweighs the one around it. */
static double weight_of(const PlaceRow *row, const PlaceRow *whole) {
    return fmax(fmax(share(row->launches, whole->launches), share(row->waits, whole->waits)),
                share(row->gpu_ns + row->idle_ns, whole->gpu_ns + whole->idle_ns));
}

static int compare_weights(const void *a, const void *b) {
    const Weighted *x = a, *y = b;
    return x->weight != y->weight ? ORDER(y->weight, x->weight) : ORDER(x->row, y->row);
}

ORDER_BY(compare_rows, Weighted, row)

static Choice choose(const Results *results, const PlaceRow *whole, const char *kind, size_t most) {
    Choice choice = {0};
    FOR_EACH (row, results->places)
        if (whole && row->case_row == whole->case_row && row->depth > 0 && text_equal(row->kind, kind) &&
            weight_of(row, whole) >= LEAST_WEIGHT)
            PUSH(choice, (Weighted){row, weight_of(row, whole)});
    SORT(choice, compare_weights);
    choice.count = choice.count < most ? choice.count : most;
    return choice;
}

static char *count_text(double count) {
    return count <= 0                              ? text_copy("-")
           : count >= 100 || count == round(count) ? text_format("%.0f", count)
                                                   : text_format("%.3g", count);
}

static char *time_text(double ns) {
    return ns > 0 ? format_duration(ns) : text_copy("-");
}

static void add_row(Grid *grid, const PlaceRow *row, double steps, const char *name) {
    grid_row(grid);
    grid_number(grid, count_text((double)row->launches / steps));
    grid_number(grid, time_text((double)row->gpu_ns / steps));
    grid_number(grid, time_text((double)row->idle_ns / steps));
    grid_number(grid, count_text((double)row->waits / steps));
    grid_number(grid, time_text((double)row->wait_ns / steps));
    grid_text(grid, name);
}

#define FIGURE_TITLES ">launches|>GPU time|>GPU idle|>waits|>waiting|"

Grid range_tree_table(const Results *results, long case_row, double steps) {
    const PlaceRow *whole = whole_place(results, case_row);
    AUTO_FREE Choice choice = choose(results, whole, RANGE_KIND, MOST_RANGES);
    SORT(choice, compare_rows);
    Grid grid = {0};
    if (!choice.count)
        return grid;
    grid_title_row(&grid, FIGURE_TITLES "range");
    add_row(&grid, whole, steps, "all");
    FOR_EACH (chosen, choice) {
        const char *name = chosen->row->name;
        for (int32_t level = 0; level < chosen->row->depth && level < MOST_LEVELS; level++)
            name = phrase("· %s", name); /* a page would drop spaces */
        add_row(&grid, chosen->row, steps, name);
    }
    return grid;
}

Grid operators_table(const Results *results, long case_row, double steps) {
    AUTO_FREE Choice choice = choose(results, whole_place(results, case_row), OPERATOR_KIND, MOST_OPERATORS);
    Grid grid = {0};
    if (choice.count)
        grid_title_row(&grid, FIGURE_TITLES "operator");
    FOR_EACH (chosen, choice)
        add_row(&grid, chosen->row, steps, chosen->row->name);
    return grid;
}

/* Each further line of a pause has no figures. */
static void begin_line(Grid *grid, const char *title) {
    if (LAST(*grid)->count > 3) {
        grid_row(grid);
        for (int i = 0; i < 3; i++)
            grid_text(grid, "");
    }
    grid_text(grid, title);
}

static void add_line(Grid *grid, const char *title, const char *text) {
    if (!*text)
        return;
    begin_line(grid, title);
    grid_text(grid, text);
}

/* Where the host's own stack is unknown, it lies between those of the two operations. */
static void add_stacks(Grid *grid, const Results *results, const PauseRow *pause) {
    Site resumed = find_site(results, pause->case_row, SITE_RESUMED, pause - results->pauses.items);
    Site stopped = find_site(results, pause->case_row, SITE_STOPPED, pause - results->pauses.items);
    add_line(grid, resumed.pause ? "at" : "from",
             phrase_of(stack_text(results, resumed.pause ? resumed.pause : stopped.call)));
    add_line(grid, "to", resumed.pause ? "" : phrase_of(stack_text(results, resumed.call)));
}

static void add_pause(Grid *grid, const Results *results, const PauseRow *pause) {
    grid_row(grid);
    grid_number(grid, text_format("%lld", (long long)pause->count));
    grid_number(grid, format_duration((double)pause->total_ns / fmax((double)pause->count, 1)));
    grid_number(grid, format_duration((double)pause->total_ns));
    begin_line(grid, "after");
    grid_name(grid, results->names.items[pause->before]);
    begin_line(grid, "before");
    grid_name(grid, results->names.items[pause->after]);
    AUTO_STRINGS Strings host = {0};
    const char *const parts[] = {pause->range, pause->op, pause->queued ? "" : phrase_of(readable_name(pause->call))};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (*parts[i])
            strings_add(&host, parts[i]);
    add_line(grid, "in", phrase_of(strings_join(&host, " > ")));
    if (!pause->queued)
        add_stacks(grid, results, pause);
    else
        add_line(grid, "held up",
                 "the next operation was launched, but waited for something that the trace does not show");
}

Grid pauses_table(const Results *results, long case_row, bool in_steps) {
    Grid grid = {0};
    size_t shown = 0;
    FOR_EACH (pause, results->pauses) {
        if (pause->case_row != case_row || (pause->in_steps != 0) != in_steps || shown++ >= MOST_PAUSES)
            continue;
        if (!grid.count)
            grid_title_row(&grid, ">count|>each|>in all|where|what");
        add_pause(&grid, results, pause);
    }
    return grid;
}
