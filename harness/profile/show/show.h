/* The findings of a profile as text, as a page and as JSON, from the result file alone. These are for results of which
 * is_profile holds. */
#pragma once

#include "render/gnuplot.h"
#include "store/results.h"

void print_profile(const Results *results, bool in_detail, FILE *out);

/* Writes the page and its charts into the canvas's folder, under the canvas's origin. `results` were loaded from
 * `path`. Gives the page's path for the caller to free, even if a chart failed; or NULL. */
char *write_profile_page(const char *path, const Results *results, Canvas canvas);

void write_findings(const Results *results, const bool *selected, FILE *out); /* one for each case */
