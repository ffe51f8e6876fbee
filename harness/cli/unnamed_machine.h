/* Only a fleet's pages need to tell machines apart. The others get passed around, and so do not say whose they are. */
#pragma once

#include "store/results.h"

/* Takes out the host's name and the GPU's UUID, and makes them HOST and UUID wherever else a run may have put them. */
void forget_which_machine(Results *results);
