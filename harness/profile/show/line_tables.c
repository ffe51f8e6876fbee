#include "profile/show/line_tables.h"

#include "profile/places/modules.h"
#include "render/format.h"
#include "render/kernel_names.h"

#include <search.h>

enum { MOST_LINES = 10, MOST_WAITS = 16, MOST_MODULES = 20 };

#define UNKNOWN_LINE "(no stack was taken)"

/* The rows of the step that have one key. */
typedef struct Group {
    char *key;
    const FrameRow *stack;
    const TypicalRow *first;
    double count, ns, waits;
    size_t order;               /* in which they were first seen */
    const struct Group *parent; /* of a module */
    bool blocks, is_shown;
} Group;

typedef struct {
    void *known;
    ARRAY(Group *) all;
} Groups;

static int compare_keys(const void *a, const void *b) {
    return strcmp(((const Group *)a)->key, ((const Group *)b)->key);
}

/* Takes the key. */
static Group *group_of(Groups *groups, char *key, const FrameRow *stack, const TypicalRow *row) {
    Group **known = tfind(&(Group){key}, &groups->known, compare_keys);
    if (known) {
        free(key);
        return *known;
    }
    Group *group = allocate(1, sizeof *group);
    *group = (Group){key, stack, row, .order = groups->all.count};
    allocated(tsearch(group, &groups->known, compare_keys));
    PUSH(groups->all, group);
    return group;
}

static void group_free(void *group) {
    free(((Group *)group)->key);
    free(group);
}

static void groups_free(Groups *groups) {
    tdestroy(groups->known, group_free);
    free((void *)groups->all.items);
}

static int compare_counts(const void *a, const void *b) {
    const Group *x = *(Group *const *)a, *y = *(Group *const *)b;
    return x->count != y->count ? ORDER(y->count, x->count) : ORDER(x->order, y->order);
}

static bool has_sites(const Results *results, long case_row, const char *kind) {
    FOR_EACH (site, results->sites)
        if (site->case_row == case_row && text_equal(site->kind, kind))
            return true;
    return false;
}

static void add_lines(Grid *grid, const Results *results, const FrameRow *stack) {
    AUTO_FREE char *user = frame_text(innermost(results, stack, USERS_FRAME));
    AUTO_FREE char *library = frame_text(library_frame(results, stack));
    grid_text(grid, stack ? user : UNKNOWN_LINE);
    grid_text(grid, library);
}

Grid launching_lines_table(const Results *results, long case_row) {
    Grid grid = {0};
    if (!has_sites(results, case_row, SITE_STEP))
        return grid;
    Step step = step_of_case(results, case_row);
    AUTO_FREE Site *sites = step_sites(results, case_row, step.count);
    AUTO(groups_free) Groups groups = {0};
    for (size_t i = 0; i < step.count; i++) {
        if (!is_operation(&step.items[i]))
            continue;
        Group *group = group_of(&groups, stack_text(results, sites[i].call), sites[i].call, &step.items[i]);
        group->count += starts_launch(step.items, i);
        group->ns += (double)step.items[i].duration_ns;
    }
    SORT(groups.all, compare_counts);
    grid_title_row(&grid, ">launches|>GPU time|your code|library");
    for (size_t i = 0; i < groups.all.count && i < MOST_LINES; i++) {
        grid_row(&grid);
        grid_number(&grid, text_format("%.0f", groups.all.items[i]->count));
        grid_number(&grid, format_duration(groups.all.items[i]->ns));
        add_lines(&grid, results, groups.all.items[i]->stack);
    }
    grid_drop_empty_columns(&grid);
    return grid;
}

static void add_wait(Grid *grid, const Results *results, const Group *group, int32_t name) {
    if (!grid->count)
        grid_title_row(grid, ">a step|>each|call|capture|your code|library");
    if (grid->count > MOST_WAITS)
        return;
    AUTO_FREE char *call = readable_name(results->names.items[name]);
    grid_row(grid);
    grid_number(grid, group->count > 0 ? text_format("%.0f", group->count) : text_copy("-"));
    grid_number(grid, group->count > 0 ? format_duration(group->ns / group->count) : text_copy("-"));
    grid_text(grid, call);
    grid_text(grid, group->blocks ? "blocked" : "");
    add_lines(grid, results, group->stack);
}

