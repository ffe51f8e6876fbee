/* What goes into the encoding of one record, and what comes out. Each is one block of memory, and so one copy. */
#pragma once

#include "encoder/field.h"

enum { MIN_LG_RECORD = 4, MAX_LG_RECORD = 15, MAINNET_LG_RECORD = 15 };
enum { MAX_RECORDS = 16 }; /* in flight together */

/* Bits of RecordOutput.faults. Nothing is ever dropped silently. */
enum { FAULT_CHUNK_OUTSIDE_FIELD = 1, FAULT_BUCKET_OVERFLOW = 2, FAULT_MATCH_OVERFLOW = 4 };

typedef struct {
    uint32_t seed[8];
    Chunk chunks[]; /* N */
} RecordInput;

typedef struct {
    uint32_t faults;
    uint32_t unused[7];
    Chunk chunks[]; /* N, followed by the bitmap of 2N bits */
} RecordOutput;

#define RECORD_INPUT_BYTES(lg_record) (sizeof(RecordInput) + (sizeof(Chunk) << (lg_record)))
#define RECORD_BITMAP_BYTES(lg_record) (((size_t)1 << (lg_record)) / 4)
#define RECORD_OUTPUT_BYTES(lg_record) \
    (sizeof(RecordOutput) + (sizeof(Chunk) << (lg_record)) + RECORD_BITMAP_BYTES(lg_record))
#define RECORD_BITMAP(output, lg_record) ((output)->chunks + ((size_t)1 << (lg_record)))
