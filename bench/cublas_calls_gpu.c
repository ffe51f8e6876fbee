/* The calls that we make are the same in CUDA 12 and 13, and the library brings its own run-time, so either will do. */
#include "cublas_calls.h"

#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

Cublas cublas;

/* The command names the one that it found. A worker that is run by hand has only the loader to ask. */
static void *open_library(void) {
    const char *path = getenv("LAUNCHTAX_CUBLAS");
    return dlopen(path && *path ? path : CUDART_VERSION < 13000 ? "libcublasLt.so.12" : "libcublasLt.so.13", RTLD_NOW);
}

static bool take_function(void *library, const char *name, void *function) {
    void *address = dlsym(library, name);
    memcpy(function, (const void *)&address, sizeof address);
    return address != NULL;
}

static bool load(void) {
    void *library = open_library();
#define TAKE(name) &&take_function(library, "cublasLt" #name, (void *)&cublas.name)
    return library CUBLAS_FUNCTIONS(TAKE);
#undef TAKE
}

bool cublas_require(lt_job *job) {
    static bool loaded;
    if (!lt_ok(job))
        return false;
    int driver = 0;
    cudaDriverGetVersion(&driver);
    const char *package = driver < 13000 ? "nvidia-cublas-cu12>=12,<13" : "nvidia-cublas>=13,<14";
    loaded = loaded || load();
    if (!loaded)
        lt_skip(job, "cuBLAS cannot be loaded (%s); run `pip install '%s'`, or set CUDA_HOME to a toolkit", dlerror(),
                package);
    else if (cublas.GetCudartVersion() / 1000 > (size_t)driver / 1000)
        lt_skip(job, "this cuBLAS needs a newer driver; run `pip install '%s'`", package);
    return lt_ok(job);
}
