/* `launchtax profile`: gets a trace, takes it through the rooms into a result file, and prints its findings. */
#pragma once

#include "profile/from.h"
#include "profile/source/record.h"

typedef struct {
    RecordSettings record;
    const char *path;                   /* a new file */
    const char *step_name, *costs_path; /* or NULL */
    double untraced_ns;                 /* or 0 */
    long loop_number;                   /* from 1, or 0 */
    bool rerun, in_detail;
    Worker worker;
} ProfileSettings;

/* Prints to standard error, since the output is the program's. Sets `error` only if the program was not tried. */
void profile_program(const ProfileSettings *settings, ProgramEnd *end, Error *error);

/* The same for a trace that is in a file. Prints to standard output. */
bool profile_file(const FromSettings *settings, Error *error);
