#include "render/charts.h"

#include <math.h>
#include <sys/param.h>

EMBED_PLOT(plot_frame, "plots/frame.gp");
EMBED_PLOT(plot_bars, "plots/bars.gp");
EMBED_PLOT(plot_lines, "plots/lines.gp");
EMBED_PLOT(plot_matrix, "plots/matrix.gp");
EMBED_PLOT(plot_series, "plots/series.gp");
EMBED_PLOT(plot_spans, "plots/spans.gp");
EMBED_PLOT(plot_split_bars, "plots/split_bars.gp");
EMBED_PLOT(plot_timeline, "plots/timeline.gp");

/* What fits across the frame, in characters of a wide font. */
enum { TITLE_WIDTH = 48, AXIS_WIDTH = 54, LINE_WIDTH = 58, WIDE_LINE_WIDTH = 110, MOST_WRAPPED_LINES = 3 };

static void add_wrapped(Strings *lines, const char *text, size_t width) {
    const char *rest = clipped_text(text, MOST_WRAPPED_LINES * width);
    while (*rest) {
        size_t length = strlen(rest);
        if (length > width) {
            for (length = width; length && rest[length] != ' '; length--) {
            }
            for (length = length ? length : width; (rest[length] & 0xc0) == 0x80; length++) {
            }
        }
        PUSH(*lines, text_format("%.*s", (int)length, rest));
        rest += length + (rest[length] == ' ');
    }
}

static void begin(Plot *plot, Page *page, const Chart *chart, Screen screen, const char *columns) {
    plot_begin(plot, &page->canvas, "%s", chart->name);
    Strings titles = {0}, notes = {0};
    add_wrapped(&titles, chart->heading, TITLE_WIDTH);
    add_wrapped(&notes, chart->detail ? chart->detail : "", LINE_WIDTH);
    add_wrapped(&notes, page->canvas.origin,
                screen == SCREEN_WIDE || screen == SCREEN_FULL ? WIDE_LINE_WIDTH : LINE_WIDTH);
    plot_texts(plot, "titles", &titles);
    plot_texts(plot, "notes", &notes);
    plot_text(plot, "x_axis", "%s", clipped_text(chart->x_axis, AXIS_WIDTH));
    fprintf(plot->settings, "level = %f\n", chart->level);
    fprintf(plot->data, "# %s\n", columns);
}

static void finish(Plot *plot, Page *page, const Chart *chart, Screen screen, const char *script) {
    size_t before = page->canvas.drawn.count;
    plot_draw(plot, phrase("%s%s", plot_frame, script));
    if (page->canvas.drawn.count > before)
        page_picture(page, *LAST(page->canvas.drawn), chart->heading, chart->caption ? chart->caption : "", screen);
}

static void write_estimate(FILE *out, Estimate value) {
    double centre = isfinite(value.centre) ? value.centre : 0;
    fprintf(out, "%.5g %.5g %.5g", centre, isfinite(value.low) ? value.low : centre,
            isfinite(value.high) ? value.high : centre);
}

void draw_bars(Page *page, const Chart *chart, Bars *bars) {
    if (!bars->count)
        return;
    Plot plot;
    begin(&plot, page, chart, SCREEN_ANY,
          "a line for each label: the value, the ends of its 95% interval, and 1 for a hollow bar");
    Strings labels = {0}, figures = {0}, strategies = {0};
    FOR_EACH (bar, *bars) {
        write_estimate(plot.data, bar->value);
        fprintf(plot.data, " %d\n", bar->hollow);
        const char *figure = clipped_text(bar->figure, LINE_WIDTH / 2);
        size_t taken = strlen(figure) < LINE_WIDTH / 2 ? strlen(figure) : LINE_WIDTH / 2;
        strings_add(&labels, clipped_text(bar->label, LINE_WIDTH - taken));
        strings_add(&figures, figure);
        strings_add(&strategies, bar->strategy);
    }
    plot_texts(&plot, "labels", &labels);
    plot_texts(&plot, "figures", &figures);
    plot_texts(&plot, "strategies", &strategies);
    finish(&plot, page, chart, SCREEN_ANY, plot_bars);
    free(bars->items);
}

