/* The wording that the sections of a run's page share. */
#pragma once

#include "analysis/groups.h"
#include "render/page.h"

typedef struct {
    Page *page;
    const char *path; /* of the result file, whose large tables are read from it as needed */
    const Results *results;
} Report;

const char *case_text(const Results *results, long case_row); /* "split/graph" */

const char *parameters_text(const char *parameters);            /* "n=16, type=bf16" */
const char *settings_text(const Report *report, long case_row); /* the same, of a case */

/* Each adds a part of a sentence if its cases were measured, and write_finding makes a bullet of any parts. */
void add_time(Strings *parts, Estimate ns, const char *words);
void add_comparison(Strings *parts, const Report *report, const char *subject, long case_row, const char *object,
                    long baseline);
void write_finding(Page *page, const char *lead, const char *opening, Strings *parts);

/* To stand between two subjects: "is 2.00× (1.90 to 2.10) as fast as", or that they cannot be told apart. */
const char *comparison_text(Estimate gain);

/* To follow a time: " (2.00×)", " (baseline)", or " (~)" if they cannot be told apart. */
const char *gain_text(const Report *report, long baseline, long case_row);

/* To follow the time of an empty graph node: "as a node of a graph", and whether several streams had slowed it. */
const char *graph_node_text(const Results *results, long graph_case);

const char *graph_memory_text(const Results *results, long graph_case); /* "2 MiB", or "" if it is not known */

/* "after 2 replays", or why there is no such number. */
const char *break_even_text(Estimate gain, double replays);

/* What one of the terminal's tables prints. */
const char *printed_text(const Report *report, void (*print)(const Results *results, FILE *out));
