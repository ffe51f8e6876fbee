/* Writes result files. No text in them has a home folder. */
#pragma once

#include "common/files.h"
#include "store/schema.h"

/* The file appears whole or not at all. */
bool results_save(const Results *results, const char *path, FileMode mode, Error *error);

/* A new file whose rounds, launches and calls go to disk as they come, so that memory does not grow with them. After a
 * write has failed, HDF5 crashes in its exit handler: call results_forgo_cleanup before any other use of it. */
typedef struct ResultStream ResultStream;

void results_forgo_cleanup(void);
ResultStream *stream_open(const char *path);
void stream_add(ResultStream *stream, TableId table, const void *row); /* a failure waits for stream_close */

/* Adds the other tables and publishes the file, or with NULL discards it. Frees the stream. */
bool stream_close(ResultStream *stream, const Results *results, Error *error);
