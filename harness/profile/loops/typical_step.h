/* Keeps a random sample of a process's steps, of bounded size, and averages it into the typical one. */
#pragma once

#include "profile/events/time_shares.h"

typedef ARRAY(TypicalRow) TypicalRows;

typedef struct {
    int64_t number;
    double priority;
    uint64_t shape; /* equal for steps with the same kinds of row, whatever forms their kernels have */
    Stretch stretch;
    int64_t launches, joins, calls;
    int64_t lost; /* launches of which the GPU's side has no record */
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

void sample_offer(StepSample *sample, const Event *events, size_t count, int64_t number, Stretch stretch);

/* Drops warm-up, rare shapes and outliers, and gives the mean of the rest. The sample must have a step. */
SampledStep sample_reduce(StepSample *sample);
void sample_free(StepSample *sample);
