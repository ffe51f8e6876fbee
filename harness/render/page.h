/* Writes a self-contained HTML page and its Markdown twin in step. What is passed in is plain text, and stays so. */
#pragma once

#include "render/format.h"
#include "render/gnuplot.h"
#include "render/grid.h"

typedef struct {
    Canvas canvas; /* its folder takes the page too */
    FILE *html, *markdown;
    char *html_text, *markdown_text;
    size_t html_bytes, markdown_bytes;
    bool in_list;
    const char *headings[2]; /* of a section and a subsection, held back until something comes under them */
    Strings sections;        /* the headings that were written */
    long contents_at;        /* in the HTML, or 0 */
} Page;

void page_open(Page *page, Canvas canvas, const char *title);

/* Writes report.html and report.md, even after a chart has failed, and gives the path of the first or NULL. */
char *page_close(Page *page);

/* Links to the sections will stand here in the HTML. */
void page_contents(Page *page);

/* A heading with nothing under it is left out. */
void page_section(Page *page, const char *heading);
void page_subsection(Page *page, const char *heading);

void page_lead(Page *page, const char *text); /* the paragraph that a page opens with */
void page_paragraph(Page *page, const char *text);
void page_strong(Page *page, const char *text); /* a bold paragraph, over a list */
void page_warning(Page *page, const char *text);
void page_bullet(Page *page, const char *lead, const char *text); /* the lead is bold, and may be NULL */
void page_preformatted(Page *page, const char *lines);

/* Which readers see a picture. Markdown counts as wide. All see a full one, across the whole page. */
typedef enum { SCREEN_ANY, SCREEN_WIDE, SCREEN_NARROW, SCREEN_FULL } Screen;

/* The file is an SVG in the page's folder. */
void page_picture(Page *page, const char *file, const char *description, const char *caption, Screen screen);

Grid page_grid(const char *titles);        /* with a first row of these, which are separated by bars */
void page_table(Page *page, Grid *grid);   /* frees it; one with titles alone is left out */
void page_records(Page *page, Grid *grid); /* a table of prose, whose cells stand under each other on a phone */

/* What comes between these is hidden until the reader asks for it. */
void page_fold(Page *page, const char *summary);
void page_fold_end(Page *page);

/* These give phrases. */
const char *joined_text(Strings *parts, const char *separator); /* frees them */
const char *listed_text(Strings *parts);                        /* "a, b and c"; frees them */
const char *time_text(double ns);                               /* "3.91 µs" */
const char *time_range_text(Estimate ns);                       /* "3.91 µs (3.80 to 4.02)" */
const char *ratio_text(Estimate ratio);                         /* "4.88× (4.80 to 4.95)" */
const char *clipped_text(const char *text, size_t characters);
