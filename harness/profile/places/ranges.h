/* The ranges of a profiled process, from its spool into /ranges. */
#pragma once

#include "profile/analyse.h"
#include "profile/events/trace.h"
#include "profile/places/range_order.h"

/* Stores those that were traced whole, and leaves them in `order` too, rewound. */
void ranges_store(Analysis *analysis, const Trace *trace, int32_t case_row, RangeOrder *order, Strings *notes);
