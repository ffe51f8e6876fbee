/* Loading cuBLAS, on the stand-in for CUDA. Once loaded it stays, so the tests that lack it come first. */
#include "support/support.h"

#include "cublas_calls.h"
#include "matmul/library.h"
#include "run/nvidia_libraries.h"
#include "worker/job.h"

static void open_library(lt_job *job) {
    if (library_open(job, (Product){MATMUL_FP32, 16, 16, .batch = 1}, 1))
        lt_fail(job, "it was opened");
}

static const char *why_skipped(void) {
    Case subject;
    Gpu gpu;
    Error error = {0};
    assert_true(case_parse("matmul-batch/cublas/stream/n=16", &subject, &error) && gpu_describe(0, &gpu, &error));
    subject.variant = &(lt_variant){"cublas", .build = open_library};
    lt_job *job = job_build(&subject, &gpu, NULL);
    error = job->error;
    job_free(job);
    assert_int_equal(error.status, STATUS_SKIPPED);
    return phrase("%s", error.message);
}

static void provide_real_library(void) {
    if (!nvidia_library_provide(&cublas_library, NULL, NULL))
        skip_because("no cuBLAS");
}

TEST(the_worker_links_no_cublas) {
    assert_lacks(expect(0, "ldd $BUILD/launchtax-worker"), "cublas");
}

TEST(without_it_a_case_is_skipped_with_the_package_that_suits_the_driver) {
    setenv(cublas_library.variable, scratch_path("missing.so"), 1);
    setenv("STAND_IN_DRIVER_CUDA", "13000", 1);
    assert_contains(why_skipped(), nvidia_library_requirement(&cublas_library, "13.0"));
    setenv("STAND_IN_DRIVER_CUDA", "12040", 1);
    assert_contains(why_skipped(), nvidia_library_requirement(&cublas_library, "12.4"));
}

TEST(a_library_that_lacks_a_function_is_never_called) {
    expect(0, "echo 'void cublasLtCreate(void) { __builtin_trap(); }' | cc -shared -fPIC -xc - -o $T/partial.so");
    setenv(cublas_library.variable, scratch_path("partial.so"), 1);
    assert_contains(why_skipped(), "cublasLtDestroy");
}

TEST(one_that_is_too_new_for_the_driver_is_skipped) {
    provide_real_library();
    setenv("STAND_IN_DRIVER_CUDA", "11080", 1);
    assert_contains(why_skipped(), "newer driver");
}

/* These calls of the real library need no GPU. */
TEST(the_real_library_has_every_function_and_takes_our_constants) {
    provide_real_library();
    setenv("STAND_IN_DRIVER_CUDA", "13000", 1);
    lt_job job = {0};
    assert_true(cublas_require(&job));
    const cublasLtEpilogue_t relu = CUBLASLT_EPILOGUE_RELU;
    cublasLtMatmulDesc_t operation = NULL;
    assert_true(CUBLAS(&job, MatmulDescCreate, &operation, CUBLAS_COMPUTE_32F, CUDA_R_32F));
    assert_true(CUBLAS(&job, MatmulDescSetAttribute, operation, CUBLASLT_MATMUL_DESC_EPILOGUE, &relu, sizeof relu));
    assert_false(CUBLAS(&job, MatmulDescSetAttribute, operation, CUBLASLT_MATMUL_DESC_EPILOGUE, &relu, 1));
    assert_string_equal(job.error.message, "cublasLtMatmulDescSetAttribute: CUBLAS_STATUS_INVALID_VALUE");
    cublas.MatmulDescDestroy(operation);
}
