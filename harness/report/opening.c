/* What a run's page opens with: three plain sentences and one chart. The figures behind them follow. */
#include "report/headlines.h"
#include "report/topics/topics.h"

#include <math.h>

static const char *times_text(Gain gain) {
    return phrase("%s×", figure_text(gain.ratio.centre));
}

static const char *strategy_text(const Report *report, long case_row) {
    return report->results->cases.items[case_row].strategy;
}

static const char *name_text(const Headline *row) {
    return phrase("%s/%s", row->workload->name, row->like->variant);
}

/* In a run without bare launches, the first workload's own time stands in. */
static const char *cost_sentence(const Report *report, const Headline *first) {
    const Results *results = report->results;
    long stream = empty_line(results, STRATEGY_STREAM, false), graph = empty_line(results, STRATEGY_GRAPH, false);
    if (stream >= 0 && graph >= 0)
        return phrase("On this machine, one more kernel launch costs %s in a plain stream, and %s %s.",
                      time_text(item_time(results, stream).centre), time_text(item_time(results, graph).centre),
                      graph_node_text(results, graph));
    long like = first->like - results->cases.items, plain = with_strategy(results, like, STRATEGY_STREAM);
    const char *settings = settings_text(report, like);
    return phrase("On this machine, %s%s takes %s per %s %s.", first->workload->name,
                  *settings ? phrase(" (%s)", settings) : "",
                  time_text(item_time(results, plain < 0 ? like : plain).centre), first->workload->item,
                  plain < 0 ? phrase("under %s", first->like->strategy) : "in one plain stream");
}

/* Real work speaks for the run, and the bare launches only where there is none. */
static bool speaks(const Headlines *headlines, const Headline *row) {
    return is_real_work(row->workload) || !is_real_work(LAST(*headlines)->workload);
}

static const char *row_name(const Headline *row) {
    return row->second ? name_text(row) : row->workload->name;
}

/* It spans the best cure of every such row of the chart. */
static const char *launching_sentence(const Report *report, const Headlines *headlines) {
    const Headline *least = NULL, *most = NULL;
    Strings others = {0};
    FOR_EACH (row, *headlines) {
        if (!speaks(headlines, row) || isnan(row->launching.ratio.low))
            continue;
        if (!(row->launching.ratio.low > 1)) {
            strings_add(&others, row_name(row));
            continue;
        }
        least = !least || row->launching.ratio.centre < least->launching.ratio.centre ? row : least;
        most = !most || row->launching.ratio.centre > most->launching.ratio.centre ? row : most;
    }
    const char *rest = listed_text(&others);
    if (!most)
        return *rest ? phrase("Launching the same kernels differently gives %s no clear gain.", rest) : NULL;
    const char *gains =
        least == most
            ? phrase("makes %s %s as fast, under %s", row_name(most), times_text(most->launching),
                     strategy_text(report, most->launching.case_row))
            : phrase("speeds real work up by between %s (%s, under %s) and %s (%s, under %s)",
                     times_text(least->launching), row_name(least), strategy_text(report, least->launching.case_row),
                     times_text(most->launching), row_name(most), strategy_text(report, most->launching.case_row));
    return phrase("Launching the same kernels differently %s%s.", gains,
                  *rest ? phrase(", and gives %s no clear gain", rest) : "");
}

static const char *fusion_sentence(const Headlines *headlines) {
    Strings winners = {0}, others = {0};
    FOR_EACH (row, *headlines) {
        if (row->fusion.ratio.low > 1)
            PUSH(winners, text_format("%s for %s", times_text(row->fusion), row->workload->name));
        else if (!isnan(row->fusion.ratio.low))
            strings_add(&others, row->workload->name);
    }
    const char *gains = listed_text(&winners), *rest = listed_text(&others);
    if (!*gains)
        return *rest ? phrase("A fused kernel is not clearly faster than the best unfused case of %s.", rest) : NULL;
    return phrase("Against the best unfused case, a fused kernel gives %s%s.", gains,
                  *rest ? phrase(", but no gain for %s", rest) : "");
}

/* It takes the place of the sentence on fusion, in a run that has none. */
static const char *setup_sentence(const Report *report, const Headlines *headlines) {
    const Results *results = report->results;
    FOR_EACH (row, *headlines) {
        long like = row->like - results->cases.items, stream = with_strategy(results, like, STRATEGY_STREAM);
        long graph = case_has(results, row->launching.case_row, TRAIT_GRAPH)
                         ? row->launching.case_row
                         : with_strategy(results, like, STRATEGY_GRAPH);
        Estimate gain = speedup(results, stream, graph);
        double setup_ns = graph_setup_ns(results, graph), replays = break_even_replays(results, graph, stream);
        if (!row->second && speaks(headlines, row) && !isnan(gain.low) && !isnan(setup_ns))
            return phrase("A graph of %s takes %s to set up, %s.", row->workload->name, time_text(setup_ns),
                          gain.low > 1 && isfinite(replays)
                              ? phrase("which is repaid %s", break_even_text(gain, replays))
                              : "and has no clear saving to repay that");
    }
    return NULL;
}

static void write_sentences(const Report *report, const Headlines *headlines) {
    const char *launching = launching_sentence(report, headlines), *fusion = fusion_sentence(headlines);
    bool untested = false;
    FOR_EACH (row, *headlines)
        untested = untested || isnan(item_time(report->results, row->like - report->results->cases.items).low);
    const char *sentences[] = {
        cost_sentence(report, headlines->items),
        launching || !untested ? launching : "The run has too few processes to say what is faster, which takes six.",
        fusion ? fusion : setup_sentence(report, headlines)};
    Strings parts = {0};
    for (size_t i = 0; i < COUNT_OF(sentences); i++)
        if (sentences[i])
            strings_add(&parts, sentences[i]);
    page_lead(report->page, joined_text(&parts, " "));
}

