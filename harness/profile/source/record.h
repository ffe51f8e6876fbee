/* Runs the user's program under the collector, which leaves a folder of spools. */
#pragma once

#include "profile/source/program.h"
#include "store/results.h"

enum { DEFAULT_SPOOL_MIB = 4096 };

typedef struct {
    char **arguments;             /* the program's; ends with NULL */
    double delay_ns, duration_ns; /* or 0 */
    bool awaits_start;            /* for cudaProfilerStart, with the tracer off */
    bool without_stacks;
    long spool_mib;
} RecordSettings;

typedef struct {
    const RecordSettings *settings;
    Program program;
    off_t input_offset;
    time_t started;
    ProgramEnd end;
} Recording;

bool record_is_possible(Error *error);

/* `folder` is absolute. Afterwards, Ctrl-C only sets interrupted(). */
Recording record_trace(const RecordSettings *settings, const char *folder);

/* Runs it again on the same input, with only its waits and ranges recorded. Makes the folder. */
ProgramEnd record_rerun(const Recording *recording, const char *folder);

/* What the spools do not say. */
void record_describe(const Recording *recording, Facts *run, Strings *notes);
const char *record_why_empty(const Recording *recording, size_t spools); /* to follow the program's name */
