/* Encodes records on one CPU thread. It is the reference for records that have no test vector, and so shares only
 * ChaCha8, the constants and the roots of unity with the kernels. */
#pragma once

#include "encoder/cpu_tables.h"
#include "encoder/record.h"

typedef struct {
    const CpuPath *path; /* the fastest at first; any other of cpu_path() gives the same bytes */
    CpuTables tables;
    Twiddles twiddles;
    uint32_t (*masks)[8]; /* 2N */
    Field *parity;
} CpuEncoder;

CpuEncoder *cpu_encoder_create(int k, int lg_record); /* NULL if memory is short */
void cpu_encoder_touch(CpuEncoder *encoder);          /* so that its first record pays for no page faults */
void cpu_encoder_free(void *encoder);

/* The output is complete only if its `faults` is 0. */
void cpu_encode(CpuEncoder *encoder, const RecordInput *input, RecordOutput *output);

/* For a decoder: builds the tables and masks alone, and returns their faults. */
uint32_t cpu_build_tables(CpuEncoder *encoder, const uint32_t seed[8]);

/* XORs the chunk with the mask of s under the latest tables. False if s has no proof. */
bool cpu_apply_mask(const CpuEncoder *encoder, uint32_t s, Chunk *chunk);

/* The first of these faults in words, or NULL for none. */
const char *record_fault_text(uint32_t faults);
