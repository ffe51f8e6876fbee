/* The baseline, given a fair try. cuBLASLt does the products, with Q, K and V joined, gate and up joined, the residual
 * added by the product itself, and the fastest algorithm by trial. That leaves nine launches a layer. */
#include "cublas_calls.h"
#include "llm/plans.h"
#include "llm/round.h"

#include <math.h>
#include <stdio.h>

enum { WORKSPACE_BYTES = 32 << 20, CANDIDATES = 8 };

/* One of the five matrices, in all layers. */
typedef struct {
    const LlmProduct *product;
    int layers;
    float keeps_output;
    cublasLtHandle_t handle;
    cublasLtMatmulDesc_t operation;
    cublasLtMatrixLayout_t weights, input, output;
    cublasLtMatmulAlgo_t algorithm;
    const uint16_t *vector;
    void *workspace;
} Matrix;

typedef struct {
    const Matrix *matrix;
    int layer;
    float *output;
} Call;

typedef struct {
    const LlmRound *round;
    cublasLtHandle_t handle;
    Matrix matrices[LLM_PRODUCTS];
    uint16_t *vector; /* the input of every product */
    float *gate_up;
} Library;

static const char *multiply(void *context, lt_stream stream) {
    static const float one = 1;
    const Call *call = context;
    const Matrix *matrix = call->matrix;
    const LlmProduct *product = matrix->product;
    const uint16_t *weights = product->weights + (ptrdiff_t)call->layer * product->rows * product->columns;
    cublasStatus_t status =
        cublas.Matmul(matrix->handle, matrix->operation, &one, weights, matrix->weights, matrix->vector, matrix->input,
                      &matrix->keeps_output, call->output, matrix->output, call->output, matrix->output,
                      &matrix->algorithm, matrix->workspace, WORKSPACE_BYTES, stream);
    return status == CUBLAS_STATUS_SUCCESS ? NULL : cublas.GetStatusName(status);
}

/* Goes round the layers, since one layer's weights would stay in the cache. */
static const char *multiply_next(void *context, lt_stream stream) {
    Call *call = context;
    call->layer = (call->layer + 1) % call->matrix->layers;
    return multiply(call, stream);
}

static void run_trial(lt_job *job, void *out, const void *context) {
    const uint64_t workspace_bytes = WORKSPACE_BYTES;
    const uint32_t output_alignment = LLM_TILE_ROWS * sizeof(float);
    Call call = *(const Call *)context;
    Matrix matrix = *call.matrix;
    cublasLtMatmulPreference_t preference = NULL;
    cublasLtMatmulHeuristicResult_t candidates[CANDIDATES];
    int count = 0;
    if (!CUBLAS(job, MatmulPreferenceCreate, &preference))
        return;
    bool listed = CUBLAS(job, MatmulPreferenceSetAttribute, preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
                         &workspace_bytes, sizeof workspace_bytes) &&
                  CUBLAS(job, MatmulPreferenceSetAttribute, preference, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES,
                         &output_alignment, sizeof output_alignment) &&
                  CUBLAS(job, MatmulPreferenceSetAttribute, preference, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES,
                         &output_alignment, sizeof output_alignment) &&
                  CUBLAS(job, MatmulAlgoGetHeuristic, matrix.handle, matrix.operation, matrix.weights, matrix.input,
                         matrix.output, matrix.output, preference, CANDIDATES, candidates, &count);
    cublas.MatmulPreferenceDestroy(preference);
    double best_ns = INFINITY;
    call.matrix = &matrix;
    for (int i = 0; listed && i < count; i++) {
        matrix.algorithm = candidates[i].algo;
        double ns = lt_time_call(job, multiply_next, &call);
        if (ns >= 0 && ns < best_ns) {
            best_ns = ns;
            *(cublasLtMatmulAlgo_t *)out = matrix.algorithm;
        }
    }
    if (isinf(best_ns))
        lt_fail(job, "cuBLASLt has no algorithm that runs this product");
}

static float *output_of(const Library *library, LlmPhase phase, int token) {
    const LlmDecoder *decoder = &library->round->decoder;
    return phase == LLM_QKV       ? decoder->qkv
           : phase == LLM_GATE_UP ? library->gate_up
           : phase == LLM_HEAD    ? decoder->logits + (ptrdiff_t)token * decoder->model.vocabulary
                                  : decoder->input;
}

