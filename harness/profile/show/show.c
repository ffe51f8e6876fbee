#include "profile/show/show.h"

#include "profile/model/imported.h"
#include "profile/model/prediction.h"
#include "profile/show/diagnosis.h"
#include "profile/show/line_tables.h"
#include "profile/show/step_chart.h"
#include "render/charts.h"
#include "report/tables.h"

/* Breaks it at spaces, to go on under the column where it starts. */
static void print_wrapped(FILE *out, int column, const char *text) {
    enum { WIDTH = 116 };
    for (int at = column; *text;) {
        int length = (int)strcspn(text, " ");
        if (at > column && at + 1 + length > WIDTH)
            at = fprintf(out, "\n%*s", column, "") - 1;
        at += fprintf(out, "%s%.*s", at > column ? " " : "", length, text);
        text += length + (text[length] == ' ');
    }
    fputc('\n', out);
}

static void print_action(const Statement *action, FILE *out) {
    fprintf(out, "%s\n", action->text);
    FOR_EACH (row, action->table)
        print_wrapped(out, fprintf(out, "   %-7s", row->items[0].text), row->items[1].text);
}

static void print_case(const Results *results, long case_row, FILE *out) {
    AUTO(diagnosis_free) Diagnosis diagnosis = diagnose(results, case_row, readable_name);
    FOR_EACH (statement, diagnosis) {
        if (statement->kind == STATEMENT_ACTION) {
            print_action(statement, out);
            continue;
        }
        bool apart = statement == diagnosis.items || statement->kind != STATEMENT_SENTENCE ||
                     statement[-1].kind == STATEMENT_TABLE || statement[-1].kind == STATEMENT_ACTION;
        fprintf(out, "%s%s%s%s\n", apart ? "\n" : "", statement->kind == STATEMENT_HEADING ? "== " : "",
                statement->text,
                statement->kind == STATEMENT_TABLE || statement->kind == STATEMENT_SUBHEADING ? ":" : "");
        grid_print(&statement->table, out, 2);
    }
}

static char *title_of(const Results *results) {
    const char *program = facts_get(&results->run, "program"), *script = script_of(results);
    return script ? text_format("Profile of %s (%s)", script, basename(program))
                  : text_format("Profile of %s", program);
}

void print_profile(const Results *results, FILE *out) {
    AUTO_FREE char *title = title_of(results);
    print_line(out, "== %s", title);
    AUTO_FREE char *origin = format_origin(results);
    if (is_imported(results))
        print_line(out, "Traced by %s: %s.", tracer_of(results), origin);
    for (long i = 0; i < (long)results->cases.count; i++)
        print_case(results, i, out);
    fputc('\n', out);
    FOR_EACH (note, results->notes)
        print_line(out, "note: %s", *note);
}

/* Each chart of a step reads the whole file, and a job's ranks look alike. */
enum { MOST_CHARTED = 2 };

static void show_prediction(Page *page, const Results *results, long case_row) {
    Prediction p;
    if (!predict(results, case_row, &p) || p.is_graph || p.withheld)
        return;
    double traced_ns = sample_value(results, case_row, "step");
    Estimate eager = p.eager_ns;
    bool known = eager.low == eager.high;
    const char *eager_figure = known ? time_text(eager.centre) : time_range_text(eager);
    Bars bars = {0};
    PUSH(bars, (Bar){"traced", time_text(traced_ns), "stream",
                     in_microseconds((Estimate){traced_ns, traced_ns, traced_ns}), true});
    PUSH(bars, (Bar){known ? "untraced" : "untraced, estimated", eager_figure, "stream", in_microseconds(eager)});
    PUSH(bars, (Bar){"as a graph, predicted", time_range_text(p.replay_ns), "graph", in_microseconds(p.replay_ns)});
    draw_bars(page,
              &(Chart){.name = phrase("prediction-%ld", case_row),
                       .heading = "A step, now and as a graph",
                       .x_axis = "microseconds a step",
                       .caption = "The graph's bar includes the host code that would stay. The ranges are the "
                                  "model's bounds, and not confidence intervals."},
              &bars);
}

static void show_statement(Page *page, Statement *statement) {
    switch (statement->kind) {
    case STATEMENT_HEADING:
        page_section(page, statement->text);
        break;
    case STATEMENT_VERDICT:
        page_lead(page, statement->text);
        break;
    case STATEMENT_SUBHEADING:
        page_subsection(page, statement->text);
        break;
    case STATEMENT_ACTION:
        page_strong(page, statement->text);
        FOR_EACH (row, statement->table)
            page_bullet(page, NULL, phrase("%s: %s", row->items[0].text, row->items[1].text));
        break;
    case STATEMENT_SENTENCE:
        page_bullet(page, NULL, statement->text);
        break;
    case STATEMENT_TABLE:
        page_subsection(page, statement->text);
        page_table(page, &statement->table);
        break;
    }
}

static void show_origin(Page *page, const Results *results) {
    FOR_EACH (note, results->notes)
        page_warning(page, *note);
    page_paragraph(page, phrase("Traced by %s: %s.", tracer_of(results), page->canvas.origin));
}

char *write_profile_page(const char *path, const Results *results, Canvas canvas) {
    AUTO_FREE char *title = title_of(results);
    Page page;
    page_open(&page, canvas, title);
    for (long i = 0; i < (long)results->cases.count; i++) {
        AUTO(diagnosis_free) Diagnosis diagnosis = diagnose(results, i, whole_name);
        Statement *statement = diagnosis.items;
        for (; statement < diagnosis.items + diagnosis.count && statement->opens; statement++)
            show_statement(&page, statement);
        if (i == 0)
            show_origin(&page, results);
        page_subsection(&page, sample_value(results, i, "step") > 0 ? "The step" : "The trace");
        if (i < MOST_CHARTED)
            show_step(&page, path, results, i);
        for (bool charted = i >= MOST_CHARTED; statement < diagnosis.items + diagnosis.count; statement++) {
            if (statement->kind == STATEMENT_TABLE && !charted) {
                show_prediction(&page, results, i);
                charted = true;
            }
            show_statement(&page, statement);
        }
    }
    return page_close(&page);
}
