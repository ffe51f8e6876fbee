/* Only a fleet's pages need to tell machines apart. The others get passed around, and so do not say whose they are. */
#pragma once

#include "store/results.h"

/* As results_load, but without the host's name and the GPU's UUID, which become HOST and UUID wherever else a run may
 * have put them. It adds the file's name, so treated, as the fact "file". */
bool load_to_show(const char *path, Results *results, Error *error);
