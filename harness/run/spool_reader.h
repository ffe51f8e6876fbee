/* Reads the spool of one traced process. */
#pragma once

#include "common/text.h"
#include "trace/spool.h"

typedef struct {
    uint64_t id, start_ns, end_ns; /* end_ns is 0 if the end was never recorded */
    size_t case_index, round;
} RoundRange;

typedef ARRAY(SpoolRecord) SpoolRecords;

typedef struct {
    uint32_t cupti_version;
    bool complete; /* it has its footer, so nothing is missing but the `dropped` records */
    uint64_t dropped;
    Strings names; /* every record's `name` is within these */
    SpoolRecords calls, operations;
    ARRAY(RoundRange) rounds;
} Spool;

/* A spool that is cut short gives what it holds. The collector's own complaint is an error. Free it either way. */
bool spool_read(const char *path, Spool *spool, Error *error);
void spool_free(Spool *spool);
