#include "profile/pacing.h"

#include "common/text.h"
#include "stand_in/activity.h"

#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { POLL_US = 5000 };

static _Atomic time_t skipped_s;

/* Takes the place of the C library's. NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int clock_gettime(clockid_t clock, struct timespec *now) {
    int status = (int)syscall(SYS_clock_gettime, clock, now);
    now->tv_sec += clock == CLOCK_MONOTONIC ? skipped_s : 0;
    return status;
}

bool pace(const char *word, uint32_t number) {
    if (text_starts(word, "saves:")) {
        for (uint64_t enough = cupti_flushes() + number; cupti_flushes() < enough;)
            usleep(POLL_US);
    } else if (text_starts(word, "older:")) {
        skipped_s += number;
    } else {
        return false;
    }
    return true;
}
