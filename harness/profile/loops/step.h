/* Which loop of the tree is the step.
 *
 * The step is at first the largest outermost loop, provided that loops hold over half of the trace. An inner loop that
 * fills most of its passes takes its place if the rest is only a break between steps, and no stacks show it to be
 * layers. The rest is a break if it ends by reading a result; or, where the inner passes meet the host themselves,
 * unless it breaks in between two kernels to meet the host and launch again, as the head of a model does. */
#pragma once

#include "profile/loops/tree.h"

int step_choose(const Sequence *sequence, const LoopTree *tree); /* or NO_LOOP */
