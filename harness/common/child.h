/* Runs a program that can neither outlive this one nor hold it up for ever. */
#pragma once

#include "common/text.h"

typedef struct {
    const Strings *arguments;                   /* the program first; without a slash it is looked for on PATH */
    const Strings *environment;                 /* NAME=VALUE to add, or NULL */
    const char *folder;                         /* to run in, or NULL */
    bool has_keeper;                            /* which ends even its descendants with this program */
    bool merge_errors;                          /* its standard error is read with its output */
    bool limit_is_total;                        /* printing does not restart the time limit */
    long limit_s;                               /* it is killed after printing nothing for this long */
    void (*on_line)(char *line, void *context); /* may be NULL */
    void *context;
} Child;

typedef enum { CHILD_EXITED, CHILD_CRASHED, CHILD_HUNG, CHILD_INTERRUPTED, CHILD_NOT_STARTED } ChildEnd;

typedef struct {
    ChildEnd end;
    int exit_status;
    int pid;
    char description[128]; /* to follow its name: "crashed (Segmentation fault)" */
} ChildResult;

ChildResult child_run(const Child *child);

static inline bool child_succeeded(const ChildResult *result) {
    return result->end == CHILD_EXITED && result->exit_status == 0;
}
