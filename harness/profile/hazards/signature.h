/* What a kernel's name says of its parameters. */
#pragma once

#include "profile/events/stacks.h"

typedef enum {
    PARAMETER_STRUCT,            /* whose padding and unused fields hold whatever was on the host's stack */
    PARAMETER_STRUCT_OF_DOUBLES, /* perhaps: its kernel names that type */
    PARAMETER_POINTER,           /* or the state of PyTorch's random numbers, which its capture looks after */
    PARAMETER_REAL,
    PARAMETER_WHOLE,
    PARAMETER_PLAIN, /* a number or a pointer, of a kernel whose name has no types */
} ParameterType;

/* One for each argument. The caller frees them. */
ParameterType *parameter_types(const char *kernel, const Arguments *arguments);
