/* Memory for a new file, whose finished start goes to the disk in the background while the rest is still being filled.
 * Filling the file's own pages would be slower: their faults hold up the GPU's driver. */
#pragma once

#include "background.h"
#include "paths.h"
#include "stages.h"

#include <stdatomic.h>

typedef struct {
    const Draft *draft;
    Stages *stages;
    uint8_t *bytes;               /* as many as the draft has */
    atomic_size_t finished_bytes; /* for the filler to raise */
    size_t sent_bytes;
    Error error;
    Background thread;
    atomic_bool stopping;
} Writer;

void writer_start(Writer *writer, const Draft *draft, Stages *stages);

/* Sends what is finished, and frees the memory. The draft is then still to be flushed. */
bool writer_stop(Writer *writer, Error *error);
