/* The timeline of one step: its ranges, lines and modules, the host's calls and waits, and the GPU's work. */
#pragma once

#include "render/page.h"
#include "store/results.h"

/* `results` were loaded from `path`. A case without a step gets none. */
void show_step(Page *page, const char *path, const Results *results, long case_row);
