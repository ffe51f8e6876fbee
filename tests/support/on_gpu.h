/* For tests of the programs that users run, on a real GPU. They are skipped where there is none. */
#pragma once

#include "support/support.h"

static inline void skip_without_gpu(void) {
    if (shell("scripts/has-gpu").status == 1) /* which is far quicker than to load cuBLAS */
        skip_because("no GPU");
    const char *state = expect(0, "$BUILD/launchtax-worker inspect");
    if (strstr(state, "\"state\":\"absent\""))
        skip_because("no GPU");
    assert_contains(state, "\"state\":\"ready\"");
}

/* Only what an older or smaller GPU lacks may be skipped. */
static inline void check_cases(const char *prefix, const char *keys) {
    const char *events =
        expect(0, "set -- %s; echo $#; %s $BUILD/launchtax-worker measure --cache=$T \"$@\"", keys, prefix);
    size_t excused = count_of(events, "needs compute capability") + count_of(events, "needs a build for") +
                     count_of(events, "of GPU memory") + count_of(events, "of shared memory");
    assert_int_equal(count_of(events, "\"event\":\"result\"") + excused, strtol(events, NULL, 10));
    assert_true(count_of(events, "\"event\":\"result\"") > 0);
}
