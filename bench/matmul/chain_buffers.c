#include "matmul/chain.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    const Chains *chains;
    size_t chain;
    float *matrices; /* from chain_generate() */
} Source;

static void compute_matrices(lt_job *job, void *out, const void *context) {
    const Source *source = context;
    (void)job;
    chain_generate(source->chains->n, source->chains->layers, source->chains->n * 100 + source->chain, out);
}

static void once_per_run(lt_job *job, const char *what, const Source *source, void *out, size_t bytes,
                         void (*compute)(lt_job *, void *, const void *)) {
    char name[96];
    snprintf(name, sizeof name, "%s %zu %zu %zu", what, source->chains->n, source->chains->layers, source->chain);
    lt_once_per_run(job, name, out, bytes, compute, source);
}

static void compute_expected(lt_job *job, void *out, const void *context) {
    const Source *source = context;
    (void)job;
    chain_reference(source->chains->n, source->chains->layers, source->matrices, out);
}

static void convert_matrix(const Chains *chains, const float *matrix, bool repack, void *out) {
    for (size_t row = 0; row < chains->n; row++) {
        for (size_t column = 0; column < chains->n; column++) {
            size_t at =
                repack ? matmul_packed_index(chains->type, chains->side, row, column) : row * chains->side + column;
            if (chains->type == MATMUL_BF16)
                ((uint16_t *)out)[at] = bf16_from_float(matrix[row * chains->n + column]);
            else
                ((float *)out)[at] = matrix[row * chains->n + column];
        }
    }
}

static void upload_problem(lt_job *job, Chains *chains, bool repack) {
    size_t elements = chains->n * chains->n, matrix_bytes = chains->matrix_bytes;
    size_t source_bytes = (chains->layers + 1) * elements * sizeof(float);
    Source source = {.chains = chains, .matrices = malloc(source_bytes)};
    char *input = calloc(chains->chains, matrix_bytes),
         *weights = calloc(chains->chains * chains->layers, matrix_bytes);
    if (!source.matrices || !input || !weights) {
        lt_fail(job, "not enough host memory for the weights");
        goto release;
    }
    for (; source.chain < chains->chains; source.chain++) {
        once_per_run(job, "matrices", &source, source.matrices, source_bytes, compute_matrices);
        once_per_run(job, "result", &source, chains->expected + source.chain * elements, elements * sizeof(double),
                     compute_expected);
        convert_matrix(chains, source.matrices, false, input + source.chain * matrix_bytes);
        for (size_t layer = 0; layer < chains->layers; layer++)
            convert_matrix(chains, source.matrices + (layer + 1) * elements, repack,
                           weights + (source.chain * chains->layers + layer) * matrix_bytes);
    }
    chains->input = lt_device_input(job, input, chains->chains * matrix_bytes);
    chains->weights = lt_device_input(job, weights, chains->chains * chains->layers * matrix_bytes);
release:
    free(weights);
    free(input);
    free(source.matrices);
}

static double download_error(lt_job *job, const Chains *chains, size_t chain, void *raw, float *actual) {
    if (!lt_download(job, raw, chains->output + chain * chains->matrix_bytes, chains->matrix_bytes))
        return INFINITY;
    for (size_t i = 0; i < chains->n * chains->n; i++) {
        size_t at = i / chains->n * chains->side + i % chains->n;
        actual[i] = chains->type == MATMUL_BF16 ? bf16_to_float(((uint16_t *)raw)[at]) : ((float *)raw)[at];
    }
    return chain_error(chains->n, chains->expected + chain * chains->n * chains->n, actual);
}

static void check(lt_job *job, void *context) {
    const Chains *chains = context;
    void *raw = malloc(chains->matrix_bytes);
    float *actual = malloc(chains->n * chains->n * sizeof *actual);
    double worst = 0, tolerance = chain_tolerance(chains->type, chains->layers);
    if (!raw || !actual)
        lt_fail(job, "not enough host memory for the check");
    for (size_t chain = 0; raw && actual && chain < chains->chains; chain++) {
        double error = download_error(job, chains, chain, raw, actual);
        if (error > tolerance)
            lt_wrong(job, "a row of chain %zu is off by %.3g of its length, and rounding explains at most %.3g", chain,
                     error, tolerance);
        worst = fmax(worst, error);
    }
    lt_sample(job, "worst_row_error", worst, "relative");
    free(actual);
    free(raw);
}

Chains *chains_create(lt_job *job, bool repack) {
    Chains *chains = lt_state(job, sizeof *chains);
    if (!chains)
        return NULL;
    *chains = (Chains){.type = (MatmulType)lt_value(job, "type"),
                       .n = (size_t)lt_value(job, "n"),
                       .layers = (size_t)lt_value(job, "layers"),
                       .chains = (size_t)lt_value(job, "chains")};
    if (chains->type == MATMUL_BF16)
        lt_require_architecture(job, MATMUL_BF16_ARCHITECTURE, "bf16");
    chains->side = (chains->n + MATMUL_TILE - 1) / MATMUL_TILE * MATMUL_TILE;
    chains->matrix_bytes = chains->side * chains->side * (chains->type == MATMUL_BF16 ? 2 : 4);
    chains->expected = lt_state(job, chains->chains * chains->n * chains->n * sizeof(double));
    chains->output = lt_device_output(job, chains->chains * chains->matrix_bytes);
    chains->scratch = lt_device_output(job, chains->chains * chains->matrix_bytes);
    if (lt_ok(job))
        upload_problem(job, chains, repack);
    lt_set_items(job, (long)(chains->chains * chains->layers));
    lt_set_check(job, check, chains);
    return lt_ok(job) ? chains : NULL;
}

MatmulArguments chains_layer(const Chains *chains, size_t chain, size_t layer) {
    size_t offset = chain * chains->matrix_bytes;
    bool ends_in_output = (chains->layers - layer) % 2;
    char *target = ends_in_output ? chains->output : chains->scratch;
    char *other = ends_in_output ? chains->scratch : chains->output;
    return (MatmulArguments){.input = (layer ? other : chains->input) + offset,
                             .weights = chains->weights + (chain * chains->layers + layer) * chains->matrix_bytes,
                             .output = target + offset,
                             .layers = 1};
}
