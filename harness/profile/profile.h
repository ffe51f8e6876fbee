/* `launchtax profile`, in three steps: record.h leaves spools in a folder, analyse.h turns those into a result file,
 * and show.h prints that. None of them includes another. */
#pragma once

#include "profile/source/from.h"
#include "profile/source/record.h"

typedef struct {
    RecordSettings record;
    const char *path;                   /* a new file */
    const char *step_name, *costs_path; /* or NULL */
    double untraced_ns;                 /* or 0 */
    long loop_number;                   /* from 1, or 0 */
    bool rerun;
    Worker worker;
} ProfileSettings;

/* Prints to standard error, since the output is the program's. Sets `error` only if the program was not tried. */
void profile_program(const ProfileSettings *settings, ProgramEnd *end, Error *error);

/* With the first step replaced by a file that has a trace. Prints to standard output. */
bool profile_file(const FromSettings *settings, Error *error);
