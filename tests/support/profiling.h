/* For tests of `launchtax profile`. tests/stand_in/scripted_program.c says what a script is. */
#pragma once

#include "support/support.h"

/* Launch costs from an H200, in a file that never changes. */
#define COSTS "tests/data/format-1/profile.h5"

/* The part of an H200 run that test_prediction.c reads. It has launch costs too. */
#define PREDICTION_SNAPSHOT "tests/data/prediction-snapshot.h5"

/* These write $T/p.h5 afresh. */
#define PROFILE "rm -f $T/p.h5; $LT profile --details -o $T/p.h5 --costs " COSTS " "
#define REAL_PROFILE "rm -f $T/p.h5; $BUILD/launchtax profile --details -o $T/p.h5 "
#define SCRIPTED "$BUILD/tests/scripted-program "
#define TRACES "tests/data/traces/"
#define recorded(name) expect(0, "rm -f $T/p.h5; $LT profile --details -o $T/p.h5 --from " TRACES "%s", name)
#define profile(options, script) (skip_without_collector(), expect(0, PROFILE options " -- " SCRIPTED "'" script "'"))

/* 16 launches and a wait: 100 us traced, 68 untraced, and 32 of them on the GPU. */
#define STEP "8( gemm=3000 relu=1000 ) wait"

static inline void skip_without_collector(void) {
    if (shell("test -x " SCRIPTED).status != 0)
        skip_because("no CUPTI");
}

/* Of the first process in $T/p.h5. */
static inline double figure(const char *metric) {
    return sample_value(load("p.h5"), 0, metric);
}
