/* Writes a spool. Not thread-safe. A spool that could not be written whole has no footer. */
#pragma once

#include "trace/spool.h"

#include <stdio.h>

typedef struct {
    FILE *file;
    void *names; /* a tsearch tree */
    uint32_t name_count;
    uint64_t bytes, limit_bytes, keep_from_ns;
    bool full;
} SpoolWriter;

bool spool_open(SpoolWriter *writer, const char *folder, uint32_t cupti_version);
uint32_t spool_name(SpoolWriter *writer, const char *text); /* its number; writes it the first time */
void spool_write(SpoolWriter *writer, SpoolRecord record, const char *text);
void spool_write_bytes(SpoolWriter *writer, SpoolRecord record, const void *text); /* of its text_bytes */
void spool_close(SpoolWriter *writer, uint64_t dropped);

bool spool_request_read(SpoolRequest *request); /* false outside `launchtax profile` */

/* Records the window and the rank, and applies the limits. `now_ns` is the time on the clock of the records. */
void spool_follow(SpoolWriter *writer, const SpoolRequest *request, uint64_t now_ns);

bool spool_is_due(const SpoolRequest *request);                             /* it is time to record for its window */
bool spool_is_over(const SpoolWriter *writer, const SpoolRequest *request); /* nothing more is wanted */
