/* The options by which commands choose a worker and its cases. */
#pragma once

#include "common/options.h"
#include "run/selection.h"

typedef struct {
    Worker worker;
    Selection selection;
    bool quick, full;
} Choice;

#define WORKER_OPTION(choice)                                                                 \
    {                                                                                         \
        "worker", 0, "PATH", "use this worker, or Python file, in place of the built-in one", \
            .text = &(choice).worker.path                                                     \
    }

#define PYTHON_OPTION(choice)                                                                                     \
    {                                                                                                             \
        "python", 0, "PATH", "runs the workloads in Python (default: python3 on PATH, or the one that pip used)", \
            .text = &(choice).worker.python                                                                       \
    }

#define CHOICE_OPTIONS(choice)                                                                                \
    {"quick", 0, NULL, "the smallest suite, for a first look", .flag = &(choice).quick},                      \
        {"full", 0, NULL, "the wide sweeps", .flag = &(choice).full},                                         \
        {"set", 0, "NAME=VALUE,...", "replace a parameter's values", .texts = &(choice).selection.overrides}, \
        PYTHON_OPTION(choice), WORKER_OPTION(choice)

Choice choice_create(void);
json_t *choice_resolve(Choice *choice, Error *error); /* as selection_resolve */
void choice_free(Choice *choice);
