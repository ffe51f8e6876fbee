/* The report on dated runs: where each case stepped or crept. */
#include "fleet/folder.h"

#include "analysis/change_points.h"
#include "render/format.h"
#include "render/grid.h"
#include "render/page.h"

#include <math.h>

EMBED_PLOT(plot_history, "plots/history.gp");

/* One case in the runs that measured it. */
typedef struct {
    const FolderRun *run;
    const CaseFigure *figure;
} Entry;

typedef ARRAY(Entry) Entries;

/* A series is the runs that follow each other with one method of timing. Only those can be compared. */
static bool starts_series(const Entry *entry) {
    return entry[-1].figure->judged.one_stream != entry->figure->judged.one_stream;
}

static const char *what_changed(const Entry *entry) {
    Strings differences = facts_differences(&entry[-1].run->machine, &entry->run->machine, true);
    return differences.count ? joined_text(&differences, "; ") : "nothing that the files record";
}

/* Takes `marks`, which has a text for each run. `creep` is that of the latest series. */
static void draw_history(Canvas *canvas, const char *prefix, const Entries *entries, Strings *marks, double creep) {
    const CaseFigure *latest = LAST(*entries)->figure;
    Plot plot;
    plot_begin(&plot, canvas, "%s %s", prefix, latest->key);
    plot_text(&plot, "heading", "%s", latest->key);
    plot_text(&plot, "item", "%s", latest->item);
    Strings dates = {0};
    fputs("# a run a line: microseconds, and the ends of the 95% interval; an empty line parts two series\n",
          plot.data);
    FOR_EACH (entry, *entries) {
        Estimate time = entry->figure->time;
        fprintf(plot.data, "%s%g %g %g\n", entry > entries->items && starts_series(entry) ? "\n" : "",
                time.centre / 1000, fmin(time.low, time.centre) / 1000, fmax(time.high, time.centre) / 1000);
        PUSH(dates, text_format("%.10s", entry->run->started));
    }
    plot_text(&plot, "creep", "%s", creep != 0 ? phrase("crept by %s", phrase_of(format_change(creep))) : "");
    plot_texts(&plot, "dates", &dates);
    plot_texts(&plot, "marks", marks);
    plot_draw(&plot, plot_history);
}

static void add_change(Grid *grid, const char *kind, double change, const Entry *entry, const char *cause) {
    grid_row(grid);
    grid_text(grid, kind);
    grid_number(grid, format_change(change));
    grid_text(grid, entry->figure->key);
    grid_number(grid, text_format("%.10s", entry->run->started));
    grid_text(grid, cause);
}

/* Adds the mark of each run of the series, and gives its creep. */
static double report_series(const Entry *first, const Entry *end, Strings *marks, Grid *findings) {
    AUTO_FREE Numbers logarithms = {0};
    Numbers errors = {0};
    size_t first_mark = marks->count;
    for (const Entry *entry = first; entry < end; entry++) {
        Estimate time = entry->figure->time;
        PUSH(logarithms, log(time.centre));
        if (!isnan(time.low))
            PUSH(errors, log(time.high / time.low) / 4);
        strings_add(marks, entry == first && first_mark ? "the method changed" : "");
    }
    HistoryChanges changes = history_changes(&logarithms, take_median(&errors));
    FOR_EACH (step, changes.steps) {
        const char *change = phrase_of(format_change(step->change)), *cause = what_changed(first + step->at);
        add_change(findings, "step", step->change, first + step->at, cause);
        text_replace(&marks->items[first_mark + step->at], text_format("%s  %.70s", change, cause));
    }
    if (changes.creep != 0)
        add_change(findings, "creep", changes.creep, first, "since then, with no single step");
    if (changes.jump != 0)
        add_change(findings, "jump", changes.jump, end - 1,
                   phrase("the latest run alone, so unconfirmed; %s", what_changed(end - 1)));
    free(changes.steps.items);
    return changes.creep;
}

static void report_case(const Entries *entries, Canvas *canvas, const char *prefix, Grid *findings) {
    AUTO_STRINGS Strings marks = {0};
    const Entry *first = entries->items;
    FOR_EACH (entry, *entries) {
        if (entry == first || !starts_series(entry))
            continue;
        report_series(first, entry, &marks, findings);
        add_change(findings, "method", NAN, entry, "a new series, which is not compared with the runs before");
        first = entry;
    }
    double creep = report_series(first, entries->items + entries->count, &marks, findings);
    if (canvas->folder)
        draw_history(canvas, prefix, entries, &marks, creep);
}

void report_history(const RunList *runs, Canvas *canvas, const char *prefix, FILE *out) {
    AUTO_STRINGS Strings keys = {0};
    runs_add_keys(runs, &keys);
    Grid findings = {0};
    size_t cases = 0;
    FOR_EACH (key, keys) {
        AUTO_FREE Entries entries = {0};
        FOR_EACH (run, *runs) {
            const CaseFigure *figure = figure_of(*run, *key);
            if (figure && figure->time.centre > 0)
                PUSH(entries, (Entry){*run, figure});
        }
        if (entries.count)
            report_case(&entries, canvas, prefix, &findings);
        cases += entries.count > 0;
    }
    print_line(out, "%s: %zu run%s from %.10s to %.10s, %zu cases", runs->items[0]->hardware, runs->count,
               runs->count == 1 ? "" : "s", runs->items[0]->started, (*LAST(*runs))->started, cases);
    if (runs->count < 6)
        fputs("  It takes four runs to find a step, and six to find creep.\n", out);
    else if (!findings.count)
        fputs("  No case stepped or crept.\n", out);
    grid_print(&findings, out, 2);
}
