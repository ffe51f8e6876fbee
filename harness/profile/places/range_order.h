/* Sorts any number of ranges by their start, the outer before the inner, in little memory. */
#pragma once

#include "common/text.h"

#include <stdint.h>

typedef struct {
    int64_t start_ns, end_ns;
    uint32_t thread;
    int32_t name; /* a row of /names */
    uint32_t id;  /* rises with the order in which they were opened */
    bool is_operator;
} Range;

typedef struct {
    FILE *file; /* of sorted ranges */
    Range next;
    bool has_next;
} RangeRun;

/* Starts zeroed. Add all ranges, and then rewind it before each reading. */
typedef struct {
    ARRAY(Range) latest;
    ARRAY(RangeRun) runs;
    RangeRun *earliest;
    int error; /* an errno, after which it gives no more ranges */
} RangeOrder;

void range_order_add(RangeOrder *order, Range range);
void range_order_rewind(RangeOrder *order);
const Range *range_order_peek(const RangeOrder *order); /* NULL at the end */
void range_order_pop(RangeOrder *order);
void range_order_free(RangeOrder *order);
