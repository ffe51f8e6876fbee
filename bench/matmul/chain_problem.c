#include "matmul/chain_problem.h"

#include <math.h>
#include <string.h>

/* SplitMix64. */
static uint64_t random_bits(uint64_t *state) {
    uint64_t bits = *state += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
}

static double random_signed(uint64_t *state) {
    return (double)(random_bits(state) >> 11) * 0x1p-52 - 1;
}

static void random_order(size_t n, uint64_t *state, size_t *order) {
    for (size_t i = 0; i < n; i++) {
        size_t other = random_bits(state) % (i + 1);
        order[i] = order[other];
        order[other] = i;
    }
}

static double dot(size_t count, const double *a, const double *b) {
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

enum { MAX_HALF = MATMUL_MAX_SIDE / 2 };

/* Gram-Schmidt on random rows. */
static void random_orthogonal(size_t size, uint64_t *state, double q[][MAX_HALF]) {
    for (size_t row = 0; row < size; row++) {
        for (size_t i = 0; i < size; i++)
            q[row][i] = random_signed(state);
        for (size_t earlier = 0; earlier < row; earlier++) {
            double overlap = dot(size, q[row], q[earlier]);
            for (size_t i = 0; i < size; i++)
                q[row][i] -= overlap * q[earlier][i];
        }
        double length = sqrt(dot(size, q[row], q[row]));
        for (size_t i = 0; i < size; i++)
            q[row][i] /= length;
    }
}

void chain_generate(size_t n, size_t layers, uint64_t seed, float *matrices) {
    size_t half = n / 2, rows[MATMUL_MAX_SIDE] = {0}, columns[MATMUL_MAX_SIDE] = {0};
    double q[MAX_HALF][MAX_HALF];
    uint64_t state = seed;
    memset(matrices, 0, (layers + 1) * n * n * sizeof *matrices);
    for (size_t i = 0; i < n * n; i++)
        matrices[i] = (float)random_signed(&state);
    random_order(n, &state, columns);
    for (size_t layer = 1; layer <= layers; layer++) {
        memcpy(rows, columns, sizeof rows);
        random_order(n, &state, columns);
        random_orthogonal(half, &state, q);
        float *weights = matrices + layer * n * n;
        for (size_t i = 0; i < half; i++) {
            float *plus = weights + rows[i] * n, *minus = weights + rows[half + i] * n;
            for (size_t j = 0; j < half; j++) {
                plus[columns[j]] = minus[columns[half + j]] = (float)q[i][j];
                plus[columns[half + j]] = minus[columns[j]] = (float)-q[i][j];
            }
        }
    }
}

void chain_reference(size_t n, size_t layers, const float *matrices, double *result) {
    for (size_t i = 0; i < n * n; i++)
        result[i] = matrices[i];
    for (size_t layer = 1; layer <= layers; layer++) {
        const float *weights = matrices + layer * n * n;
        for (double *row = result; row < result + n * n; row += n) {
            double sums[MATMUL_MAX_SIDE] = {0};
            for (size_t k = 0; k < n; k++)
                for (size_t j = 0; row[k] != 0 && j < n; j++)
                    sums[j] += row[k] * weights[k * n + j];
            for (size_t j = 0; j < n; j++)
                row[j] = fmax(sums[j], 0);
        }
    }
}

double chain_error(size_t n, const double *expected, const float *actual) {
    double worst = 0;
    for (size_t start = 0; start < n * n; start += n) {
        double difference = 0;
        for (size_t i = start; i < start + n; i++)
            difference += (actual[i] - expected[i]) * (actual[i] - expected[i]);
        double error = sqrt(difference / dot(n, expected + start, expected + start));
        worst = isnan(error) ? INFINITY : fmax(worst, error);
    }
    return worst;
}

/* Rounding errors add up like a random walk. At 256 layers these are 0.16 and 3.2e-5, some three times what correct
 * code gives; a dropped layer gives about 1, and TF32 in place of fp32 about 0.005. */
double chain_tolerance(MatmulType type, size_t layers) {
    return (type == MATMUL_BF16 ? 0.01 : 2e-6) * sqrt((double)(layers < 4 ? 4 : layers));
}

uint16_t bf16_from_float(float value) {
    uint32_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return (uint16_t)((bits + 0x7fff + (bits >> 16 & 1)) >> 16);
}

float bf16_to_float(uint16_t bits) {
    uint32_t wide = (uint32_t)bits << 16;
    float value = 0;
    memcpy(&value, &wide, sizeof value);
    return value;
}
