/* The tables by size: one for each family of a workload, with a row for each size and variant. */
#include "analysis/families.h"
#include "render/format.h"
#include "report/headlines.h"
#include "report/tables.h"

#include <math.h>

enum { CASES_A_SCREEN = 80 };

bool has_few_cases(const Results *results) {
    size_t measured = 0;
    FOR_EACH (row, results->cases)
        measured += case_ok(row);
    return measured <= CASES_A_SCREEN;
}

/* A row is a size, and the first case of a variant there. */
typedef struct {
    const Group *group;
    long like;
} SizeRow;

typedef ARRAY(SizeRow) SizeRows;

static SizeRows rows_of(const Results *results, const Family *family) {
    SizeRows rows = {0};
    FOR_EACH (member, family->members) {
        AUTO_STRINGS Strings variants = {0};
        FOR_EACH (case_row, member->group->cases) {
            size_t known = variants.count;
            if (strings_intern(&variants, results->cases.items[*case_row].variant) == known)
                PUSH(rows, (SizeRow){member->group, *case_row});
        }
    }
    return rows;
}

static void print_heading(const Results *results, const WorkloadRow *workload, const Family *family, FILE *out) {
    double worst = NAN;
    FOR_EACH (member, family->members)
        FOR_EACH (case_row, member->group->cases)
            worst = fmax(worst, sample_median(results, *case_row, "error"));
    print_line(out, "%s%s%s: microseconds per %s%s", workload->name, *family->name ? " " : "", family->name,
               workload->item, isnan(worst) ? "" : phrase("; largest error %s", phrase_of(format_error(worst))));
}

static void add_gain(Grid *grid, const Results *results, const SizeRow *row) {
    Gain gain = variant_gain(results, row->group, results->cases.items[row->like].variant);
    bool known = !isnan(gain.ratio.centre);
    grid_number(grid, known ? format_gain(gain) : text_copy(""));
    grid_text(grid, known ? case_text(results, gain.against) : "");
}

static Grid family_grid(const Results *results, const Family *family) {
    AUTO_FREE SizeRows rows = rows_of(results, family);
    AUTO_FREE ARRAY(StrategyColumn) columns = {0};
    for (size_t i = 0; i < STRATEGY_COLUMNS; i++) {
        bool attempted = false;
        FOR_EACH (row, rows)
            attempted = attempted || entry_for(results, row->like, strategy_columns[i].strategy).attempted;
        if (attempted)
            PUSH(columns, strategy_columns[i]);
    }
    Grid grid = {0};
    grid_row(&grid);
    FOR_EACH (name, family->sizing)
        grid_number(&grid, text_copy(*name));
    grid_text(&grid, "variant");
    FOR_EACH (column, columns)
        grid_number(&grid, text_copy(column->title));
    grid_number(&grid, text_copy("gain"));
    grid_text(&grid, "against");
    FOR_EACH (row, rows) {
        grid_row(&grid);
        FOR_EACH (name, family->sizing)
            grid_number(&grid, text_copy(facts_get(&row->group->values, *name)));
        grid_text(&grid, results->cases.items[row->like].variant);
        FOR_EACH (column, columns)
            grid_number(&grid, format_entry(results, entry_for(results, row->like, column->strategy)));
        add_gain(&grid, results, row);
    }
    grid_drop_empty_columns(&grid);
    return grid;
}

/* A framework's graph keeps memory of its own, which is part of its price. A plan's has no such sample. */
static void print_graph_prices(const Results *results, const Family *family, FILE *out) {
    FOR_EACH (member, family->members) {
        FOR_EACH (graph, member->group->cases) {
            const char *memory = graph_memory_text(results, *graph), *size = member->group->parameters;
            if (*memory)
                print_line(out, "  The graph of %s%s%s takes %s to set up, and holds %s.",
                           results->cases.items[*graph].variant, *size ? " at " : "", size,
                           time_phrase(graph_setup_ns(results, *graph)), memory);
        }
    }
}

static bool is_launch_path(const WorkloadRow *workload) {
    return workload && text_equal(workload->role, WORKLOAD_PROBE);
}

/* Then the launch path is left to the page, which has findings and charts for all of it. */
static bool others_fill_the_screen(const Results *results) {
    size_t others = 0;
    FOR_EACH (row, results->cases)
        others += case_ok(row) && !is_launch_path(workload_named(results, row->workload));
    return others > CASES_A_SCREEN;
}

void print_sizes(const Results *results, FILE *out) {
    bool any_family = false;
    Strings left_out = {0}, legend = {0};
    FOR_EACH (workload, results->workloads) {
        if (is_launch_path(workload) && others_fill_the_screen(results)) {
            if (first_case(results, workload, NULL) >= 0)
                strings_add(&left_out, workload->name);
            continue;
        }
        AUTO(survey_free) Survey survey = survey_of(results, workload);
        FOR_EACH (family, survey.families) {
            fputc('\n', out);
            print_heading(results, workload, family, out);
            Grid grid = family_grid(results, family);
            explain_marks(&legend, &grid);
            grid_print(&grid, out, 2);
            if (!is_launch_path(workload))
                print_graph_prices(results, family, out);
            any_family = true;
        }
        print_direct_cases(results, workload, out);
    }
    if (any_family)
        fputs("\ngain: the row's best cure, or a fused variant's best case. `report --cases` has the intervals.\n",
              out);
    if (legend.count)
        print_line(out, "%s", joined_text(&legend, "   "));
    if (left_out.count)
        print_line(out, "On the page, and in `report --cases`: %s.", joined_text(&left_out, ", "));
}
