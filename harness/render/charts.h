/* The shapes that a page's charts take. Each function draws one, puts it on the page and frees its data; with
 * nothing to show it does nothing else. Texts are not owned. A strategy gives the colour. */
#pragma once

#include "render/page.h"

typedef struct {
    const char *name;                                         /* of its files */
    const char *heading, *detail, *x_axis, *y_axis, *caption; /* the detail and the caption may be NULL */
    double level;                                             /* a value to draw a line at, or 0 */
} Chart;

typedef struct {
    const char *label, *figure, *strategy;
    Estimate value;
    bool hollow;
} Bar;

typedef ARRAY(Bar) Bars;

void draw_bars(Page *page, const Chart *chart, Bars *bars);

typedef struct {
    const char *label, *figure;
    Estimate whole;
    double first_part, thin; /* either may be NaN */
} SplitBar;

typedef ARRAY(SplitBar) SplitBars;

/* The key's words, of which it shows those that some bar needs. */
typedef struct {
    const char *first_part, *rest, *unsplit, *thin;
} SplitKey;

/* Bars in two parts, each with a thin one under it in a graph's colour. */
void draw_split_bars(Page *page, const Chart *chart, SplitKey key, SplitBars *bars);

void draw_series(Page *page, const Chart *chart, Numbers *values); /* positive ones, in their order */

typedef struct {
    double x;
    Estimate y;
    bool detached; /* from the point before it */
} Point;

typedef ARRAY(Point) Points;

typedef struct {
    const char *label, *strategy, *variant;
    Points points;
} Line;

/* Both axes are logarithmic, unless y is a percentage. Points that cannot lie on them are left out. */
typedef struct {
    ARRAY(Line) lines;
    Points rings;
    bool curves; /* without markers, and with round numbers for ticks in place of the points' own */
    bool percent;
} Lines;

void draw_lines(Page *page, const Chart *chart, Lines *lines);

typedef enum { SPAN_CALL, SPAN_WAIT, SPAN_WORK, SPAN_IDLE } SpanKind;

typedef struct {
    SpanKind kind;
    int row; /* 0 is the host's, and the GPU's follow */
    double from, to;
} Span;

typedef struct {
    const char *label, *figures, *strategy;
    ARRAY(Span) spans;
} Track;

typedef ARRAY(Track) Tracks;

void track_add(Track *track, SpanKind kind, int row, double from, double to); /* unless it is empty */
void draw_spans(Page *page, const Chart *chart, Tracks *tracks);

typedef enum { BOX_CALL, BOX_WAIT, BOX_WORK, BOX_NAMED } BoxKind;

typedef struct {
    BoxKind kind;
    double from, to;
    const char *name; /* or NULL */
} Box;

typedef struct {
    const char *label;
    ARRAY(Box) boxes;
} Band;

typedef ARRAY(Band) Bands;

/* From 0 to `length`, across the whole page. */
void draw_timeline(Page *page, const Chart *chart, double length, Bands *bands);

typedef struct {
    const char *figure;
    Estimate gain; /* NaN for a cell with no bar */
} MatrixCell;

typedef struct {
    const char *label, *detail, *remark; /* the remark belongs to the column that stands apart */
    ARRAY(MatrixCell) cells;
} MatrixRow;

typedef struct {
    const char *title, *detail;
} MatrixHeading;

/* A gain for each row and column. If `apart` has a title, the last column stands under that. */
typedef struct {
    MatrixHeading together, apart;
    ARRAY(const char *) columns; /* strategies */
    ARRAY(MatrixRow) rows;
} Matrix;

/* It is drawn twice: wide, and as NAME-narrow for a phone. The chart's x axis is its legend. */
void draw_matrix(Page *page, const Chart *chart, Matrix *matrix);

static inline Estimate in_microseconds(Estimate ns) {
    return scaled(ns, 1e-3);
}
