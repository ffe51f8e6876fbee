/* cuBLAS is column-major, so the row-major x W is asked for as W x. */
#include "matmul/library.h"

#include "cublas_calls.h"

#include <math.h>
#include <stdio.h>

enum { WORKSPACE_BYTES = 32 << 20, CANDIDATES = 16, TRIAL_PASSES = 3, MAX_STRIDE = 32 };

typedef struct Call {
    const Library *library;
    MatmulArguments operands;
    void *workspace;
    const struct Call *next; /* in a ring */
} Call;

typedef struct {
    size_t n;
    cublasLtMatmulAlgo_t algorithm;
} Choice;

struct Library {
    Product product;
    cublasLtHandle_t handle;
    cublasLtMatmulDesc_t operation;
    cublasLtMatrixLayout_t weights, input, output;
    Choice choice;
    char *workspaces;
    Call *last_call;
    size_t call_count;
};

static const char *multiply(void *context, lt_stream stream) {
    static const float one_float = 1;
    static const double one_double = 1, zero = 0; /* a zero of any of these types */
    static const int32_t one_integer = 1;
    const Call *call = context;
    const Library *library = call->library;
    const void *one = library->product.type == MATMUL_FP64   ? (const void *)&one_double
                      : library->product.type == MATMUL_INT8 ? (const void *)&one_integer
                                                             : (const void *)&one_float;
    cublasStatus_t status = cublas.Matmul(
        library->handle, library->operation, one, call->operands.weights, library->weights, call->operands.input,
        library->input, &zero, call->operands.output, library->output, call->operands.output, library->output,
        &library->choice.algorithm, call->workspace, WORKSPACE_BYTES, stream);
    return status == CUBLAS_STATUS_SUCCESS ? NULL : cublas.GetStatusName(status);
}

static void release_layouts(Library *library) {
    cublasLtMatrixLayout_t layouts[] = {library->output, library->input, library->weights};
    for (size_t i = 0; i < 3; i++)
        if (layouts[i])
            cublas.MatrixLayoutDestroy(layouts[i]);
    library->output = library->input = library->weights = NULL;
}

static void library_close(void *resource) {
    Library *library = resource;
    release_layouts(library);
    if (library->operation)
        cublas.MatmulDescDestroy(library->operation);
    if (library->handle)
        cublas.Destroy(library->handle);
}

static const struct {
    cudaDataType_t operands, output, scale;
    cublasComputeType_t compute;
} types[] = {
    [MATMUL_FP32] = {CUDA_R_32F, CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F},
    [MATMUL_BF16] = {CUDA_R_16BF, CUDA_R_16BF, CUDA_R_32F, CUBLAS_COMPUTE_32F},
    [MATMUL_FP16] = {CUDA_R_16F, CUDA_R_16F, CUDA_R_32F, CUBLAS_COMPUTE_32F},
    [MATMUL_TF32] = {CUDA_R_32F, CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F_FAST_TF32},
    [MATMUL_FP64] = {CUDA_R_64F, CUDA_R_64F, CUDA_R_64F, CUBLAS_COMPUTE_64F},
    [MATMUL_INT8] = {CUDA_R_8I, CUDA_R_32I, CUDA_R_32I, CUBLAS_COMPUTE_32I},
};

static bool describe_matrices(lt_job *job, const Product *product, size_t n, cudaDataType_t type, size_t matrices_apart,
                              cublasLtMatrixLayout_t *layout) {
    int64_t stride = (int64_t)(matrices_apart * product->side * product->side);
    if (!CUBLAS(job, MatrixLayoutCreate, layout, type, n, n, (int64_t)product->side))
        return false;
    return product->batch == 1 || (CUBLAS(job, MatrixLayoutSetAttribute, *layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT,
                                          &product->batch, sizeof product->batch) &&
                                   CUBLAS(job, MatrixLayoutSetAttribute, *layout,
                                          CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, &stride, sizeof stride));
}

static bool set_size(lt_job *job, Library *library, size_t n) {
    const Product *product = &library->product;
    cudaDataType_t operands = types[product->type].operands;
    release_layouts(library);
    library->choice.n = n;
    return describe_matrices(job, product, n, operands, product->weights_apart, &library->weights) &&
           describe_matrices(job, product, n, operands, 1, &library->input) &&
           describe_matrices(job, product, n, types[product->type].output, 1, &library->output);
}

static size_t in_whole_tiles(size_t n) {
    return (n + MATMUL_TILE - 1) / MATMUL_TILE * MATMUL_TILE;
}

static bool set_relu(lt_job *job, Library *library, bool relu) {
    const cublasLtEpilogue_t epilogue = relu ? CUBLASLT_EPILOGUE_RELU : CUBLASLT_EPILOGUE_DEFAULT;
    library->product.relu = relu;
    return CUBLAS(job, MatmulDescSetAttribute, library->operation, CUBLASLT_MATMUL_DESC_EPILOGUE, &epilogue,
                  sizeof epilogue);
}

static int list_candidates(lt_job *job, const Library *library, cublasLtMatmulHeuristicResult_t *candidates) {
    const uint64_t workspace_bytes = WORKSPACE_BYTES;
    cublasLtMatmulPreference_t preference = NULL;
    int count = 0;
    if (!CUBLAS(job, MatmulPreferenceCreate, &preference))
        return 0;
    if (CUBLAS(job, MatmulPreferenceSetAttribute, preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
               &workspace_bytes, sizeof workspace_bytes) &&
        cublas.MatmulAlgoGetHeuristic(library->handle, library->operation, library->weights, library->input,
                                      library->output, library->output, preference, CANDIDATES, candidates,
                                      &count) != CUBLAS_STATUS_SUCCESS)
        count = 0;
    cublas.MatmulPreferenceDestroy(preference);
    return count;
}