void draw_split_bars(Page *page, const Chart *chart, SplitKey key, SplitBars *bars) {
    if (!bars->count)
        return;
    Plot plot;
    begin(
        &plot, page, chart, SCREEN_ANY,
        "a line for each label: the value, the ends of its 95% interval, its first part or -1, and the thin bar or 0");
    Strings labels = {0}, figures = {0}, keys = {0};
    bool first = false, rest = false, unsplit = false, thin = false;
    FOR_EACH (bar, *bars) {
        write_estimate(plot.data, bar->whole);
        fprintf(plot.data, " %.5g %.5g\n", isfinite(bar->first_part) ? bar->first_part : -1,
                isfinite(bar->thin) ? bar->thin : 0);
        strings_add(&labels, clipped_text(bar->label, LINE_WIDTH * 2 / 3));
        strings_add(&figures, clipped_text(bar->figure, LINE_WIDTH / 2));
        first = first || isfinite(bar->first_part);
        rest = rest || bar->first_part < bar->whole.centre;
        unsplit = unsplit || !isfinite(bar->first_part);
        thin = thin || isfinite(bar->thin);
    }
    const char *words[] = {first ? key.first_part : "", rest ? key.rest : "", unsplit ? key.unsplit : "",
                           thin ? key.thin : ""};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        strings_add(&keys, words[i]);
    plot_texts(&plot, "labels", &labels);
    plot_texts(&plot, "figures", &figures);
    plot_texts(&plot, "keys", &keys);
    finish(&plot, page, chart, SCREEN_ANY, plot_split_bars);
    free(bars->items);
}

void draw_series(Page *page, const Chart *chart, Numbers *values) {
    enum { MOST_BARS = 340 }; /* a pixel each */
    if (values->count > 1) {
        Plot plot;
        begin(&plot, page, chart, SCREEN_ANY, "a line for each bar: from, to, the mean of its values, the largest");
        plot_text(&plot, "y_axis", "%s", clipped_text(chart->y_axis, TITLE_WIDTH));
        for (size_t bar = 0, bars = MIN(values->count, MOST_BARS); bar < bars; bar++) {
            size_t from = values->count * bar / bars, to = values->count * (bar + 1) / bars;
            double sum = 0, most = 0;
            for (size_t i = from; i < to; i++) {
                sum += values->items[i];
                most = fmax(most, values->items[i]);
            }
            fprintf(plot.data, "%zu %zu %.5g %.5g\n", from, to, sum / (double)(to - from), most);
        }
        finish(&plot, page, chart, SCREEN_ANY, plot_series);
    }
    free(values->items);
}

static void keep_drawable(Points *points) {
    size_t kept = 0;
    FOR_EACH (point, *points)
        if (point->x > 0 && point->y.centre > 0 && isfinite(point->x * point->y.centre))
            points->items[kept++] = *point;
    points->count = kept;
}

static void write_points(FILE *out, const Points *points) {
    FOR_EACH (point, *points) {
        if (point->detached && point > points->items)
            fputc('\n', out);
        fprintf(out, "%g ", point->x);
        write_estimate(out, point->y);
        fputc('\n', out);
    }
    fputs("\n\n", out);
}

/* The points' own places are the ticks, unless two of their labels would touch. */
static void write_ticks(Plot *plot, const Lines *lines) {
    static const double least_share = 0.1;
    AUTO_FREE Numbers places = {0};
    FOR_EACH (line, lines->lines)
        FOR_EACH (point, line->points)
            PUSH(places, point->x);
    double range = log(quantile(&places, 1) / quantile(&places, 0));
    AUTO_STRINGS Strings ticks = {0};
    bool apart = true;
    FOR_EACH (place, places) {
        double gap = place == places.items ? INFINITY : log(place[0] / place[-1]);
        if (gap > 0)
            PUSH(ticks, text_format("%g", *place));
        apart = apart && (gap == 0 || gap >= least_share * range);
    }
    if (apart)
        plot_texts(plot, "ticks", &ticks);
}

