/* Rank statistics. Launch times have tails and modes, so nothing here assumes a normal distribution. */
#pragma once

#include "common/memory.h"

typedef ARRAY(double) Numbers;

/* The exact tables grow with the cube of this. */
enum { MAX_SAMPLES = 200 };

/* A centre and its 95% interval. The centre is NaN without samples, and the ends with too few for that confidence. */
typedef struct {
    double centre, low, high;
} Estimate;

void numbers_sort(Numbers *numbers);

/* Sorts the numbers, and interpolates between neighbours. NaN if there are none. */
double quantile(Numbers *numbers, double fraction);

/* The Hodges-Lehmann centre of up to MAX_SAMPLES numbers, with its exact signed-rank interval. It takes six. */
Estimate estimate_centre(const Numbers *numbers);

/* Turns an estimate of a logarithm into one of the value. */
Estimate estimate_exp(Estimate logarithm);
