/* Several runs on one page. Each goes by its position, since two may have the same GPU. */
#include "analysis/method.h"
#include "report/report.h"
#include "report/tables.h"
#include "report/topics/topics.h"

#include <math.h>

enum { MOST_ROWS = 500 };

typedef struct {
    Page *page;
    ARRAY(Report) runs;
    ARRAY(const char *) names;
} RunSet;

static Numbers log_times(const Results *results, long case_row) {
    Numbers logarithms = {0};
    FOR_EACH (row, results->summary)
        if (row->case_row == case_row && row->median_ns > 0 && !process_traced(results, row->process) &&
            logarithms.count < MAX_SAMPLES)
            PUSH(logarithms, log((double)row->median_ns / (double)results->cases.items[case_row].items));
    return logarithms;
}

/* How many times as fast as the first run, which shares no process with it and so is not paired. */
static Estimate gain_over_first(const RunSet *set, const Report *run, const char *key) {
    const Results *first = set->runs.items[0].results;
    AUTO_FREE Numbers own = log_times(run->results, case_keyed(run->results, key)),
                      firsts = log_times(first, case_keyed(first, key));
    return own.count && firsts.count ? estimate_exp(estimate_shift(&own, &firsts, USUAL_TAIL))
                                     : (Estimate){NAN, NAN, NAN};
}

/* The keys that two runs or more have measured. */
static Strings shared_keys(const RunSet *set) {
    Strings keys = {0}, seen = {0};
    FOR_EACH (run, set->runs) {
        for (long i = 0; i < (long)run->results->cases.count; i++) {
            const char *key = run->results->cases.items[i].key;
            if (case_measured(run->results, i))
                strings_intern(strings_find(&seen, key) < 0 ? &seen : &keys, key);
        }
    }
    strings_free(&seen);
    return keys;
}

static Grid grid_of_runs(const RunSet *set, const char *first_title) {
    Grid grid = page_grid(first_title);
    FOR_EACH (name, set->names)
        grid_text(&grid, *name);
    return grid;
}

/* Their times then differ by the method alone. */
static bool method_differs(const RunSet *set, const Report *run, const char *key) {
    const Results *first = set->runs.items[0].results;
    long own = case_keyed(run->results, key), firsts = case_keyed(first, key);
    return own >= 0 && firsts >= 0 &&
           is_one_stream_graph(&run->results->cases.items[own]) != is_one_stream_graph(&first->cases.items[firsts]);
}

static void write_method_warning(const RunSet *set, const Strings *keys) {
    bool any = false;
    FOR_EACH (run, set->runs)
        FOR_EACH (key, *keys)
            any = any || method_differs(set, run, *key);
    if (any)
        page_warning(
            set->page,
            "These runs differ in method. Some timed graphs after the process had used several streams, which slows "
            "each node, and some before. So the times of those graphs say nothing about which machine is faster.");
}

static void write_run(const RunSet *set, size_t index, const Strings *keys) {
    Page *page = set->page;
    const Report *run = &set->runs.items[index];
    page_subsection(page, set->names.items[index]);
    page_paragraph(
        page, phrase("From %s: %s.", facts_get(&run->results->run, "file"), phrase_of(format_origin(run->results))));
    write_run_warning(run);
    size_t shared = 0, faster = 0, slower = 0, apart = 0;
    for (size_t i = 0; index && i < keys->count; i++) {
        if (method_differs(set, run, keys->items[i])) {
            apart++;
            continue;
        }
        Estimate gain = gain_over_first(set, run, keys->items[i]);
        shared += isnan(gain.centre) ? 0 : 1;
        faster += gain.low > 1;
        slower += gain.high < 1;
    }
    if (index)
        page_bullet(page, "Against run 1",
                    shared ? phrase("Of %zu cases in common: %zu faster, %zu slower, and %zu with no clear difference.",
                                    shared, faster, slower, shared - faster - slower)
                    : apart ? "They have no case in common that was measured alike."
                            : "They have no case in common.");
    if (apart)
        page_bullet(page, "Another method", phrase("%zu graphs of one lane are left out of that count.", apart));
    const char *commit = facts_get(&run->results->machine, "commit");
    if (!text_equal(commit, facts_get(&set->runs.items[0].results->machine, "commit")))
        page_bullet(page, "Other code",
                    "It was built from another commit than run 1, so more than the machine may differ.");
    write_run_quality(run);
}

static void write_costs(const RunSet *set) {
    Grid grid = grid_of_runs(set, "Cost");
    for (size_t i = 0; i < LAUNCH_COSTS; i++) {
        grid_row(&grid);
        bool any = false;
        FOR_EACH (run, set->runs) {
            LaunchCost cost = launch_cost(run->results, i);
            Estimate time = item_time(run->results, cost.case_row);
            if (run == set->runs.items)
                grid_text(&grid, cost.name);
            grid_number(&grid, text_copy(isnan(time.centre) ? "" : time_range_text(time)));
            any = any || !isnan(time.centre);
        }
        if (!any)
            free(grid.items[--grid.count].items);
    }
    page_table(set->page, &grid);
}

