/* The kernels that encode one record. Each takes an EncoderLane. Sizes that depend on the data stay on the device,
 * so the same launches serve every record, and a whole record can be a graph. */
#pragma once

#include "encoder/record.h"
#include "encoder/tables.h"
#include "launchtax.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A counter to a 32-byte sector, so that atomics on neighbouring buckets do not queue behind each other. */
enum { COUNT_STRIDE = 8 };

/* The fused kernel's counters: its next ticket, and the finished items of each stage. Each has a cache line. */
enum { MAX_STAGES = 11 };
typedef struct {
    uint32_t count, unused[31];
} Counter;
typedef struct {
    Counter tickets, finished[MAX_STAGES];
} QueueProgress;

/* The device memory of one record in flight. `counts` up to `output->chunks` is one block, which must be
 * zero at the start. The cooperative kernel clears it itself, and the others need a fill before them. */
typedef struct {
    const RecordInput *input;
    Twiddles twiddles;
    Tables tables;
    Field *parity;                  /* N */
    uint32_t *counts;               /* [table - 1][bucket][COUNT_STRIDE] */
    unsigned long long *candidates; /* 2N */
    uint32_t *answered;             /* a bit for each s-bucket that has a candidate */
    QueueProgress *progress;
    RecordOutput *output;
} EncoderLane;

/* A kernel for each stage, in order. Returns how many. */
int encoder_split_launches(int k, int lg_record, lt_kernel launches[MAX_STAGES]);

/* All stages in one kernel: with grid barriers, or as a queue of work. */
lt_kernel encoder_cooperative_launch(int k, int lg_record);
lt_kernel encoder_fused_launch(int k, int lg_record, int sm_count, int records);

#ifdef __cplusplus
}
#endif
