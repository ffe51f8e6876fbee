/* When each stage of `encode` was at work. They overlap, and any thread may note a part of one.
 * The context waits for the driver, and the pages for that and the reading. Encoding and copies take turns in each
 * encoder's thread. Assembly waits for all encoding, since a chunk's place depends on every bitmap. */
#pragma once

#include <pthread.h>
#include <stdint.h>

typedef enum { READING, DRIVER, CONTEXT, PAGES, ENCODING, COPIES, CLOSING, ASSEMBLY, WRITING, STAGE_COUNT } Stage;

typedef struct {
    pthread_mutex_t lock;
    int64_t origin_ns;
    struct {
        int64_t from_ns, to_ns, sum_ns;
    } of[STAGE_COUNT];
} Stages;

/* Notes work from `since_ns` until now, and returns now. */
int64_t stages_note(Stages *stages, Stage stage, int64_t since_ns);

void stages_print(const Stages *stages);
