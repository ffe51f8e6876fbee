/* Elements of each MatmulType, on the host. */
#pragma once

#include "matmul/layouts.h"

/* Rounds to the nearest value of the type. */
void element_store(MatmulType type, void *elements, size_t index, double value);
double element_load(MatmulType type, const void *elements, size_t index);

/* A layer's activation, before rounding. */
double activation(MatmulType type, double sum);

/* SplitMix64. */
unsigned long long random_bits(unsigned long long *state);
unsigned long long random_skip(unsigned long long state, size_t draws); /* the state after so many */
