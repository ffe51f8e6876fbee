/* The rows of a run's summary, which the terminal and the page share: each workload at its headline size. */
#pragma once

#include "analysis/gains.h"
#include "render/grid.h"
#include "report/phrases.h"

typedef struct {
    const char *title;
    StrategyTraits strategy;
} StrategyColumn;

enum { STRATEGY_COLUMNS = 7, FIRST_CURE = 2 };
extern const StrategyColumn strategy_columns[STRATEGY_COLUMNS];

/* A place in a table: a measured case, or why there is none. */
typedef struct {
    long case_row;    /* or -1 */
    const char *mark; /* NULL if it was measured */
    bool attempted;   /* it was measured, skipped or failed */
} Entry;

/* The case of the same variant and size as `like`, under this strategy. */
Entry entry_for(const Results *results, long like, StrategyTraits strategy);

/* What is returned through a non-const pointer is the caller's to free. */
char *format_entry(const Results *results, Entry entry); /* microseconds for an item, or its mark */
char *format_gain(Gain gain);                            /* "1.40x", or a mark unless its interval excludes 1 */

/* Adds "n/a: cannot apply" and the like, for each mark among the grid's numbers that is not yet explained. */
void explain_marks(Strings *legend, const Grid *grid);

typedef struct {
    const WorkloadRow *workload;
    const CaseRow *like; /* a case of the row's variant and size */
    const char *size;    /* the size parameter, and any other in which the workload's cases differ */
    bool second;         /* another variant of the row above, which has the fusion for both */
    Entry entries[STRATEGY_COLUMNS], fused;
    Gain launching, fusion;
} Headline;

typedef ARRAY(Headline) Headlines;

Headlines headlines_of(const Results *results); /* the bare launches first, then real work; free `items` */
