#pragma once

#include "store/results.h"

/* The modules of a stack, from the outermost, each as "layers.* (Block)". */
Strings modules_of(const Results *results, const FrameRow *stack);
