/* The tables of a profile's typical step, or without one of its whole trace. Each is empty if it has nothing to show.
 */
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

/* The script that a Python program was started with, or NULL. */
const char *script_of(const Results *results);
