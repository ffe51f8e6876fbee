/* Tells the collector which round the calls in between belong to. */
#pragma once

#include <stddef.h>

void range_begin(size_t case_index, size_t round);
void range_end(void);
