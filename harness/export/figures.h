/* The per-case figures of the reports, as a table like the stored ones. */
#pragma once

#include "store/schema.h"

extern const Table figures_table;

/* A row for each case. Its text is borrowed from the results, so free only the rows. */
Rows figures_rows(const Results *results);
