/* `launchtax profile`: gets a trace, takes it through the rooms into a result file, and prints its findings. */
#pragma once

#include "profile/from.h"
#include "profile/source/record.h"
#include "run/worker.h"

typedef struct {
    RecordSettings record;
    AnalysisSettings analysis;
    bool rerun;
    Worker worker;
} ProfileSettings;

/* Prints to standard error, since the output is the program's. Sets `error` only if the program was not tried. */
void profile_program(const ProfileSettings *settings, ProgramEnd *end, Error *error);

/* The same for a trace that is in a file. Prints to standard output. */
bool profile_file(const AnalysisSettings *settings, Error *error);
