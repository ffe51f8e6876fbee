/* A report or export on its way to a file, which appears whole or not at all, or to standard output. */
#pragma once

#include "common/files.h"
#include "common/text.h"

typedef struct {
    FILE *file;
    const char *path;
    NewFile whole; /* to replace what the path leads to; its own path is NULL where `file` is written in place */
} Output;

/* Refuses a path that holds measurements: one of `inputs`, or any HDF5 file. Creates its folder. */
bool output_allowed(const char *path, const Strings *inputs, Error *error);

/* NULL and "-" are standard output. */
bool output_open(Output *output, const char *path, Error *error);

/* Keeps the file unless `error` is set, by now or by the closing. */
bool output_close(Output *output, Error *error);
