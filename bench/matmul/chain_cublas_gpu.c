/* The baseline, given a fair try: cuBLASLt with a workspace, its ReLU epilogue and its fastest algorithm by trial.
 * cuBLAS is column-major, so the row-major x W is asked for as W x. */
#include "matmul/chain.h"

#include <cublasLt.h>
#include <stdio.h>

enum { WORKSPACE_BYTES = 32 << 20, CANDIDATES = 16 };

typedef struct {
    const Chains *chains;
    int batch;
    cublasLtHandle_t handle;
    cublasLtMatmulDesc_t operation;
    cublasLtMatrixLayout_t weights, activations;
    cublasLtMatmulAlgo_t algorithm;
} Library;

typedef struct {
    const Library *library;
    const cublasLtMatmulAlgo_t *algorithm;
    MatmulArguments operands;
    void *workspace;
} Layer;

static bool succeeded(lt_job *job, cublasStatus_t status, const char *call) {
    if (status != CUBLAS_STATUS_SUCCESS)
        lt_fail(job, "%s: %s", call, cublasLtGetStatusName(status));
    return status == CUBLAS_STATUS_SUCCESS;
}

#define CUBLAS(job, function, ...) succeeded(job, function(__VA_ARGS__), #function)

static const char *multiply(void *context, lt_stream stream) {
    static const float one = 1, zero = 0;
    const Layer *layer = context;
    const Library *library = layer->library;
    cublasStatus_t status = cublasLtMatmul(
        library->handle, library->operation, &one, layer->operands.weights, library->weights, layer->operands.input,
        library->activations, &zero, layer->operands.output, library->activations, layer->operands.output,
        library->activations, layer->algorithm, layer->workspace, WORKSPACE_BYTES, stream);
    return status == CUBLAS_STATUS_SUCCESS ? NULL : cublasLtGetStatusName(status);
}

static void library_close(void *resource) {
    Library *library = resource;
    if (library->activations)
        cublasLtMatrixLayoutDestroy(library->activations);
    if (library->weights)
        cublasLtMatrixLayoutDestroy(library->weights);
    if (library->operation)
        cublasLtMatmulDescDestroy(library->operation);
    if (library->handle)
        cublasLtDestroy(library->handle);
}

static bool describe_matrices(lt_job *job, const Library *library, size_t matrices_apart,
                              cublasLtMatrixLayout_t *layout) {
    const Chains *chains = library->chains;
    int64_t stride = (int64_t)(matrices_apart * chains->side * chains->side);
    if (!CUBLAS(job, cublasLtMatrixLayoutCreate, layout, chains->type == MATMUL_BF16 ? CUDA_R_16BF : CUDA_R_32F,
                chains->n, chains->n, (int64_t)chains->side))
        return false;
    return library->batch == 1 || (CUBLAS(job, cublasLtMatrixLayoutSetAttribute, *layout,
                                          CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, &library->batch, sizeof library->batch) &&
                                   CUBLAS(job, cublasLtMatrixLayoutSetAttribute, *layout,
                                          CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, &stride, sizeof stride));
}

static bool library_open(lt_job *job, Library *library) {
    const cublasLtEpilogue_t epilogue = CUBLASLT_EPILOGUE_RELU;
    lt_defer(job, library_close, library);
    return CUBLAS(job, cublasLtCreate, &library->handle) &&
           CUBLAS(job, cublasLtMatmulDescCreate, &library->operation, CUBLAS_COMPUTE_32F, CUDA_R_32F) &&
           CUBLAS(job, cublasLtMatmulDescSetAttribute, library->operation, CUBLASLT_MATMUL_DESC_EPILOGUE, &epilogue,
                  sizeof epilogue) &&
           describe_matrices(job, library, library->chains->layers, &library->weights) &&
           describe_matrices(job, library, 1, &library->activations);
}

static int list_candidates(lt_job *job, const Library *library, cublasLtMatmulHeuristicResult_t *candidates) {
    const uint64_t workspace_bytes = WORKSPACE_BYTES;
    cublasLtMatmulPreference_t preference = NULL;
    int count = 0;
    if (!CUBLAS(job, cublasLtMatmulPreferenceCreate, &preference))
        return 0;
    if (CUBLAS(job, cublasLtMatmulPreferenceSetAttribute, preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
               &workspace_bytes, sizeof workspace_bytes))
        CUBLAS(job, cublasLtMatmulAlgoGetHeuristic, library->handle, library->operation, library->weights,
               library->activations, library->activations, library->activations, preference, CANDIDATES, candidates,
               &count);
    cublasLtMatmulPreferenceDestroy(preference);
    return count;
}

static void choose_algorithm(lt_job *job, void *out, const void *context) {
    Layer trial = *(const Layer *)context;
    cublasLtMatmulHeuristicResult_t candidates[CANDIDATES];
    int count = list_candidates(job, trial.library, candidates);
    double best_ns = -1;
    for (int i = 0; i < count; i++) {
        trial.algorithm = &candidates[i].algo;
        double ns = lt_time_call(job, multiply, &trial);
        if (ns >= 0 && (best_ns < 0 || ns < best_ns)) {
            best_ns = ns;
            *(cublasLtMatmulAlgo_t *)out = candidates[i].algo;
        }
    }
    if (best_ns < 0)
        lt_fail(job, "none of cuBLASLt's %d algorithms for this product ran", count);
}

static void build(lt_job *job, bool batched) {
    const Chains *chains = chains_create(job, false);
    if (!chains)
        return;
    size_t lanes = batched ? 1 : chains->chains;
    Library *library = lt_state(job, sizeof *library);
    Layer *layers = lt_state(job, lanes * chains->layers * sizeof *layers);
    char *workspaces = lt_device_output(job, lanes * WORKSPACE_BYTES);
    if (!lt_ok(job))
        return;
    *library = (Library){.chains = chains, .batch = (int)(chains->chains / lanes)};
    if (!library_open(job, library))
        return;
    for (size_t i = 0; i < lanes * chains->layers; i++) {
        size_t lane = i / chains->layers, layer = i % chains->layers;
        layers[i] = (Layer){library, &library->algorithm, chains_layer(chains, lane, layer),
                            workspaces + lane * WORKSPACE_BYTES};
        if (layer == 0)
            lt_begin_lane(job);
        lt_add_call(job, multiply, &layers[i]);
    }
    /* One choice for the whole run, so that every process times the same kernels. */
    char name[96];
    snprintf(name, sizeof name, "algorithm %zu %d %d %zu", chains->n, (int)chains->type, library->batch,
             chains->layers);
    lt_once_per_run(job, name, &library->algorithm, sizeof library->algorithm, choose_algorithm, &layers[0]);
}

void chain_build_cublas(lt_job *job) {
    build(job, false);
}

void chain_build_cublas_batched(lt_job *job) {
    build(job, true);
}