/* cuBLAS is column-major, so it sees the weights transposed. One choice of algorithm serves the whole run. */
static void open_matrix(lt_job *job, Library *library, LlmPhase phase, void *workspace) {
    const LlmDecoder *decoder = &library->round->decoder;
    const LlmProduct *product = &decoder->products[phase];
    const uint64_t rows = (uint64_t)product->rows, columns = (uint64_t)product->columns;
    const cublasOperation_t transposed = CUBLAS_OP_T;
    Matrix *matrix = &library->matrices[phase];
    *matrix = (Matrix){.product = product,
                       .layers = phase == LLM_HEAD ? 1 : decoder->model.layers,
                       .keeps_output = phase == LLM_OUTPUT || phase == LLM_DOWN ? 1 : 0,
                       .handle = library->handle,
                       .vector = library->vector,
                       .workspace = workspace};
    char name[64];
    snprintf(name, sizeof name, "algorithm %d %d %d %d", (int)phase, product->rows, product->columns, matrix->layers);
    if (CUBLAS(job, MatmulDescCreate, &matrix->operation, CUBLAS_COMPUTE_32F, CUDA_R_32F) &&
        CUBLAS(job, MatmulDescSetAttribute, matrix->operation, CUBLASLT_MATMUL_DESC_TRANSA, &transposed,
               sizeof transposed) &&
        CUBLAS(job, MatrixLayoutCreate, &matrix->weights, CUDA_R_16BF, columns, rows, product->columns) &&
        CUBLAS(job, MatrixLayoutCreate, &matrix->input, CUDA_R_16BF, columns, 1, product->columns) &&
        CUBLAS(job, MatrixLayoutCreate, &matrix->output, CUDA_R_32F, rows, 1, product->rows))
        lt_once_per_run(job, name, &matrix->algorithm, sizeof matrix->algorithm, run_trial,
                        &(Call){matrix, 0, output_of(library, phase, 0)});
}

static void close_library(void *resource) {
    Library *library = resource;
    for (Matrix *matrix = library->matrices; matrix < library->matrices + LLM_PRODUCTS; matrix++) {
        cublasLtMatrixLayout_t layouts[] = {matrix->output, matrix->input, matrix->weights};
        for (size_t i = 0; i < 3; i++)
            if (layouts[i])
                cublas.MatrixLayoutDestroy(layouts[i]);
        if (matrix->operation)
            cublas.MatmulDescDestroy(matrix->operation);
    }
    cublas.Destroy(library->handle);
}

/* NULL if the job has failed. */
static const Library *open_library(lt_job *job, const LlmRound *round) {
    size_t longest = 0;
    for (LlmPhase phase = 0; phase <= LLM_HEAD; phase++)
        if ((size_t)round->decoder.products[phase].columns > longest)
            longest = (size_t)round->decoder.products[phase].columns;
    Library *library = lt_state(job, sizeof *library);
    void *workspace = lt_device_input(job, NULL, WORKSPACE_BYTES);
    if (!library || !CUBLAS(job, Create, &library->handle))
        return NULL;
    lt_defer(job, close_library, library);
    library->round = round;
    library->vector = lt_device_output(job, longest * sizeof(uint16_t));
    library->gate_up = lt_device_output(job, 2 * (size_t)round->decoder.model.mlp_width * sizeof(float));
    for (LlmPhase phase = 0; phase <= LLM_HEAD; phase++)
        open_matrix(job, library, phase, workspace);
    return lt_ok(job) ? library : NULL;
}

static void add_product(lt_job *job, const Library *library, LlmPhase phase, LlmPlace place) {
    const LlmDecoder *decoder = &library->round->decoder;
    const LlmProduct *product = &decoder->products[phase];
    Call *call = lt_state(job, sizeof *call);
    if (!call)
        return;
    *call = (Call){&library->matrices[phase], place.layer, output_of(library, phase, place.token)};
    if (product->gains)
        llm_add_norm(job, decoder, product->gains + (ptrdiff_t)place.layer * product->columns, library->vector);
    lt_add_call(job, multiply, call);
}

static void add_layer(lt_job *job, const Library *library, LlmPlace place) {
    const LlmDecoder *decoder = &library->round->decoder;
    add_product(job, library, LLM_QKV, place);
    llm_add_split_phase(job, library->round, LLM_ATTENTION, place);
    llm_add_merge(job, decoder, library->vector);
    add_product(job, library, LLM_OUTPUT, place);
    add_product(job, library, LLM_GATE_UP, place);
    llm_add_activation(job, decoder, library->gate_up, library->vector);
    add_product(job, library, LLM_DOWN, place);
}

void llm_build_cublas(lt_job *job) {
    const LlmRound *round = cublas_require(job) ? llm_prepare_round(job, true) : NULL;
    const Library *library = round ? open_library(job, round) : NULL;
    if (!library)
        return;
    llm_add_split_phase(job, round, LLM_CHOICE, (LlmPlace){0, 0});
    for (int token = 0; token < round->decoder.model.tokens; token++) {
        for (int layer = 0; layer < round->decoder.model.layers; layer++)
            add_layer(job, library, (LlmPlace){token, layer});
        add_product(job, library, LLM_HEAD, (LlmPlace){token, 0});
        llm_add_candidates(job, &round->decoder, token);
        llm_add_split_phase(job, round, LLM_CHOICE, (LlmPlace){token + 1, 0});
    }
}