static void write_cpu_sentences(const Report *report) {
    const Results *results = report->results;
    Strings parts = {0};
    strings_add(&parts, "This run had no GPU, so it says nothing of what a launch costs.");
    FOR_EACH (workload, results->workloads) {
        long first = first_case(results, workload, NULL);
        if (first >= 0)
            PUSH(parts, text_format("On the CPU, %s takes %s per %s.", results->cases.items[first].key,
                                    time_text(item_time(results, first).centre), workload->item));
    }
    page_lead(report->page, joined_text(&parts, " "));
}

/* A gain is drawn only if its interval excludes 1. */
static MatrixCell gain_cell(Entry entry, Gain gain) {
    if (clearly_differs(gain.ratio))
        return (MatrixCell){times_text(gain), gain.ratio};
    return (MatrixCell){entry.mark ? entry.mark : phrase_of(format_gain(gain)), {NAN, NAN, NAN}};
}

static bool any_attempted(const Headlines *headlines, size_t column) {
    FOR_EACH (row, *headlines)
        if ((column < STRATEGY_COLUMNS ? row->entries[column] : row->fused).attempted)
            return true;
    return false;
}

static void add_matrix_row(Matrix *matrix, const Report *report, const Headlines *headlines, const Headline *row) {
    long stream = row->launching.against;
    MatrixRow drawn = {name_text(row), row->size, ""};
    for (size_t i = FIRST_CURE; i < STRATEGY_COLUMNS; i++) {
        long cure = row->entries[i].case_row;
        if (any_attempted(headlines, i))
            PUSH(drawn.cells, gain_cell(row->entries[i], (Gain){cure, stream, speedup(report->results, stream, cure)}));
    }
    if (matrix->apart.title)
        PUSH(drawn.cells, gain_cell(row->fused, row->fusion));
    if (row->fusion.against >= 0)
        drawn.remark = phrase("vs %s", case_text(report->results, row->fusion.against));
    PUSH(matrix->rows, drawn);
}

/* What the marks in its cells mean. */
static const char *legend_text(const Matrix *matrix) {
    AUTO(grid_free) Grid grid = {0};
    grid_row(&grid);
    FOR_EACH (row, matrix->rows)
        FOR_EACH (cell, row->cells)
            grid_number(&grid, text_copy(cell->figure));
    Strings legend = {0};
    explain_marks(&legend, &grid);
    return joined_text(&legend, "; ");
}

static void write_chart(const Report *report, const Headlines *headlines) {
    Matrix matrix = {.together = {"The same kernels, launched differently", "against one plain stream"}};
    for (size_t i = FIRST_CURE; i < STRATEGY_COLUMNS; i++)
        if (any_attempted(headlines, i))
            PUSH(matrix.columns, strategy_columns[i].title);
    if (any_attempted(headlines, STRATEGY_COLUMNS)) {
        matrix.apart = (MatrixHeading){"A better kernel", "against the best unfused"};
        PUSH(matrix.columns, "fused");
    }
    FOR_EACH (row, *headlines)
        add_matrix_row(&matrix, report, headlines, row);
    draw_matrix(report->page,
                &(Chart){.name = "summary",
                         .heading = "How many times as fast each cure is",
                         .x_axis = legend_text(&matrix),
                         .caption = "Bars start at 1× and share one logarithmic scale; a hollow one is a slow-down. "
                                    "The strategies are explained under Terms and method."},
                &matrix);
}

void write_opening(const Report *report) {
    AUTO_FREE Headlines headlines = headlines_of(report->results);
    if (headlines.count) {
        write_sentences(report, &headlines);
        write_chart(report, &headlines);
    } else if (!ran_on_gpu(report->results)) {
        write_cpu_sentences(report);
    }
}

static void write_times_table(const Report *report, const Headlines *headlines) {
    Grid grid = page_grid("Workload|µs per");
    for (size_t i = 0; i <= STRATEGY_COLUMNS; i++)
        if (any_attempted(headlines, i))
            grid_text(&grid, i < STRATEGY_COLUMNS ? strategy_columns[i].title : "fused");
    FOR_EACH (row, *headlines) {
        grid_row(&grid);
        grid_text(&grid, name_text(row));
        grid_text(&grid, row->workload->item);
        for (size_t i = 0; i <= STRATEGY_COLUMNS; i++)
            if (any_attempted(headlines, i))
                grid_number(&grid, format_entry(report->results, i < STRATEGY_COLUMNS ? row->entries[i] : row->fused));
    }
    Strings legend = {0};
    explain_marks(&legend, &grid);
    page_table(report->page, &grid);
    if (legend.count)
        page_paragraph(report->page, phrase("%s.", joined_text(&legend, "; ")));
}

static void add_gain(Strings *parts, const Report *report, Gain gain) {
    if (gain.case_row >= 0 && gain.against >= 0)
        add_comparison(parts, report, case_text(report->results, gain.case_row), gain.case_row,
                       case_text(report->results, gain.against), gain.against);
}

void write_headline_figures(const Report *report) {
    AUTO_FREE Headlines headlines = headlines_of(report->results);
    write_times_table(report, &headlines);
    FOR_EACH (row, headlines) {
        Strings parts = {0};
        add_gain(&parts, report, row->launching);
        add_gain(&parts, report, row->fusion);
        const char *settings = settings_text(report, row->like - report->results->cases.items);
        write_finding(report->page, name_text(row), *settings ? phrase("At %s, ", settings) : "", &parts);
    }
}
