/* A result file in other tools' formats. Launches are streamed, so memory does not grow with them. */
#pragma once

#include "store/reader.h"

#include <stdio.h>

typedef struct {
    const char *path;
    const Results *results; /* from results_load */
    const char *table;      /* the one table to write, or NULL */
    const bool *selected;   /* for each case: whether to write it */
    FILE *out;
} Export;

bool export_csv(const Export *export, Error *error);
bool export_json(const Export *export, Error *error);
bool export_gbench(const Export *export, Error *error);
bool export_github(const Export *export, Error *error);
bool export_perfetto(const Export *export, Error *error);

/* Each text as a JSON string, encoded once for the many rows that repeat it. */
Strings json_literals(const Strings *texts);
