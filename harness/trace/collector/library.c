#include "trace/collector/library.h"

#include "trace/collector/loaded_objects.h"
#include "trace/spool.h"

#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { OLDEST_CUPTI = 18, NEXT_MAJOR_CUPTI = 140000 }; /* the first is that of CUDA 12.0 */
enum { NAME_COUNT = 2 };
static const char *const names[NAME_COUNT] = {"libcupti.so.13", "libcupti.so.12"};

Cupti cupti;
static const char *problem;

static bool take_functions(void *handle) {
    bool whole = true;
#define TAKE(name) whole &= (cupti.name = (__typeof__(cupti.name))function_in(handle, "cupti" #name)) != NULL;
    CUPTI_FUNCTIONS(TAKE)
#undef TAKE
    cupti.ActivityEnableRuntimeApi = (EnableCall)function_in(handle, "cuptiActivityEnableRuntimeApi");
    cupti.ActivityEnableDriverApi = (EnableCall)function_in(handle, "cuptiActivityEnableDriverApi");
    cupti.NvtxInitialize2 = (CUptiResult(*)(void *))function_in(handle, "cuptiNvtxInitialize2");
    uint32_t version = 0;
    return whole && cupti.GetVersion(&version) == CUPTI_SUCCESS && version >= OLDEST_CUPTI &&
           version < NEXT_MAJOR_CUPTI;
}

/* Opened by its bare name, it would keep that name however we hid it. */
static void *open_by_path(const char *path) {
    void *handle = path && *path ? dlopen(path, RTLD_LAZY) : NULL;
    if (handle)
        hide_library_name(handle);
    return handle;
}

static void *open_in_loaders_folders(void) {
    Dl_info self;
    Dl_serinfo size;
    void *collector = dladdr(&cupti, &self) ? dlopen(self.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL, *handle = NULL;
    Dl_serinfo *folders =
        collector && dlinfo(collector, RTLD_DI_SERINFOSIZE, &size) == 0 ? malloc(size.dls_size) : NULL;
    bool listed = folders && dlinfo(collector, RTLD_DI_SERINFOSIZE, folders) == 0 &&
                  dlinfo(collector, RTLD_DI_SERINFO, folders) == 0;
    const Dl_serpath *paths = listed ? folders->dls_serpath : NULL;
    for (unsigned i = 0; paths && !handle && i < folders->dls_cnt * NAME_COUNT; i++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/%s", paths[i / NAME_COUNT].dls_name, names[i % NAME_COUNT]);
        handle = open_by_path(path);
    }
    free(folders);
    return handle;
}

static void *open_by_name(int flags) {
    void *handle = dlopen(names[0], flags);
    return handle ? handle : dlopen(names[1], flags);
}

/* A copy that the program has loaded already comes first: PyTorch brings one. */
static void *open_library(void) {
    void *handle = open_by_name(RTLD_LAZY | RTLD_NOLOAD);
    handle = handle ? handle : open_by_path(getenv(CUPTI_PATH_VARIABLE));
    handle = handle ? handle : open_in_loaders_folders();
    return handle ? handle : open_by_name(RTLD_LAZY);
}

static void load(void) {
    /* CUPTI does not refuse to start beside it, and the program then crashes. */
    if (getenv("NV_SANITIZER_INJECTION_PORT_BASE") || objects_named("libsanitizer-collection")) {
        problem = "it runs under compute-sanitizer, which cannot share a process with the tracer; run it without";
    } else if (!take_functions(RTLD_DEFAULT)) {
        void *handle = open_library();
        if (!handle)
            problem = "CUPTI was not found; `launchtax doctor` says how to install it";
        else if (!take_functions(handle))
            problem = "the CUPTI library is not that of CUDA 12 or 13; put the folder of one on LD_LIBRARY_PATH";
    }
    dlerror(); /* none of this is the program's to find */
}

const char *cupti_load(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return problem;
}

const char *cupti_path(void) {
    union {
        __typeof__(cupti.GetVersion) function;
        void *address;
    } code = {cupti.GetVersion};
    Dl_info object;
    return dladdr(code.address, &object) ? object.dli_fname : "libcupti.so";
}
