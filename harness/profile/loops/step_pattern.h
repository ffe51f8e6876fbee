/* Finds the sequence of launches and waits that a program repeats. */
#pragma once

#include "profile/events/trace.h"
#include "profile/loops/cutter.h"
#include "profile/stored.h"

typedef struct {
    StepShape shape; /* empty if no loop explains enough of the trace */
    bool varies;     /* many steps differ from the usual one */
    bool one_thread; /* the threads' calls mix in no fixed order, so only those of `thread` are followed */
    uint32_t thread;
    LoopFigures loops[MOST_LOOPS]; /* the first is the step's, or the one that came nearest to being it */
    size_t loop_count;
} StepPattern;

StepPattern step_pattern_find(const Trace *trace);
void step_pattern_free(StepPattern *pattern);