Library *library_open(lt_job *job, Product product, size_t lanes) {
    if (product.type == MATMUL_BF16 || product.type == MATMUL_TF32)
        lt_require_architecture(job, MATMUL_MMA_ARCHITECTURE, product.type == MATMUL_BF16 ? "bf16" : "TF32");
    if (!cublas_require(job))
        return NULL;
    Library *library = lt_state(job, sizeof *library);
    char *workspaces = lt_device_output(job, lanes * WORKSPACE_BYTES);
    if (!lt_ok(job))
        return NULL;
    *library = (Library){.product = product, .workspaces = workspaces};
    lt_defer(job, library_close, library);
    const cublasOperation_t order = product.weights_by_columns ? CUBLAS_OP_T : CUBLAS_OP_N;
    cublasLtMatmulHeuristicResult_t candidates[CANDIDATES];
    if (CUBLAS(job, Create, &library->handle) &&
        CUBLAS(job, MatmulDescCreate, &library->operation, types[product.type].compute, types[product.type].scale) &&
        CUBLAS(job, MatmulDescSetAttribute, library->operation, CUBLASLT_MATMUL_DESC_TRANSA, &order, sizeof order) &&
        set_size(job, library, in_whole_tiles(product.n)) && product.relu && set_relu(job, library, true) &&
        list_candidates(job, library, candidates) == 0)
        set_relu(job, library, false);
    return lt_ok(job) ? library : NULL;
}

bool library_applies_relu(const Library *library) {
    return library->product.relu;
}

void library_add_call(lt_job *job, Library *library, size_t lane, MatmulArguments operands) {
    Call *call = lt_state(job, sizeof *call), *last = library->last_call;
    if (!call)
        return;
    *call = (Call){library, operands, library->workspaces + lane * WORKSPACE_BYTES, last ? last->next : call};
    if (last)
        last->next = call;
    library->last_call = call;
    library->call_count++;
    lt_add_call(job, multiply, call);
}

typedef struct {
    const Call *last;
    size_t stride;
} Tour;

/* Goes round the real calls, enough at a time that a timing takes in the whole ring, up to MAX_STRIDE. Part of it might
 * fit a cache that a round overflows, and favour another algorithm. */
static const char *multiply_next(void *context, lt_stream stream) {
    Tour *tour = context;
    const char *failure = NULL;
    for (size_t i = 0; i < tour->stride && !failure; i++) {
        tour->last = tour->last->next;
        failure = multiply((void *)tour->last, stream);
    }
    return failure;
}

/* Infinite if it does not run. */
static double time_choice(lt_job *job, Library *library, Choice choice) {
    size_t stride = (library->call_count + LT_TIMED_CALLS - 1) / LT_TIMED_CALLS;
    Tour tour = {library->last_call, stride < MAX_STRIDE ? stride : MAX_STRIDE};
    if (!set_size(job, library, choice.n))
        return INFINITY;
    library->choice = choice;
    double ns = lt_time_call(job, multiply_next, &tour);
    return ns < 0 ? INFINITY : ns;
}

/* At the true size, and padded. */
static size_t list_choices(lt_job *job, Library *library, Choice *choices) {
    const size_t sizes[] = {library->product.n, in_whole_tiles(library->product.n)};
    cublasLtMatmulHeuristicResult_t candidates[CANDIDATES];
    size_t count = 0;
    for (size_t size = sizes[0] == sizes[1]; size < 2 && set_size(job, library, sizes[size]); size++)
        for (int i = 0, listed = list_candidates(job, library, candidates); i < listed; i++)
            choices[count++] = (Choice){sizes[size], candidates[i].algo};
    return count;
}

/* Those near the lead are timed again, so that one noisy moment cannot cost the baseline its best algorithm. */
static void run_trial(lt_job *job, void *out, const void *context) {
    const double near_the_lead = 1.25;
    Library *library = *(Library *const *)context;
    Choice choices[2 * CANDIDATES];
    double ns[2 * CANDIDATES] = {0}, best_ns = INFINITY;
    size_t count = list_choices(job, library, choices);
    for (int pass = 0; pass < TRIAL_PASSES; pass++) {
        for (size_t i = 0; i < count; i++) {
            if (ns[i] > near_the_lead * best_ns)
                continue;
            ns[i] = time_choice(job, library, choices[i]);
            if (ns[i] < best_ns) {
                best_ns = ns[i];
                *(Choice *)out = choices[i];
            }
        }
    }
    if (isinf(best_ns))
        lt_fail(job, "cuBLASLt has no algorithm that runs this product");
}

/* One choice for the whole run, so that every process times the same kernels. */
void library_choose(lt_job *job, Library *library) {
    const Product *product = &library->product;
    char name[96];
    snprintf(name, sizeof name, "algorithm %d %zu %d %zu %zu", (int)product->type, product->n, product->batch,
             product->weights_apart, library->call_count);
    Choice best = {0};
    lt_once_per_run(job, name, &best, sizeof best, run_trial, &library);
    if (!lt_ok(job) || !set_size(job, library, best.n))
        return;
    library->choice = best;
    if (best.n != product->n)
        lt_label(job, "padded to %zu", best.n);
}
