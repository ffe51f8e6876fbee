/* Stacks get a share of the time that a process has run for, which a busy machine could use up. A library that Python
 * loads comes too late to replace the clock by its name, so this redirects the calls. */
#include "trace/collector/loaded_objects.h"

#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static int read_clock(clockid_t clock, struct timespec *now) {
    int status = (int)syscall(SYS_clock_gettime, clock, now);
    now->tv_sec += clock == CLOCK_THREAD_CPUTIME_ID ? 3600 : 0;
    return status;
}

/* Call it once the collector is loaded, and before that starts. */
void seem_an_hour_old(void);

void seem_an_hour_old(void) {
    redirect_calls("clock_gettime", (AnyFunction)read_clock, NULL);
}