Grid waiting_lines_table(const Results *results, long case_row) {
    Grid grid = {0};
    Step step = has_sites(results, case_row, SITE_STEP) ? step_of_case(results, case_row) : (Step){0};
    AUTO_FREE Site *sites = step_sites(results, case_row, step.count);
    AUTO(groups_free) Groups groups = {0};
    KernelSpan span = kernel_span(step);
    for (size_t i = 0; i < step.count; i++) {
        const TypicalRow *row = &step.items[i];
        if (is_operation(row))
            continue;
        AUTO_FREE char *place = stack_text(results, sites[i].call);
        bool blocks = i > span.first && i < span.last;
        Group *group = group_of(&groups, text_format("%d %d %s", blocks, row->name, place), sites[i].call, row);
        group->count++;
        group->ns += (double)row->duration_ns;
        group->blocks = blocks;
    }
    SORT(groups.all, compare_counts);
    FOR_EACH (group, groups.all)
        add_wait(&grid, results, *group, (*group)->first->name);
    FOR_EACH (site, results->sites) {
        if (site->case_row != case_row || !text_equal(site->kind, SITE_WAIT) ||
            (uint64_t)site->item >= results->names.count)
            continue;
        const FrameRow *stack = site_of(results, site).call;
        AUTO_FREE char *place = stack_text(results, stack);
        size_t known = groups.all.count;
        const Group *group = group_of(&groups, text_format("0 %d %s", (int)site->item, place), stack, NULL);
        if (groups.all.count > known)
            add_wait(&grid, results, group, (int32_t)site->item);
    }
    grid_drop_empty_columns(&grid);
    return grid;
}

/* NOLINTNEXTLINE(misc-no-recursion): only MOST_MODULES are shown */
static void add_modules(Grid *grid, const Groups *groups, const Group *parent, const char *indent) {
    for (size_t order = 0; order < groups->all.count; order++) {
        const Group *group = groups->all.items[order];
        if (!group->is_shown || group->parent != parent)
            continue;
        AUTO_FREE char *name = text_format("%s%s", indent, strrchr(group->key, '\n') + 1);
        AUTO_FREE char *further = text_format("%s· ", indent);
        grid_row(grid);
        grid_number(grid, text_format("%.0f", group->count));
        grid_number(grid, format_duration(group->ns));
        grid_number(grid, group->waits > 0 ? text_format("%.0f", group->waits) : text_copy(""));
        grid_text(grid, name);
        add_modules(grid, groups, group, further);
    }
}

static int compare_orders(const void *a, const void *b) {
    return ORDER((*(Group *const *)a)->order, (*(Group *const *)b)->order);
}

Grid modules_table(const Results *results, long case_row) {
    Step step = step_of_case(results, case_row);
    AUTO_FREE Site *sites = step_sites(results, case_row, step.count);
    AUTO(groups_free) Groups groups = {0};
    for (size_t i = 0; i < step.count; i++) {
        AUTO_STRINGS Strings modules = modules_of(results, sites[i].call);
        const Group *parent = NULL;
        FOR_EACH (name, modules) {
            Group *group = group_of(&groups, text_format("%s\n%s", parent ? parent->key : "", *name), NULL, NULL);
            group->parent = parent;
            group->count += starts_launch(step.items, i);
            group->ns += is_operation(&step.items[i]) ? (double)step.items[i].duration_ns : 0;
            group->waits += is_wait(&step.items[i]);
            parent = group;
        }
    }
    SORT(groups.all, compare_counts); /* a module never comes before the one around it */
    for (size_t i = 0; i < groups.all.count && i < MOST_MODULES; i++)
        groups.all.items[i]->is_shown = true;
    SORT(groups.all, compare_orders);
    Grid grid = {0};
    if (groups.all.count)
        grid_title_row(&grid, ">launches|>GPU time|>waits|module");
    add_modules(&grid, &groups, NULL, "");
    grid_drop_empty_columns(&grid);
    return grid;
}

const char *script_of(const Results *results) {
    FOR_EACH (frame, results->frames) /* a caller comes before what it calls */
        if (text_equal(frame->kind, USERS_FRAME) && frame->line > 0)
            return *frame->file == '<' || !text_equal(frame->function, "<module>") ? NULL : frame->file;
    return NULL;
}
