/* Writes a spool. Not thread-safe. A spool that could not be written whole has no footer. */
#pragma once

#include "trace/spool.h"

#include <stdbool.h>
#include <stdio.h>

typedef struct {
    FILE *file;
    void *names; /* a tsearch tree */
    uint32_t name_count;
} SpoolWriter;

bool spool_open(SpoolWriter *writer, const char *folder, uint32_t cupti_version);
uint32_t spool_name(SpoolWriter *writer, const char *text); /* its number; writes it the first time */
void spool_write(SpoolWriter *writer, SpoolRecord record, const char *text);
void spool_close(SpoolWriter *writer, uint64_t dropped);
