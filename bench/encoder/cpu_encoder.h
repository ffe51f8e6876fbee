/* Encodes records on one CPU thread. */
#pragma once

#include "encoder/record.h"
#include "encoder/tables.h"

typedef struct {
    Tables tables;
    Twiddles twiddles;
    uint32_t *counts;     /* [table - 1][bucket] */
    uint64_t *candidates; /* 2N */
    uint32_t *stream;
    Field *parity;
    uint32_t faults;
} CpuEncoder;

CpuEncoder *cpu_encoder_create(int k, int lg_record); /* NULL if memory is short */
void cpu_encoder_free(void *encoder);

/* The output is complete only if its `faults` is 0. */
void cpu_encode(CpuEncoder *encoder, const RecordInput *input, RecordOutput *output);

/* The first of these faults in words, or NULL for none. */
const char *record_fault_text(uint32_t faults);
