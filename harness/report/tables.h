/* A run as text, for the terminal. */
#pragma once

#include "store/results.h"

#include <stdio.h>

char *format_origin(const Results *results); /* the GPU, software and date, for the caller to free */

/* "120 of this run's 147 GPU cases were SKIPPED...", if it had a GPU and that is most of them. Else NULL. */
char *format_mostly_skipped(const Results *results);

/* One screen: any such warning, the origin, and a row for each workload. False if no workload has a row. */
bool print_summary(const Results *results, FILE *out);

/* Every size and variant, and the cases that are no plan. */
void print_sizes(const Results *results, FILE *out);
bool has_few_cases(const Results *results); /* so few that those tables are short */

/* The time and samples of each probe or CPU case of a workload. */
void print_direct_cases(const Results *results, const WorkloadRow *workload, FILE *out);

/* A line for each case, with graph set-up and what tracing found. */
void print_cases(const Results *results, FILE *out);

/* What each observer recorded, and a line for each reason that cases were skipped, failed or cut short. */
void print_accounts(const Results *results, FILE *out);

/* Those accounts, and what makes the run doubtful. */
void print_notes(const Results *results, FILE *out);
