/* The workloads that are linked into this worker. */
#pragma once

#include "common/text.h"
#include "launchtax.h"

enum { MAX_PARAMETERS = 12 };

/* With its defaults filled in; NULL past the last. A faulty declaration is left out. */
const lt_workload *workload_at(size_t index);

/* Fails with the first fault of any declaration, or if there is no workload. */
bool registry_is_sound(Error *error);
