/* The tables of a profile that name lines, functions and modules. Each is empty if it has nothing to show. */
#pragma once

#include "analysis/sites.h"
#include "profile/stored.h"
#include "render/grid.h"

Grid launching_lines_table(const Results *results, long case_row);
Grid waiting_lines_table(const Results *results, long case_row); /* blockers too, and the waits outside the step */
Grid modules_table(const Results *results, long case_row);

/* The script that a Python program was started with, or NULL. */
const char *script_of(const Results *results);
