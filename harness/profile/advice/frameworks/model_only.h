/* For the libraries that own the loop, and so can graph only the model within it. */
#pragma once

#include "profile/advice/adviser.h"

/* Leaves out all but the modules and their backward pass. With an `outermost` module, also leaves out the other modules
 * and their share of that pass. */
void capture_only_model(const Adviser *adviser, Capture *capture, const FrameRow *outermost);

const FrameRow *outermost_module(const Adviser *adviser, const FrameRow *stack); /* or NULL */
