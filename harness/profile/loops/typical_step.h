/* Keeps a random sample of a process's steps, of bounded size, and averages it into the typical one. */
#pragma once

#include "profile/events/time_shares.h"

typedef ARRAY(TypicalRow) TypicalRows;

typedef struct {
    int64_t number;
    double priority;
    uint64_t shape; /* equal for steps with the same kinds of row, whatever forms their kernels have */
    Stretch stretch;
    int64_t launches, operations, waits, joins, calls, node_updates;
    int64_t lost, unfinished; /* launches of which the GPU's side has no record; operations that have no times */
    bool ends_with_wait;
    TypicalRows rows;
} SampledStep;

typedef struct {
    ARRAY(SampledStep) steps;
    size_t rows;
    double least_priority;
    unsigned short seed[3];
} StepSample;

/* A row for each finished operation, wait and blocker of the followed thread, with the spool's names. */
void typical_rows(const Event *events, size_t count, TypicalRows *rows);

SampledStep step_describe(const Event *events, size_t count, Stretch stretch); /* the caller frees its rows */
void sample_offer(StepSample *sample, SampledStep step, int64_t number);       /* takes them */

/* Drops warm-up, rare shapes and outliers, and gives the mean of the rest. The sample must have a step. */
SampledStep sample_reduce(StepSample *sample);
void sample_free(StepSample *sample);
