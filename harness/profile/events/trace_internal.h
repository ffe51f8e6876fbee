/* What trace.c and trace_cursor.c share. */
#pragma once

#include "profile/events/trace.h"

enum { BLOCK_RECORDS = 4096 };

/* In the body of a graph's loop or branch. Without a correlation ID it cannot be put in order. */
static inline bool is_in_conditional(const SpoolRecord *record) {
    return spool_is_operation(record) && record->id && !record->correlation;
}

static inline bool is_event(const SpoolRecord *record) {
    return record->kind == SPOOL_CALL || (spool_is_operation(record) && !is_in_conditional(record));
}
