/* The files that a user names: those to read, and new ones. */
#pragma once

#include "common/files.h"

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

/* A regular file of at most `limit` bytes, or NULL. */
FILE *input_open(const char *path, size_t limit, size_t *size, Error *error);

/* For the caller to free, even after an error. */
uint8_t *read_file(const char *path, size_t limit, size_t *size, Error *error);

/* Whether a new file can be given this name, found out before the work. Makes its folder. */
bool is_free(const char *path, Error *error);

bool same_path(const char *a, const char *b); /* in folders that exist */

/* A new file of a known size, mapped into memory. */
typedef struct {
    NewFile file;
    uint8_t *bytes; /* zeroed */
    size_t size;
} Draft;

/* Reserves the space, so that a full disk shows before the work. Close it after a failure too. */
bool draft_open(Draft *draft, const char *path, size_t size, Error *error);

/* Instead of filling `draft->bytes`: writes a run of the file, and starts it on its way to the disk. */
bool draft_send(const Draft *draft, size_t at, const uint8_t *bytes, size_t count, Error *error);

bool draft_flush(const Draft *draft, Error *error);
bool draft_publish(const Draft *draft, Error *error); /* once flushed; it never replaces a file */
void draft_close(Draft *draft);
