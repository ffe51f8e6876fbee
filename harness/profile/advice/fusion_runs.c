/* Ranks the runs of short kernels within a step's graphs by what fusing each would give back. */
#include "profile/advice/adviser.h"

#include <math.h>
#include <search.h>

/* The runs that have the same kernels from the same lines, as the layers of a model do. */
typedef struct {
    const char *key; /* a phrase */
    RowList rows;    /* of all of them, one after another */
    size_t kernels;  /* of one */
    double ns;       /* if no other path took over */
    bool overlaps;
} Alike;

typedef struct {
    Adviser *adviser;
    const InsideGraphs *inside;
    double *savings_ns; /* for each row */
    void *known;
    ARRAY(Alike *) all;
} Search;

static int compare_keys(const void *a, const void *b) {
    return strcmp(((const Alike *)a)->key, ((const Alike *)b)->key);
}

static int compare_savings(const void *a, const void *b) {
    const Alike *x = *(Alike *const *)a, *y = *(Alike *const *)b;
    return x->ns != y->ns ? ORDER(y->ns, x->ns) : ORDER(x->rows.items[0], y->rows.items[0]);
}

static int compare_gains(const void *a, const void *b) {
    const FusionRun *x = a, *y = b;
    return x->ns != y->ns ? ORDER(y->ns, x->ns) : strcmp(x->first, y->first);
}

static const char *line_of(const Adviser *adviser, size_t row) {
    const FrameRow *stack = adviser->sites[row].origin, *user = innermost(adviser->results, stack, USERS_FRAME);
    const char *line = phrase_of(frame_text(user)), *kernel = phrase_of(adviser->name_form(row_name(adviser, row)));
    const FrameRow *library = library_frame(adviser->results, stack);
    return !user            ? (library ? phrase_of(frame_text(library)) : kernel)
           : user->line > 0 ? phrase_of(stack_text(adviser->results, stack))
                            : phrase("%s in %s", kernel, line);
}

/* One kernel stays, which is taken to be the longest. */
static void add_run(Search *search, RowList run) {
    const NodeTime *times = search->inside->times;
    size_t longest = run.items[0];
    FOR_EACH (row, run)
        longest = times[*row].adds_ns > times[longest].adds_ns ? *row : longest;
    const char *key =
        phrase("%zu\n%s\n%s", run.count, line_of(search->adviser, run.items[0]), line_of(search->adviser, *LAST(run)));
    Alike *alike = set_add(&search->known, &(Alike){key, .kernels = run.count}, sizeof(Alike), compare_keys);
    if (!alike->rows.count)
        PUSH(search->all, alike);
    FOR_EACH (row, run) {
        PUSH(alike->rows, *row);
        alike->ns += search->savings_ns[*row] = *row == longest ? 0 : times[*row].adds_ns;
        alike->overlaps |= row != run.items && times[*row].overlaps;
    }
}

static bool is_same_launch(const Adviser *adviser, size_t a, size_t b) {
    return adviser->step.items[a].name == adviser->step.items[b].name &&
           adviser->sites[a].origin == adviser->sites[b].origin;
}

/* The passes of a loop are fused one by one, so a run ends where all of it comes round again, unless it is one launch
 * over and over. `next` has one more than the row that follows each in its chain, or 0. */
static bool ends_run(const Adviser *adviser, RowList run, const size_t *next) {
    size_t after = next[*LAST(run)];
    if (!after || is_same_launch(adviser, after - 1, *LAST(run)))
        return !after;
    FOR_EACH (row, run) {
        if (!after || !is_same_launch(adviser, after - 1, *row))
            return false;
        after = next[after - 1];
    }
    return true;
}

static void find_runs(Search *search) {
    const Adviser *adviser = search->adviser;
    size_t count = adviser->step.count;
    AUTO_FREE size_t *next = allocate(count, sizeof *next);
    AUTO_FREE bool *follows = allocate(count, sizeof *follows);
    for (size_t row = 0; row < count; row++) {
        size_t previous = search->inside->times[row].previous;
        follows[row] = previous && can_fuse(adviser, row) && can_fuse(adviser, previous - 1);
        if (follows[row])
            next[previous - 1] = row + 1;
    }
    AUTO_FREE RowList run = {0};
    for (size_t first = 0; first < count; first++) {
        for (size_t at = follows[first] ? 0 : first + 1; at; at = next[at - 1]) {
            PUSH(run, at - 1);
            if (!ends_run(adviser, run, next))
                continue;
            if (run.count > 1)
                add_run(search, run);
            run.count = 0;
        }
    }
}

/* The typical step may have the largest of several graphs, or one that other steps lack. */
static double share_of_mean_step(const Adviser *adviser) {
    return fmin(mean_value(adviser->results, adviser->case_row, "step_busy") /
                    sample_value(adviser->results, adviser->case_row, "step_busy"),
                1);
}

static FusionRun judge(const Search *search, const Alike *alike) {
    AUTO_FREE double *savings_ns = allocate(search->adviser->step.count, sizeof *savings_ns);
    FOR_EACH (row, alike->rows)
        savings_ns[*row] = search->savings_ns[*row];
    size_t times = alike->rows.count / alike->kernels;
    return (FusionRun){line_of(search->adviser, alike->rows.items[0]),
                       line_of(search->adviser, alike->rows.items[alike->kernels - 1]),
                       alike->kernels,
                       times,
                       share_of_mean_step(search->adviser) *
                           (search->inside->path_ns - longest_paths_ns(search->inside, savings_ns)),
                       alike->overlaps};
}

double rank_fusion_runs(Adviser *adviser, double *savings_ns) {
    AUTO_FREE double *own_ns = allocate(adviser->step.count, sizeof *own_ns);
    Search search = {adviser, adviser->inside, own_ns};
    find_runs(&search);
    SORT(search.all, compare_savings);
    for (size_t i = 0; i < search.all.count && i < MOST_RUNS; i++) {
        FusionRun run = judge(&search, search.all.items[i]);
        if (run.ns >= 1)
            PUSH(adviser->actions.runs, run);
    }
    SORT(adviser->actions.runs, compare_gains);
    for (size_t i = 0; i < adviser->step.count; i++)
        savings_ns[i] += own_ns[i];
    FOR_EACH (alike, search.all)
        free((*alike)->rows.items);
    free((void *)search.all.items);
    tdestroy(search.known, free);
    return share_of_mean_step(adviser) * (adviser->inside->path_ns - longest_paths_ns(adviser->inside, own_ns));
}
