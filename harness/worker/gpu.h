/* The device and its memory. device_gpu.c does this through CUDA, and without_cuda.c where there is no toolkit. */
#pragma once

#include "common/error.h"
#include "common/memory.h"
#include "harness/random_values.h"
#include "launchtax.h"
#include "worker/affinity.h"

#include <stddef.h>
#include <stdint.h>

/* Streams in the order of their creation, which cases borrow so that those of one lane all use the same one. */
typedef ARRAY(lt_stream) StreamPool;

typedef struct {
    int ordinal;
    char name[256], uuid[48], bus_id[32];
    int architecture; /* 90 for compute capability 9.0 */
    int driver;       /* 12020 if it supports CUDA 12.2 */
    int sm_count;
    size_t memory_bytes, l2_bytes, block_shared_bytes;
    bool cooperative;
    /* These are set only while cases are measured. */
    StreamPool *streams;
    const Affinity *affinity;
    bool one_stream_so_far;
} Gpu;

static inline bool gpu_require(const Gpu *gpu, int architecture, const char *feature, Error *error) {
    return gpu->architecture >= architecture ||
           failure(error, STATUS_SKIPPED, "%s needs compute capability %d.%d, and the %s has %d.%d", feature,
                   architecture / 10, architecture % 10, gpu->name, gpu->architecture / 10, gpu->architecture % 10);
}

/* A CUDA 12 build runs on any driver from 525, which supports CUDA 12.0. Only 12.3 brought edge data and conditional
 * nodes in graphs, and the names of kernels. The sizes of their parameters came with 12.4. */
enum {
    OLDEST_DRIVER = 12000,
    DRIVER_WITH_EDGE_DATA = 12030,
    DRIVER_WITH_NAMES = 12030,
    DRIVER_WITH_PARAMETERS = 12040
};

/* 13000 for 13.0, and 0 where there is none. */
void gpu_versions(int *driver, int *toolkit);

/* Zero, with STATUS_SKIPPED if CUDA sees no GPU or driver, and with STATUS_UNMEASURED if it fails otherwise. */
int gpu_count(Error *error);

bool gpu_describe(int ordinal, Gpu *gpu, Error *error);
bool gpu_open(const Gpu *gpu, Error *error);
bool gpu_use_several_streams(Error *error); /* so that no case depends on whether others have done so */
bool gpu_sleep_in_waits(Error *error);      /* on the open GPU, in place of spinning */

typedef struct {
    int architecture; /* the compute capability whose instructions it may use */
    size_t static_shared_bytes;
} BuiltKernel;

bool gpu_describe_kernel(const void *kernel, BuiltKernel *built, Error *error);

/* As in "scale<float>(float*, int)", for the caller to free. NULL where the driver is too old to tell. */
char *gpu_kernel_name(const Gpu *gpu, const void *kernel);

/* Creates it and those before it as needed. NULL on failure. */
lt_stream stream_pool_get(StreamPool *pool, size_t index, Error *error);
void stream_pool_free(StreamPool *pool);

/* Whether the context still works. A fault in a kernel spoils it for the rest of the process. */
bool gpu_healthy(void);

void *gpu_allocate(size_t bytes, Error *error); /* STATUS_SKIPPED if it does not fit */
void *gpu_allocate_pinned(size_t bytes, Error *error);
void gpu_free(void *device);
void gpu_free_pinned(void *host);

bool gpu_finish(Error *error); /* waits for every stream */

/* These have finished when they return. They use the default stream, unless this thread has named another. */
void gpu_transfer_in(lt_stream stream);
lt_stream gpu_transfer_stream(void);
bool gpu_copy(void *to, const void *from, size_t bytes, Error *error);
bool gpu_fill(void *device, uint8_t value, size_t bytes, Error *error);
bool gpu_fill_randomly(RandomFill fill, Error *error);

/* They tell the collector which round the calls in between belong to. */
void range_begin(size_t case_index, size_t round);
void range_end(void);

/* Between the clock that kernels read and the host's. */
typedef struct {
    int64_t gpu_ns;    /* when this held */
    int64_t offset_ns; /* the host's time less the GPU's */
    int64_t error_ns;  /* a bound, and no estimate: the true offset is no further away */
    int64_t tick_ns;   /* the step in which the GPU's clock moves */
} ClockAlignment;

/* Takes a few hundred microseconds, in which the GPU must have nothing else to do. */
bool gpu_align_clock(ClockAlignment *alignment, Error *error);
