/* The shared wording, and the forms for a terminal and for Markdown. */
#include "compare/verdicts.h"
#include "render/format.h"
#include "render/grid.h"
#include "render/page.h"

#include <math.h>

/* GitHub refuses a comment of more than 65,536 characters. */
enum { MARKDOWN_ROWS = 100 };

const char *verdict_headline(const Comparison *comparison) {
    Strings counts = {0};
    for (Verdict verdict = 0; verdict < VERDICT_COUNT; verdict++)
        if (comparison->counts[verdict])
            PUSH(counts, text_format("%zu %s", comparison->counts[verdict], verdict_names[verdict]));
    const char *outcome = comparison->counts[SLOWER]                                       ? "REGRESSION"
                          : comparison->status == STATUS_WRONG                             ? "WRONG RESULT"
                          : comparison->status != STATUS_OK                                ? "NO VERDICT"
                          : comparison->counts[INCONCLUSIVE] || comparison->warnings.count ? "Passed, with a warning"
                                                                                           : "Passed";
    const char *text = phrase("%s: %s", outcome, counts.count ? joined_text(&counts, ", ") : "no case was compared");
    return comparison->launch_changes
               ? phrase("%s; the number of launches changed in %zu", text, comparison->launch_changes)
               : text;
}

static const char *verdict_method(const Comparison *comparison) {
    size_t counted = 0;
    FOR_EACH (judgement, comparison->cases)
        counted += judgement->counted;
    if (counted && counted == comparison->cases.count)
        return "Counts are means over all steady steps. A rise fails unless the lengths of the runs explain it. "
               "Traced times are not judged.";
    AUTO_FREE Numbers detectable = {0};
    size_t base = 0, new = 0;
    FOR_EACH (judgement, comparison->cases) {
        base = judgement->base_samples > base ? judgement->base_samples : base;
        new = judgement->new_samples > new ? judgement->new_samples : new;
        if (!isnan(judgement->detectable))
            PUSH(detectable, judgement->detectable);
    }
    const char *text =
        comparison->rules->paired
            ? phrase("%zu pairs", comparison->rules->first_pairs ? (size_t)comparison->rules->first_pairs : new)
            : phrase("Unpaired, %zu against %zu samples, so an offset between the runs counts as a change", base, new);
    text = phrase("%s. Margin %g%%.", text, comparison->rules->margin_percent);
    FOR_EACH (meaning, comparison->sample_meanings)
        text = phrase("%s %s", text, *meaning);
    if (detectable.count)
        text = phrase("%s Smallest visible slow-down: %.1f%% typically, %.1f%% at worst.", text,
                      100 * expm1(quantile(&detectable, 0.5)), 100 * expm1(quantile(&detectable, 1)));
    return text;
}

const char *verdict_interval(const Judgement *judgement) {
    Estimate change = judgement->change;
    return isnan(change.low) ? "-" : phrase("[%+.1f, %+.1f]", 100 * expm1(change.low), 100 * expm1(change.high));
}

static char *format_value(const Judgement *judgement, double value) {
    return judgement->counted && !isnan(value) ? text_format("%.10g", rounded_count(value)) : format_duration(value);
}

static Grid verdict_grid(const Judgement *cases, size_t count, bool backwards) {
    Grid grid = {0};
    grid_title_row(&grid, "verdict|case|>base|>new|>change|>95%|>visible|remark");
    for (size_t i = 0; i < count; i++) {
        const Judgement *judgement = &cases[backwards ? count - 1 - i : i];
        grid_row(&grid);
        grid_text(&grid, verdict_names[judgement->verdict]);
        grid_text(&grid, judgement->key);
        grid_number(&grid, format_value(judgement, judgement->base_ns));
        grid_number(&grid, format_value(judgement, judgement->new_ns));
        grid_number(&grid, format_change(judgement->change.centre));
        grid_number(&grid, text_copy(verdict_interval(judgement)));
        grid_number(&grid, format_change(judgement->detectable));
        grid_text(&grid, judgement->detail);
    }
    return grid;
}

/* The verdict comes last and the worst cases next to it, since the end is what stays on the screen. */
void write_text_verdicts(const Comparison *comparison, FILE *out) {
    Grid grid = verdict_grid(comparison->cases.items, comparison->cases.count, true);
    grid_print(&grid, out, 0);
    fputc('\n', out);
    FOR_EACH (difference, comparison->differences)
        print_line(out, "differs: %s", phrase_of(displayable(*difference)));
    FOR_EACH (warning, comparison->warnings)
        print_line(out, "warning: %s", phrase_of(displayable(*warning)));
    fprintf(out, "%s\n%s\n", verdict_method(comparison), verdict_headline(comparison));
}

/* Inside <code> no link, mention or emoji is made, and entities keep Markdown and the table's bars inert. */
static void write_literal(const char *text, FILE *out) {
    AUTO_FREE char *line = displayable(text);
    fputs("<code>", out);
    for (const char *c = line; *c; c++)
        fprintf(out, strchr("&<>|`*_[]\\~$@:", *c) ? "&#%d;" : "%c", *c);
    fputs("</code>", out);
}

static void write_markdown_table(const Judgement *cases, size_t count, FILE *out) {
    AUTO(grid_free) Grid grid = verdict_grid(cases, count < MARKDOWN_ROWS ? count : MARKDOWN_ROWS, false);
    for (size_t row = 0; row < grid.count; row++) {
        FOR_EACH (cell, grid.items[row]) {
            bool is_verdict = row && cell == grid.items[row].items;
            fputs("| ", out);
            if (!row || is_verdict || cell->right || !*cell->text)
                fprintf(out, is_verdict && cases[row - 1].status ? "**%s**" : "%s", cell->text);
            else
                write_literal(cell->text, out);
            fputc(' ', out);
        }
        fputs(row ? "|\n" : "|\n| --- | --- | --: | --: | --: | --: | --: | --- |\n", out);
    }
    if (count > MARKDOWN_ROWS)
        fprintf(out, "\nAnd %zu more.\n", count - MARKDOWN_ROWS);
    fputc('\n', out);
}

static void write_list(const char *title, const Strings *items, FILE *out) {
    if (items->count)
        fprintf(out, "%s:\n\n", title);
    FOR_EACH (item, *items) {
        fputs("- ", out);
        write_literal(*item, out);
        fputs(item == LAST(*items) ? "\n\n" : "\n", out);
    }
}

void write_markdown_verdicts(const Comparison *comparison, const char *chart, FILE *out) {
    fprintf(out, "### %s\n\n%s\n\n", verdict_headline(comparison), verdict_method(comparison));
    write_list("Warnings", &comparison->warnings, out);
    size_t changed = comparison->cases.count - comparison->counts[SAME];
    if (changed)
        write_markdown_table(comparison->cases.items, changed, out);
    if (chart)
        fprintf(out, "![The change of each case, with its interval](%s)\n\n", chart);
    write_list("What differs between the two", &comparison->differences, out);
    if (comparison->counts[SAME]) {
        fprintf(out, "<details><summary>%zu unchanged</summary>\n\n", comparison->counts[SAME]);
        write_markdown_table(comparison->cases.items + changed, comparison->counts[SAME], out);
        fputs("</details>\n", out);
    }
}
