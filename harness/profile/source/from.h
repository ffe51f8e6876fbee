/* `launchtax profile --from`: a profile of a trace that is already in a file. It needs no GPU, and looks at nothing of
 * this machine. */
#pragma once

#include "profile/analyse.h"

typedef struct {
    const char *source;
    const char *path;                   /* a new file, or NULL to keep the results in memory */
    const char *step_name, *costs_path; /* or NULL */
    double untraced_ns;                 /* or 0 */
    bool find_step;                     /* whatever step the file names */
    long loop_number;                   /* from 1, or 0 */
} FromSettings;

/* Gives an analysis that is ready to save. Free it after a failure too. */
bool analyse_file(const FromSettings *settings, Analysis *analysis, Error *error);
