/* The kernels that encode records. Sizes that depend on the data stay on the device, so the same launches serve every
 * record, and a whole record can be a graph. */
#pragma once

#include "encoder/record.h"
#include "encoder/tables.h"
#include "launchtax.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A counter to a 32-byte sector, so that atomics on neighbouring buckets do not queue behind each other. */
enum { COUNT_STRIDE = 8 };

/* The device memory of one record in flight. `counts` up to `output->chunks` is one block, which must be
 * zero at the start. The split kernels need a fill before them, and the others clear it themselves. */
typedef struct {
    const RecordInput *input;
    Twiddles twiddles;
    Tables tables;
    Field *parity;                  /* N */
    uint32_t *counts;               /* [table - 1][bucket][COUNT_STRIDE] */
    unsigned long long *candidates; /* 2N */
    uint32_t *answered;             /* a bit for each s-bucket that has a candidate */
    RecordOutput *output;
} EncoderLane;

#define CLEARED_BYTES(lane) ((size_t)((char *)(lane).output->chunks - (char *)(lane).counts))

/* A kernel for each stage, in order. Returns how many. They take an EncoderLane. */
enum { MAX_SPLIT_LAUNCHES = 11 };
int encoder_split_launches(int k, int lg_record, lt_kernel launches[MAX_SPLIT_LAUNCHES]);

/* All stages in one kernel, with grid barriers between them. It takes an EncoderLane. */
lt_kernel encoder_cooperative_launch(int k, int lg_record);

/* The fused kernel's counters for a record, which must be zero at the start: the finished items of each stage, and in
 * the first record the next ticket. Each has a cache line. */
enum { QUEUE_STAGES = 14 };
typedef struct {
    uint32_t count, unused[31];
} Counter;
typedef struct {
    Counter tickets, finished[QUEUE_STAGES];
} QueueProgress;

typedef struct {
    EncoderLane lane;
    const RecordInput *pinned_input;
    RecordOutput *pinned_output;
} QueuedRecord;

typedef struct {
    QueuedRecord records[MAX_RECORDS]; /* all of one size */
    QueueProgress *progress;           /* for each of them */
    int count;

    /* encoder_fused_launch() sets the rest. */
    uint32_t items[QUEUE_STAGES]; /* of one record */
    int abreast;                  /* how many records pass a stage together */
    uint32_t first_tiles_a_ticket;
} EncoderBatch;

/* One kernel that takes a whole batch from pinned memory to pinned memory. */
lt_kernel encoder_fused_launch(EncoderBatch *batch, int sm_count);

#ifdef __cplusplus
}
#endif
