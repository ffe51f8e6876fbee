/* Says which of a trace's loops are those of steps. The others are layers within a step, or epochs around it. */
#pragma once

#include "profile/loops/loops.h"

typedef ARRAY(const Loop *) LoopList;

/* None lies within another, and those with the most operations come first. The caller frees the list. */
LoopList choose_step_loops(const Loops *loops);
