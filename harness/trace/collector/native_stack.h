/* The functions that led to a CUDA call, by the symbol tables of the program's files. One thread at a time. */
#pragma once

#include <stdint.h>

uint32_t native_stack(void); /* or 0, after a note */
