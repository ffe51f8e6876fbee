/* A comparison in each of its forms. */
#pragma once

#include "compare/judge.h"

#include <stdio.h>

void write_text_verdicts(const Comparison *comparison, FILE *out);
void write_markdown_verdicts(const Comparison *comparison, const char *chart, FILE *out); /* `chart` may be NULL */
void write_junit_verdicts(const Comparison *comparison, FILE *out);
void write_json_verdicts(const Comparison *comparison, FILE *out);

/* Draws beside the file `page`. Returns the chart's file name, or NULL after an error or with nothing to draw. */
char *draw_changes(const Comparison *comparison, const char *page, Error *error);

/* The wording that the forms share. These give phrases. */
const char *verdict_headline(const Comparison *comparison); /* "REGRESSION: 1 slower, 29 same" */
const char *verdict_interval(const Judgement *judgement);