static void add_bars(Bars *bars, const RunSet *set, const Report *model, long case_row, const Strings *keys) {
    if (case_row < 0 || strings_find(keys, model->results->cases.items[case_row].key) < 0)
        return;
    const CaseRow *row = &model->results->cases.items[case_row];
    for (size_t i = 0; i < set->runs.count; i++) {
        const Results *results = set->runs.items[i].results;
        Estimate time = in_microseconds(item_time(results, case_keyed(results, row->key)));
        PUSH(*bars, (Bar){phrase("%s on %s", case_text(model->results, case_row), set->names.items[i]),
                          isnan(time.centre) ? "not measured" : figure_text(time.centre), row->strategy, time});
    }
}

/* The baseline, its graph and the fastest case, in the group that most runs have most of. */
static bool write_workload_across(const RunSet *set, const Report *model, const WorkloadRow *workload,
                                  const Strings *keys) {
    const Results *results = model->results;
    Page *page = set->page;
    AUTO(groups_free) Groups groups = groups_of(results, workload);
    const Group *best = NULL;
    size_t most = 0;
    FOR_EACH (group, groups) {
        size_t count = 0;
        FOR_EACH (case_row, group->cases)
            count += strings_find(keys, results->cases.items[*case_row].key) >= 0;
        best = count > most ? group : best;
        most = count > most ? count : most;
    }
    if (best) {
        long stream = group_baseline(results, best, STRATEGY_STREAM);
        long graph = group_baseline(results, best, STRATEGY_GRAPH), fastest = group_fastest(results, best, NULL, -1);
        Bars bars = {0};
        add_bars(&bars, set, model, stream, keys);
        add_bars(&bars, set, model, graph, keys);
        add_bars(&bars, set, model, fastest == stream || fastest == graph ? -1 : fastest, keys);
        draw_bars(page,
                  &(Chart){.name = phrase("%s machines", workload->name),
                           .heading = phrase("%s, run by run", workload->name),
                           .detail = parameters_text(best->parameters),
                           .x_axis = phrase("microseconds per %s", workload->item),
                           .caption = "Less is better. The whiskers are 95% intervals."},
                  &bars);
    }
    return most > 0;
}

static void write_cases(const RunSet *set, const Strings *keys) {
    Page *page = set->page;
    Grid grid = grid_of_runs(set, "Case");
    for (size_t i = 0; i < keys->count && i < MOST_ROWS; i++) {
        grid_row(&grid);
        grid_text(&grid, keys->items[i]);
        FOR_EACH (run, set->runs) {
            Estimate gain = gain_over_first(set, run, keys->items[i]);
            const char *against = run == set->runs.items || isnan(gain.centre) ? ""
                                  : method_differs(set, run, keys->items[i])   ? ", by another method"
                                  : clearly_differs(gain) ? phrase(", %s×", figure_text(gain.centre))
                                                          : ", ~";
            grid_number(&grid,
                        text_format("%s%s",
                                    time_range_text(item_time(run->results, case_keyed(run->results, keys->items[i]))),
                                    against));
        }
    }
    page_fold(page, phrase(keys->count > MOST_ROWS ? "The first %zu cases in common" : "The %zu cases in common",
                           grid.count - 1));
    page_paragraph(page,
                   "The time for one item, and how many times as fast as run 1 that is; ~ is no clear difference.");
    page_table(page, &grid);
    page_fold_end(page);
}

static void write_differences(const RunSet *set) {
    AUTO_STRINGS Strings names = {0};
    FOR_EACH (run, set->runs)
        FOR_EACH (fact, run->results->machine)
            FOR_EACH (other, set->runs)
                if (!text_equal(fact->value, facts_get(&other->results->machine, fact->name)))
                    strings_intern(&names, fact->name);
    Grid grid = grid_of_runs(set, "Fact");
    FOR_EACH (name, names) {
        grid_row(&grid);
        grid_text(&grid, *name);
        FOR_EACH (run, set->runs)
            grid_text(&grid, facts_get(&run->results->machine, *name));
    }
    page_table(set->page, &grid);
}

char *write_side_by_side(const RunFile *files, size_t count, Canvas canvas) {
    Page page;
    canvas.origin = "separate runs, numbered in the order of their files";
    page_open(&page, canvas, "Kernel launch costs, side by side");
    RunSet set = {&page};
    for (size_t i = 0; i < count; i++) {
        PUSH(set.runs, (Report){&page, files[i].path, &files[i].results});
        PUSH(set.names, phrase("run %zu: %s", i + 1, facts_get(&files[i].results.machine, "gpu")));
    }
    AUTO_STRINGS Strings keys = shared_keys(&set), drawn = {0};
    write_method_warning(&set, &keys);
    page_paragraph(&page,
                   "Ranges in brackets are 95% intervals. They cover the spread within each run, and one machine "
                   "can differ from day to day by more. To judge a change in code, use launchtax compare or gate.");
    page_contents(&page);
    page_section(&page, "Findings");
    write_costs(&set);
    for (size_t i = 0; i < count; i++)
        write_run(&set, i, &keys);
    page_section(&page, "Workloads");
    FOR_EACH (run, set.runs)
        FOR_EACH (workload, run->results->workloads)
            if (strings_find(&drawn, workload->name) < 0 && write_workload_across(&set, run, workload, &keys))
                strings_add(&drawn, workload->name);
    if (keys.count)
        write_cases(&set, &keys);
    page_section(&page, "How the machines differ");
    write_differences(&set);
    free(set.runs.items);
    free(set.names.items);
    return page_close(&page);
}
