/* The trace within a stored profile, as the spools that it once was. */
#pragma once

#include "store/results.h"
#include "trace/import.h"

/* `stored` was loaded from `path`, and gains any codes that its release lacked. Each of its cases becomes the process
 * whose id is its row. */
bool stored_trace_import(const char *path, Results *stored, Import *import);