static void write_lines(Plot *plot, const Lines *lines) {
    Strings labels = {0}, strategies = {0}, shapes = {0}, variants = {0};
    FOR_EACH (line, lines->lines) {
        if (!line->points.count)
            continue;
        write_points(plot->data, &line->points);
        strings_add(&labels, clipped_text(line->label, LINE_WIDTH - 4));
        strings_add(&strategies, line->strategy);
        PUSH(shapes, text_format("%zu", strings_intern(&variants, line->variant)));
    }
    write_points(plot->data, &lines->rings);
    fprintf(plot->settings, "markers = %d\npercent = %d\nrings = %zu\n", !lines->curves, lines->percent,
            lines->rings.count);
    plot_texts(plot, "labels", &labels);
    plot_texts(plot, "strategies", &strategies);
    plot_texts(plot, "shapes", &shapes);
    if (!lines->curves && !lines->percent)
        write_ticks(plot, lines);
    strings_free(&variants);
}

void draw_lines(Page *page, const Chart *chart, Lines *lines) {
    bool any_line = false;
    FOR_EACH (line, lines->lines) {
        keep_drawable(&line->points);
        any_line = any_line || line->points.count > 1;
    }
    keep_drawable(&lines->rings);
    if (any_line) {
        Plot plot;
        begin(&plot, page, chart, SCREEN_ANY, "a block for each label: x, y, and the ends of the 95% interval of y");
        plot_text(&plot, "y_axis", "%s", clipped_text(chart->y_axis, TITLE_WIDTH));
        write_lines(&plot, lines);
        finish(&plot, page, chart, SCREEN_ANY, plot_lines);
    }
    FOR_EACH (line, lines->lines)
        free(line->points.items);
    free(lines->lines.items);
    free(lines->rings.items);
}

void track_add(Track *track, SpanKind kind, int row, double from, double to) {
    if (to > from)
        PUSH(track->spans, (Span){kind, row, from, to});
}

void draw_spans(Page *page, const Chart *chart, Tracks *tracks) {
    enum { LABEL_PIXELS = 54, ROW_PIXELS = 14 };
    if (!tracks->count)
        return;
    Plot plot;
    begin(&plot, page, chart, SCREEN_ANY,
          "a block for each label: from, to, row (0 is the host), kind (call, wait, work, idle)");
    Strings labels = {0}, figures = {0}, strategies = {0}, tops = {0};
    int top = 0;
    FOR_EACH (track, *tracks) {
        int gpu_rows = 1;
        FOR_EACH (span, track->spans) {
            fprintf(plot.data, "%.6g %.6g %d %d\n", span->from, span->to, span->row, span->kind);
            gpu_rows = span->row > gpu_rows ? span->row : gpu_rows;
        }
        fputs("\n\n", plot.data);
        strings_add(&labels, clipped_text(track->label, LINE_WIDTH));
        strings_add(&figures, track->figures);
        strings_add(&strategies, track->strategy);
        PUSH(tops, text_format("%d", top));
        top += LABEL_PIXELS + ROW_PIXELS * gpu_rows;
        free(track->spans.items);
    }
    PUSH(tops, text_format("%d", top));
    plot_texts(&plot, "labels", &labels);
    plot_texts(&plot, "figures", &figures);
    plot_texts(&plot, "strategies", &strategies);
    plot_texts(&plot, "tops", &tops);
    finish(&plot, page, chart, SCREEN_ANY, plot_spans);
    free(tracks->items);
}

