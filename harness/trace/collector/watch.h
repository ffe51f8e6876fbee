/* Under `launchtax profile`: keeps the tracer on only while it is wanted, and the spool on disk up to date, since the
 * program may be killed or never end. A thread of its own does that. */
#pragma once

#include "trace/spool.h"

void watch_start(const SpoolRequest *request); /* which must last */
void watch_finish(void);                       /* completes the spool, once */

/* Has that thread do so, and waits a while for it. It is safe in a signal handler. */
void watch_finish_elsewhere(void);

bool start_own_thread(void *(*run)(void *)); /* detached, and deaf to the program's signals */
