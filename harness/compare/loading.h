/* Loads one side of a comparison: a result file, another program's JSON, or a folder of such JSON. */
#pragma once

#include "compare/measurements.h"

/* Brings the results of a file up to date, where that takes more than a comparison knows. */
typedef bool (*Refresh)(const char *path, Results *results, Error *error);

/* Free them after a failure too. `refresh` may be NULL. */
bool measurements_load(const char *path, Refresh refresh, Measurements *measurements, Error *error);

/* In the order of their names, with run-9 before run-10. A file that is there both plain and gzipped counts once. */
Strings files_matching(const char *folder, const char *pattern);
#define RESULT_NAMES "*.@(h5|hdf5)"

/* Whether it is a folder with *.json files and no result file, which would make it a fleet's. */
bool is_json_folder(const char *path);
