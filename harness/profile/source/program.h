/* Runs the user's command as a shell would: it keeps our input, output, terminal and signal settings. */
#pragma once

#include "common/text.h"

#include <signal.h>

typedef struct {
    char **arguments; /* ends with NULL */
    sigset_t blocked, ignored;
} Program;

typedef struct {
    bool started;
    bool stopped;    /* by us, at the deadline */
    int signal;      /* that killed it, or 0 */
    int exit_status; /* as a shell would give it */
    char description[160];
} ProgramEnd;

/* Notes the signal settings, so call it before changing any. */
Program program_create(char **arguments);

/* `environment` holds NAME=VALUE to add. At `stop_ns` on clock_now_ns, unless that is 0, the program gets SIGTERM. */
ProgramEnd program_run(const Program *program, const Strings *environment, int64_t stop_ns);

/* Dies of the signal that killed the program, if one did: a shell script stops at Ctrl-C only then. */
void program_mirror_death(const ProgramEnd *end);
