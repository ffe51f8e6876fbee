/* A process that outlives this one just long enough to take back what it left on disk, however it ended. */
#pragma once

#include <stdbool.h>

#define SWEEPER_NAME "sweeper"

/* Call it first, while the program is small and has one thread. In a program that does not, orders do nothing. */
void sweeper_start(void);

/* Has it sweep now, and waits for that. exit() does so too. It is safe in a signal handler. */
void sweeper_finish(void);

typedef enum {
    SWEEP_TEMPORARY, /* this file or folder goes in the end, with all that is in it */

    /* Changes that are about to be made. They are undone in the end, the latest first, unless they were kept. */
    SWEEP_NEW,      /* a file, or a folder, which stays if something else is in it */
    SWEEP_REPLACED, /* the sweeper holds on to the file that is there now */

    /* These take "" for a path. */
    SWEEP_FORGET, /* the latest change was not made after all */
    SWEEP_KEEP,
    SWEEP_UNDO,
} SweepOrder;

void sweeper_order(SweepOrder order, const char *path); /* returns once it is carried out */
