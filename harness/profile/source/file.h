/* A trace that is already in a file, as spools: a stored profile's, or another tracer's. */
#pragma once

#include "store/results.h"
#include "trace/import.h"

typedef struct {
    Results origin; /* a stored profile's small tables, or another tracer's facts and notes */
    Import import;
    char *folder;   /* of the spools */
    bool by_rounds; /* which stand in for the ranges that name the step, and begin with the second */
} TraceFile;

/* It starts zeroed. Close it after a failure too. */
bool trace_file_open(TraceFile *file, const char *path, Error *error);
void trace_file_close(TraceFile *file);

/* `stored` was loaded from `path`, and gains any codes that its release lacked. Each of its cases becomes the process
 * whose id is its row. */
bool stored_trace_import(const char *path, Results *stored, Import *import);
