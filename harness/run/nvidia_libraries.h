/* Finds CUPTI and cuBLAS, of CUDA 12 or 13, for the collector and the worker to load. It looks on LD_LIBRARY_PATH, in
 * the toolkit of this build, in Python environments, in CUDA_HOME and /usr/local/cuda, and then among the system's
 * libraries. Children are told their paths in LAUNCHTAX_CUPTI and LAUNCHTAX_CUBLAS. */
#pragma once

#include "common/text.h"

typedef struct {
    const char *title;    /* "CUPTI" */
    const char *file;     /* its name, before the major version */
    const char *package;  /* on PyPI, for CUDA 13 */
    const char *variable; /* by which a child is told its path */
    int majors[2];        /* in the order of preference, within one place */
} NvidiaLibrary;

extern const NvidiaLibrary cupti_library, cublas_library;

/* These give phrases: its path, or NULL. `program` is one that will be traced, or NULL. Its Python comes first. */
const char *nvidia_library_find(const NvidiaLibrary *library, const char *python, const char *program);
const char *nvidia_library_of_python(const NvidiaLibrary *library, const char *python);
const char *nvidia_library_of_toolkit(const NvidiaLibrary *library, const char *toolkit);

/* Finds it, and names it in the environment for every child to come. */
const char *nvidia_library_provide(const NvidiaLibrary *library, const char *python, const char *program);

/* As exactly as pip's record or the file's name gives it, such as "13.1.0.3" or "12". */
const char *nvidia_library_version(const NvidiaLibrary *library, const char *path);

/* What pip should install, for a driver that supports this version of CUDA, such as "12.4". */
const char *nvidia_library_requirement(const NvidiaLibrary *library, const char *driver_cuda);
