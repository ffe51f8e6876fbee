/* cuBLASLt, which is loaded by the first case that needs it. It is half a gigabyte, and nothing else calls it. */
#pragma once

#include "launchtax.h"

#include <cublasLt.h>

#define CUBLAS_FUNCTIONS(F)         \
    F(Create)                       \
    F(Destroy)                      \
    F(GetCudartVersion)             \
    F(GetStatusName)                \
    F(Matmul)                       \
    F(MatmulAlgoGetHeuristic)       \
    F(MatmulDescCreate)             \
    F(MatmulDescDestroy)            \
    F(MatmulDescSetAttribute)       \
    F(MatmulPreferenceCreate)       \
    F(MatmulPreferenceDestroy)      \
    F(MatmulPreferenceSetAttribute) \
    F(MatrixLayoutCreate)           \
    F(MatrixLayoutDestroy)          \
    F(MatrixLayoutSetAttribute)

typedef struct {
#define DECLARE(name) __typeof__(cublasLt##name) *name; /* NOLINT(bugprone-macro-parentheses) */
    CUBLAS_FUNCTIONS(DECLARE)
#undef DECLARE
} Cublas;

extern Cublas cublas;

/* Fills that in, or skips the job and says what to install. False unless the job may go on. */
bool cublas_require(lt_job *job);

static inline bool cublas_ok(lt_job *job, cublasStatus_t status, const char *call) {
    if (status != CUBLAS_STATUS_SUCCESS)
        lt_fail(job, "%s: %s", call, cublas.GetStatusName(status));
    return status == CUBLAS_STATUS_SUCCESS;
}

/* Calls cublasLtFUNCTION(...) unless the job has failed, and fails it if the call does. */
#define CUBLAS(job, function, ...) (lt_ok(job) && cublas_ok(job, cublas.function(__VA_ARGS__), "cublasLt" #function))
