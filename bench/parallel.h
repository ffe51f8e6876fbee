/* Spreads independent tasks over the cores that this process may use. */
#pragma once

#include <stddef.h>

long allowed_cores(void);

/* Calls task(0, context) to task(count - 1, context) in any order, and returns when all have. */
void parallel_for(size_t count, void (*task)(size_t index, void *context), void *context);
