/* A plan is plain data: steps, lane after lane. */
#pragma once

#include "common/memory.h"
#include "launchtax.h"

typedef enum { STEP_KERNEL, STEP_COPY, STEP_FILL, STEP_CALL } StepKind;

typedef struct {
    StepKind kind;
    size_t lane;
    union {
        struct {
            lt_kernel kernel;
            void *argument;
        };
        struct {
            void *to;
            const void *from;
            size_t bytes;
            uint8_t value;
        };
        struct {
            lt_call call;
            void *context;
        };
    };
} Step;

typedef struct {
    ARRAY(Step) steps;
    size_t lane_count;
} Plan;
