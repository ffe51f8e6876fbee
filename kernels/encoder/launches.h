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

/* The device memory of one record in flight. `counts` up to `output->chunks` is one block, which must be
 * zero at the start: the split kernels need a fill before them, and the fused one clears it itself. */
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

enum { MAX_SPLIT_LAUNCHES = 11 };

/* A kernel for each stage, in order. Returns how many. */
int encoder_split_launches(int k, int lg_record, lt_kernel launches[MAX_SPLIT_LAUNCHES]);

/* All stages in one cooperative kernel. */
lt_kernel encoder_fused_launch(int k, int lg_record);

#ifdef __cplusplus
}
#endif
