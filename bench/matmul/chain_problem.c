#include "matmul/chain_problem.h"

#include "parallel.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

static double random_signed(unsigned long long *state) {
    return (double)(random_bits(state) >> 11) * 0x1p-52 - 1;
}

static void random_order(size_t n, unsigned long long *state, size_t *order) {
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
static void random_orthogonal(size_t size, unsigned long long *state, double q[][MAX_HALF]) {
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

typedef struct {
    size_t n;
    unsigned long long state; /* after the input */
    float *weights;
    atomic_bool lacks_memory;
} Layers;

/* The random numbers give the order of the input's columns, and then each layer's own order and its Q. */
static void generate_layer(size_t layer, void *context) {
    Layers *layers = context;
    size_t n = layers->n, half = n / 2, rows[MATMUL_MAX_SIDE] = {0}, columns[MATMUL_MAX_SIDE] = {0};
    double(*q)[MAX_HALF] = calloc(half, sizeof *q);
    if (!q) {
        layers->lacks_memory = true;
        return;
    }
    size_t draws = n + half * half;
    unsigned long long state = random_skip(layers->state, layer ? n + (layer - 1) * draws : 0);
    random_order(n, &state, rows);
    state = random_skip(layers->state, n + layer * draws);
    random_order(n, &state, columns);
    random_orthogonal(half, &state, q);
    float *weights = memset(layers->weights + layer * n * n, 0, n * n * sizeof *weights);
    for (size_t i = 0; i < half; i++) {
        float *plus = weights + rows[i] * n, *minus = weights + rows[half + i] * n;
        for (size_t j = 0; j < half; j++) {
            plus[columns[j]] = minus[columns[half + j]] = (float)q[i][j];
            plus[columns[half + j]] = minus[columns[j]] = (float)-q[i][j];
        }
    }
    free(q);
}

bool chain_generate(MatmulType type, size_t n, size_t layers, unsigned long long seed, float *matrices) {
    Layers all = {n, seed, matrices + n * n};
    for (size_t i = 0; i < n * n; i++)
        matrices[i] = (float)random_signed(&all.state);
    parallel_for(layers, generate_layer, &all);
    if (all.lacks_memory)
        return false;
    for (size_t i = 0; type == MATMUL_INT8 && i < (layers + 1) * n * n; i++)
        matrices[i] = rintf(matrices[i] * (1 << MATMUL_INT8_SHIFT));
    return true;
}

/* These share each layer's weights while they are in the cache. */
enum { ROWS_A_TASK = 16 };

typedef struct {
    MatmulType type;
    size_t n, layers;
    const float *matrices;
    double *result;
} Reference;

static void follow_rows(size_t task, void *context) {
    const Reference *reference = context;
    size_t n = reference->n, first = task * ROWS_A_TASK, end = first + ROWS_A_TASK < n ? first + ROWS_A_TASK : n;
    for (size_t layer = 1; layer <= reference->layers; layer++) {
        const float *weights = reference->matrices + layer * n * n;
        for (double *row = reference->result + first * n; row < reference->result + end * n; row += n) {
            double sums[MATMUL_MAX_SIDE];
            memset(sums, 0, n * sizeof *sums);
            for (size_t k = 0; k < n; k++) {
                double factor = row[k];
                for (size_t j = 0; factor != 0 && j < n; j++)
                    sums[j] += factor * weights[k * n + j];
            }
            for (size_t j = 0; j < n; j++)
                row[j] = activation(reference->type, sums[j]);
        }
    }
}

void chain_reference(MatmulType type, size_t n, size_t layers, const float *matrices, double *result) {
    for (size_t i = 0; i < n * n; i++)
        result[i] = matrices[i];
    parallel_for((n + ROWS_A_TASK - 1) / ROWS_A_TASK, follow_rows, &(Reference){type, n, layers, matrices, result});
}

double chain_error(size_t n, const double *expected, const double *actual) {
    double worst = 0;
    for (size_t start = 0; start < n * n; start += n) {
        double difference = 0;
        for (size_t i = start; i < start + n; i++)
            difference += (actual[i] - expected[i]) * (actual[i] - expected[i]);
        double error = difference == 0 ? 0 : sqrt(difference / dot(n, expected + start, expected + start));
        worst = isnan(error) ? INFINITY : fmax(worst, error);
    }
    return worst;
}

/* Rounding errors add up like a random walk. These limits are some three times what correct code gives; a dropped
 * layer gives about 1, and TF32 in place of fp32 about 0.005 at 256 layers. A library may cut TF32's bits off in place
 * of rounding, and that adds up in a line. */
double chain_tolerance(MatmulType type, size_t layers, bool may_truncate) {
    static const double for_one_layer[] = {[MATMUL_FP32] = 2e-6,    [MATMUL_BF16] = 0.01,  [MATMUL_FP16] = 0.00125,
                                           [MATMUL_TF32] = 0.00125, [MATMUL_FP64] = 1e-14, [MATMUL_INT8] = 0};
    return for_one_layer[type] * sqrt((double)(layers < 4 ? 4 : layers)) +
           (type == MATMUL_TF32 && may_truncate ? 5e-4 * (double)layers : 0);
}
