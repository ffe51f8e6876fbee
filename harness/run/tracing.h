/* How a process is put under the collector. What is returned is the caller's to free. */
#pragma once

#include "common/text.h"

char *collector_path(void);

/* The variables that make CUDA and NVTX load `library`, and make that write its spool in `folder`. */
Strings tracing_environment(const char *library, const char *folder);
