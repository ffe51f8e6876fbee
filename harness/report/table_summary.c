/* What the terminal opens with: where the run was made, and a row for each workload. */
#include "report/headlines.h"
#include "report/tables.h"

char *format_origin(const Results *results) {
    const Facts *machine = &results->machine;
    const char *started = facts_get(&results->run, "started"), *driver = facts_get(machine, "driver");
    if (!ran_on_gpu(results))
        return text_format("no GPU, %s, %.10s", facts_get(machine, "cpu"), started);
    const char *toolkit = facts_get(machine, "toolkit"); /* another tracer's file may lack it, and the date */
    return text_format("%s, driver %s%s%s%s%.10s", facts_get(machine, "gpu"), *driver ? driver : "unknown",
                       *toolkit ? ", CUDA " : "", toolkit, *started ? ", " : "", started);
}

static void print_origin(const Results *results, FILE *out) {
    AUTO_FREE char *origin = format_origin(results);
    size_t processes = 0;
    for (long i = 0; i < (long)results->cases.count; i++)
        processes = untraced_processes(results, i) > processes ? untraced_processes(results, i) : processes;
    print_line(out, "%s; %zu untraced process%s", origin, processes, processes == 1 ? "" : "es");
}

static Grid times_grid(const Results *results, const Headlines *headlines) {
    Grid grid = {0};
    grid_title_row(&grid, "us per item");
    for (size_t i = 0; i < STRATEGY_COLUMNS; i++)
        grid_number(&grid, text_copy(strategy_columns[i].title));
    grid_number(&grid, text_copy("fused"));
    grid_text(&grid, "|");
    grid_number(&grid, text_copy("launching"));
    grid_number(&grid, text_copy("fusion"));
    FOR_EACH (row, *headlines) {
        grid_row(&grid);
        grid_text(&grid, row->second ? phrase("  %s", row->like->variant) : row->workload->name);
        for (size_t i = 0; i < STRATEGY_COLUMNS; i++)
            grid_number(&grid, format_entry(results, row->entries[i]));
        grid_number(&grid, format_entry(results, row->fused));
        grid_text(&grid, "|");
        grid_number(&grid, format_gain(row->launching));
        grid_number(&grid, row->fused.mark ? text_copy(row->fused.mark) : format_gain(row->fusion));
    }
    return grid;
}

static void print_key(const Results *results, const Headlines *headlines, FILE *out) {
    Grid grid = {0};
    grid_title_row(&grid, " |item|size|variant|best cure|fusion is against");
    FOR_EACH (row, *headlines) {
        if (row->second)
            continue;
        grid_row(&grid);
        grid_text(&grid, row->workload->name);
        grid_text(&grid, row->workload->item);
        grid_text(&grid, row->size);
        grid_text(&grid, row->like->variant);
        grid_text(&grid, row->launching.ratio.low > 1 ? results->cases.items[row->launching.case_row].strategy : "");
        grid_text(&grid, row->fusion.against < 0 ? "" : case_text(results, row->fusion.against));
    }
    grid_drop_empty_columns(&grid);
    grid_print(&grid, out, 0);
}

bool print_summary(const Results *results, FILE *out) {
    AUTO_FREE char *skipped = format_mostly_skipped(results);
    if (skipped)
        print_line(out, "WARNING: %s", skipped);
    print_origin(results, out);
    AUTO_FREE Headlines headlines = headlines_of(results);
    if (!headlines.count)
        return false;
    Grid grid = times_grid(results, &headlines);
    Strings legend = {0};
    explain_marks(&legend, &grid);
    fputc('\n', out);
    grid_print(&grid, out, 0);
    fputc('\n', out);
    print_key(results, &headlines, out);
    fputs("\nlaunching: the same kernels' best cure against stream. fusion: fused against the best unfused case.\n",
          out);
    if (legend.count)
        print_line(out, "%s", joined_text(&legend, "   "));
    return true;
}
