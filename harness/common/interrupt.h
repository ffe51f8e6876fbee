/* What Ctrl-C, SIGTERM and SIGHUP do. Under both functions, a closed pipe or a file-size limit is an error from
 * write(), in place of death. */
#pragma once

#include <stdbool.h>

/* They end the process at once with status 3, after the sweeper, which this starts, has taken back its unfinished
 * files. The programs that it starts inherit nothing of this. */
void interrupt_ends_process(void);

/* From here on they only ask to stop, so that a run can keep what it has. */
void interrupt_install(void);

bool interrupted(void);
