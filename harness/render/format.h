/* Figures and outside text as reports show them. What is returned is the caller's to free. */
#pragma once

#include "analysis/statistics.h"
#include "common/text.h"

char *format_figure(double value);     /* to three significant digits, or "-" for NaN */
char *format_duration(double ns);      /* "3.91 us" */
char *format_ratio(Estimate ratio);    /* "4.88x [4.80, 4.95]" */
char *format_error(double relative);   /* "3e-02", "0" or "-" */
char *format_change(double logarithm); /* "+10.2%" */

double rounded_count(double mean); /* to two decimals, or below 0.1 to two digits, so that rare work still shows */

/* As phrases. */
const char *figure_text(double value);
const char *time_phrase(double ns);
const char *count_phrase(double count, const char *one, const char *many);

/* Printable, and without home folders: as all text goes into a table, a page or a chart. */
char *displayable(const char *text);
