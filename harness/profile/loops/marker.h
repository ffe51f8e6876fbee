/* Chooses the tokens at which a loop is cut into steps. */
#pragma once

#include "profile/loops/cutter.h"

/* For a shape whose usual step starts `offset` tokens after that of `anchored`. False if every marker loses steps. */
bool marker_choose(Tokens trial, const StepShape *anchored, size_t offset, StepShape *shape);

/* Work that is too rare for the trial may end as a step does. This holds the marker against all tokens. */
void marker_improve(Tokens tokens, StepShape *shape);
