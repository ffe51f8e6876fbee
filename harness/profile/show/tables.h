/* The tables of a profile's typical step or whole trace, and of its places. Each is empty if it has nothing to show. */
#pragma once

#include "analysis/sites.h"
#include "profile/stored.h"
#include "render/grid.h"

Grid launching_lines_table(const Results *results, long case_row);
Grid waits_table(const Results *results, long case_row); /* blockers too, and the waits outside the step */
Grid modules_table(const Results *results, long case_row);

/* By name, the operations outside graphs; or with a finite `launch_ns`, the kernels among them that are shorter. Sets
 * `count` to their number, in the table or beyond its end. */
Grid loose_operations_table(const Results *results, Step step, double launch_ns, double *count);

/* The figures are divided by `steps`. The tree has the weightiest ranges, and the list the weightiest operators. */
Grid range_tree_table(const Results *results, long case_row, double steps);
Grid operators_table(const Results *results, long case_row, double steps);
Grid pauses_table(const Results *results, long case_row, bool in_steps);

/* The script that a Python program was started with, or NULL. */
const char *script_of(const Results *results);
