/* The tables of a profile that say where in the program its costs arise. Each is empty if it has nothing to show. */
#pragma once

#include "render/grid.h"
#include "store/results.h"

/* The figures are divided by `steps`. The tree has the weightiest ranges, and the list the weightiest operators. */
Grid range_tree_table(const Results *results, long case_row, double steps);
Grid operators_table(const Results *results, long case_row, double steps);

Grid pauses_table(const Results *results, long case_row, bool in_steps);