void draw_timeline(Page *page, const Chart *chart, double length, Bands *bands) {
    enum { CHARACTERS_ACROSS = 135, SHORTEST_NAME = 6 };
    Plot plot;
    begin(&plot, page, chart, SCREEN_FULL, "from, to, row, kind (call, wait, work, named, named), name (0 is none)");
    Strings rows = {0}, names = {0};
    strings_add(&names, "");
    FOR_EACH (band, *bands) {
        FOR_EACH (box, band->boxes) {
            size_t room = (size_t)(CHARACTERS_ACROSS * (box->to - box->from) / length), name = 0;
            if (box->name && room >= MIN(SHORTEST_NAME, strlen(box->name) + 1))
                name = strings_intern(&names, clipped_text(box->name, room));
            fprintf(plot.data, "%.8g %.8g %zu %td %zu\n", box->from, box->to, rows.count,
                    box->kind + (box->kind == BOX_NAMED ? (box - band->boxes.items) % 2 : 0), name);
        }
        strings_add(&rows, band->label);
        free(band->boxes.items);
    }
    fprintf(plot.settings, "length = %f\n", length);
    plot_texts(&plot, "rows", &rows);
    plot_texts(&plot, "names", &names);
    finish(&plot, page, chart, SCREEN_FULL, plot_timeline);
    free(bands->items);
}

static void write_matrix_rows(Plot *plot, const Matrix *matrix) {
    enum { LABEL_WIDTH = 22, DETAIL_WIDTH = 27, REMARK_WIDTH = 24, FIGURE_WIDTH = 7 };
    Strings labels = {0}, details = {0}, remarks = {0}, figures = {0};
    FOR_EACH (row, matrix->rows) {
        strings_add(&labels, clipped_text(row->label, LABEL_WIDTH));
        strings_add(&details, clipped_text(row->detail, DETAIL_WIDTH));
        strings_add(&remarks, clipped_text(row->remark, REMARK_WIDTH));
        FOR_EACH (cell, row->cells) {
            strings_add(&figures, clipped_text(cell->figure, FIGURE_WIDTH));
            if (!(cell->gain.centre > 0))
                continue;
            fprintf(plot->data, "%zu %td ", labels.count, cell - row->cells.items + 1);
            write_estimate(plot->data, cell->gain);
            fputc('\n', plot->data);
        }
    }
    plot_texts(plot, "labels", &labels);
    plot_texts(plot, "details", &details);
    plot_texts(plot, "remarks", &remarks);
    plot_texts(plot, "figures", &figures);
}

static void draw_matrix_for(Page *page, Chart chart, const Matrix *matrix, Screen screen) {
    bool wide = screen == SCREEN_WIDE;
    Strings legend = {0}, headings = {0}, columns = {0};
    add_wrapped(&legend, *chart.x_axis ? chart.x_axis : " ", wide ? WIDE_LINE_WIDTH : LINE_WIDTH);
    chart.x_axis = "";
    chart.name = wide ? chart.name : phrase("%s narrow", chart.name);
    Plot plot;
    begin(&plot, page, &chart, screen, "a line for each bar: row, column, gain, and the ends of its 95% interval");
    fprintf(plot.settings, "wide = %d\napart = %d\n", wide, matrix->apart.title != NULL);
    const char *texts[] = {matrix->together.title, matrix->together.detail, matrix->apart.title, matrix->apart.detail};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        strings_add(&headings, texts[i] ? texts[i] : "");
    FOR_EACH (column, matrix->columns)
        strings_add(&columns, *column);
    plot_texts(&plot, "headings", &headings);
    plot_texts(&plot, "columns", &columns);
    plot_texts(&plot, "legend", &legend);
    write_matrix_rows(&plot, matrix);
    finish(&plot, page, &chart, screen, plot_matrix);
}

void draw_matrix(Page *page, const Chart *chart, Matrix *matrix) {
    bool any_bar = false;
    FOR_EACH (row, matrix->rows)
        FOR_EACH (cell, row->cells)
            any_bar = any_bar || cell->gain.centre > 0;
    if (any_bar) {
        draw_matrix_for(page, *chart, matrix, SCREEN_WIDE);
        draw_matrix_for(page, *chart, matrix, SCREEN_NARROW);
    }
    FOR_EACH (row, matrix->rows)
        free(row->cells.items);
    free(matrix->rows.items);
    free(matrix->columns.items);
}
