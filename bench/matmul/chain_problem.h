/* Inputs for a chain that can still be checked after hundreds of layers, and the check.
 *
 * With ordinary random weights the values die out or all rows turn alike, and rounding outweighs a dropped layer.
 * Here W = [[Q, -Q], [-Q, Q]] with a random orthogonal Q, its rows and columns shuffled. A layer then turns the
 * activations (relu(v), relu(-v)) into (relu(vQ), relu(-vQ)), which loses nothing. Kernels treat W as dense. */
#pragma once

#include "matmul/launches.h"

/* Writes layers + 1 row-major matrices, n by n: the input, then the weights of each layer. */
void chain_generate(size_t n, size_t layers, uint64_t seed, float *matrices);

/* The result in float64. */
void chain_reference(size_t n, size_t layers, const float *matrices, double *result);

/* The relative error of the worst row, or infinity for a NaN. Over the whole matrix, two swapped rows would hide. */
double chain_error(size_t n, const double *expected, const float *actual);

double chain_tolerance(MatmulType type, size_t layers);

uint16_t bf16_from_float(float value);
float bf16_to_float(uint16_t bits);
