/* The shared wording, and the forms for a terminal and for Markdown. */
#include "compare/verdicts.h"
#include "render/format.h"
#include "render/grid.h"

#include <math.h>

/* GitHub refuses a comment of more than 65,536 characters. */
enum { MARKDOWN_ROWS = 100 };

char *verdict_headline(const Comparison *comparison) {
    AUTO_STRINGS Strings counts = {0};
    for (Verdict verdict = 0; verdict < VERDICT_COUNT; verdict++)
        if (comparison->counts[verdict])
            PUSH(counts, text_format("%zu %s", comparison->counts[verdict], verdict_names[verdict]));
    const char *outcome = comparison->counts[SLOWER]                                       ? "REGRESSION"
                          : comparison->status == STATUS_WRONG                             ? "WRONG RESULT"
                          : comparison->status != STATUS_OK                                ? "NO VERDICT"
                          : comparison->counts[INCONCLUSIVE] || comparison->warnings.count ? "Passed, with a warning"
                                                                                           : "Passed";
    char *text = counts.count ? strings_join(&counts, ", ") : text_copy("no case was compared");
    text_replace(&text, text_format("%s: %s", outcome, text));
    if (comparison->launch_changes)
        text_replace(&text, text_format("%s; the number of launches changed in %zu", text, comparison->launch_changes));
    return text;
}

char *verdict_method(const Comparison *comparison) {
    size_t counted = 0;
    FOR_EACH (judgement, comparison->cases)
        counted += judgement->counted;
    if (counted && counted == comparison->cases.count)
        return text_copy("Counts for a step are exact, so any rise fails. Traced times are not judged.");
    AUTO_FREE Numbers detectable = {0};
    size_t base = 0, new = 0;
    FOR_EACH (judgement, comparison->cases) {
        base = judgement->base_samples > base ? judgement->base_samples : base;
        new = judgement->new_samples > new ? judgement->new_samples : new;
        if (!isnan(judgement->detectable))
            PUSH(detectable, judgement->detectable);
    }
    char *text =
        comparison->rules->paired
            ? text_format("%zu pairs", comparison->rules->first_pairs ? (size_t)comparison->rules->first_pairs : new)
            : text_format("Unpaired, %zu against %zu samples, so an offset between the runs counts as a change", base,
                          new);
    text_replace(&text, text_format("%s. Margin %g%%.", text, comparison->rules->margin_percent));
    FOR_EACH (meaning, comparison->sample_meanings)
        text_replace(&text, text_format("%s %s", text, *meaning));
    if (detectable.count)
        text_replace(&text,
                     text_format("%s Smallest visible slow-down: %.1f%% typically, %.1f%% at worst.", text,
                                 100 * expm1(quantile(&detectable, 0.5)), 100 * expm1(quantile(&detectable, 1))));
    return text;
}

char *verdict_interval(const Judgement *judgement) {
    if (isnan(judgement->change.low))
        return text_copy("-");
    return text_format("[%+.1f, %+.1f]", 100 * expm1(judgement->change.low), 100 * expm1(judgement->change.high));
}

const char *const verdict_titles[VERDICT_COLUMNS] = {"verdict", "case", "base",    "new",
                                                     "change",  "95%",  "visible", "remark"};

static char *format_value(const Judgement *judgement, double value) {
    return judgement->counted && !isnan(value) ? text_format("%.10g", value) : format_duration(value);
}

Strings verdict_cells(const Judgement *judgement) {
    char *texts[VERDICT_COLUMNS] = {
        text_copy(verdict_names[judgement->verdict]), printable(judgement->key),
        format_value(judgement, judgement->base_ns),  format_value(judgement, judgement->new_ns),
        format_change(judgement->change.centre),      verdict_interval(judgement),
        format_change(judgement->detectable),         printable(judgement->detail)};
    Strings cells = {0};
    for (size_t i = 0; i < VERDICT_COLUMNS; i++)
        PUSH(cells, texts[i]);
    return cells;
}

static bool holds_number(size_t column) {
    return column >= 2 && column + 1 < VERDICT_COLUMNS;
}

static void add_grid_row(Grid *grid, const char *const *cells) {
    grid_row(grid);
    for (size_t i = 0; i < VERDICT_COLUMNS; i++) {
        if (holds_number(i))
            grid_number(grid, text_copy(cells[i]));
        else
            grid_text(grid, cells[i]);
    }
}

/* The verdict comes last and the worst cases next to it, since the end is what stays on the screen. */
void write_text_verdicts(const Comparison *comparison, FILE *out) {
    Grid grid = {0};
    add_grid_row(&grid, verdict_titles);
    for (size_t i = comparison->cases.count; i-- > 0;) {
        AUTO_STRINGS Strings cells = verdict_cells(&comparison->cases.items[i]);
        add_grid_row(&grid, (const char *const *)cells.items);
    }
    grid_print(&grid, out, 0);
    fputc('\n', out);
    FOR_EACH (difference, comparison->differences)
        print_line(out, "differs: %s", phrase_of(displayable(*difference)));
    FOR_EACH (warning, comparison->warnings)
        print_line(out, "warning: %s", phrase_of(displayable(*warning)));
    AUTO_FREE char *method = verdict_method(comparison), *headline = verdict_headline(comparison);
    fprintf(out, "%s\n%s\n", method, headline);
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
    for (size_t i = 0; i < VERDICT_COLUMNS; i++)
        fprintf(out, "| %s ", verdict_titles[i]);
    fputs("|\n", out);
    for (size_t i = 0; i < VERDICT_COLUMNS; i++)
        fputs(holds_number(i) ? "| --: " : "| --- ", out);
    fputs("|\n", out);
    for (size_t row = 0; row < count && row < MARKDOWN_ROWS; row++) {
        AUTO_STRINGS Strings cells = verdict_cells(&cases[row]);
        for (size_t i = 0; i < VERDICT_COLUMNS; i++) {
            fputs("| ", out);
            if (i == 0 || holds_number(i) || !*cells.items[i])
                fprintf(out, i == 0 && cases[row].status ? "**%s**" : "%s", cells.items[i]);
            else
                write_literal(cells.items[i], out);
            fputc(' ', out);
        }
        fputs("|\n", out);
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
    AUTO_FREE char *method = verdict_method(comparison), *headline = verdict_headline(comparison);
    fprintf(out, "### %s\n\n%s\n\n", headline, method);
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
