/* gpu.h through the CUDA runtime. */
#include "common/text.h"
#include "harness/random_fill.h"
#include "harness/stream_use.h"
#include "worker/cuda_check.h"
#include "worker/gpu.h"

#include <stdio.h>

enum { MIB = 1 << 20 };

/* From the C++ runtime. NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl*) */
char *__cxa_demangle(const char *name, char *buffer, size_t *length, int *status);

void gpu_versions(int *driver, int *toolkit) {
    *toolkit = CUDART_VERSION;
    if (cudaDriverGetVersion(driver) != cudaSuccess)
        *driver = 0;
}

int gpu_count(Error *error) {
    int count = 0, driver = 0, toolkit = 0;
    gpu_versions(&driver, &toolkit);
    cudaError_t result = cudaGetDeviceCount(&count);
    if (result == cudaSuccess && count > 0)
        return count;
    if (driver == 0 || result == cudaErrorStubLibrary)
        error_set(error, STATUS_SKIPPED, "no NVIDIA driver is loaded");
    else if (result == cudaSuccess || result == cudaErrorNoDevice)
        error_set(error, STATUS_SKIPPED, "CUDA sees no device");
    else if (result == cudaErrorInsufficientDriver && driver < OLDEST_DRIVER)
        error_set(error, STATUS_UNMEASURED,
                  "the driver supports CUDA %d.%d, and launchtax needs CUDA 12; update the driver to 525 or later",
                  driver / 1000, driver % 1000 / 10);
    else if (result == cudaErrorInsufficientDriver)
        error_set(error, STATUS_UNMEASURED,
                  "the driver supports CUDA %d.%d, but this build needs CUDA %d; update the driver, or rebuild with "
                  "CUDA_HOME set to a CUDA %d toolkit",
                  driver / 1000, driver % 1000 / 10, toolkit / 1000, driver / 1000);
    else
        cuda_succeeded(result, "cudaGetDeviceCount", error);
    return 0;
}

bool gpu_describe(int ordinal, Gpu *gpu, Error *error) {
    struct cudaDeviceProp properties;
    if (!CUDA(error, cudaGetDeviceProperties, &properties, ordinal))
        return false;
    *gpu = (Gpu){.ordinal = ordinal,
                 .architecture = properties.major * 10 + properties.minor,
                 .sm_count = properties.multiProcessorCount,
                 .memory_bytes = properties.totalGlobalMem,
                 .l2_bytes = (size_t)properties.l2CacheSize,
                 .block_shared_bytes = properties.sharedMemPerBlockOptin,
                 .cooperative = properties.cooperativeLaunch};
    gpu_versions(&gpu->driver, &(int){0});
    snprintf(gpu->name, sizeof gpu->name, "%s", properties.name);
    snprintf(gpu->bus_id, sizeof gpu->bus_id, "%04x:%02x:%02x.0", (unsigned)properties.pciDomainID,
             (unsigned)properties.pciBusID, (unsigned)properties.pciDeviceID);
    int length = snprintf(gpu->uuid, sizeof gpu->uuid, "GPU");
    for (int i = 0; i < 16; i++) {
        bool starts_group = i == 0 || i == 4 || i == 6 || i == 8 || i == 10;
        length += snprintf(gpu->uuid + length, sizeof gpu->uuid - (size_t)length, "%s%02x", starts_group ? "-" : "",
                           (unsigned char)properties.uuid.bytes[i]);
    }
    return true;
}

bool gpu_open(const Gpu *gpu, Error *error) {
    return CUDA(error, cudaSetDevice, gpu->ordinal);
}

bool gpu_use_several_streams(Error *error) {
    return cuda_succeeded(use_several_streams(), "a launch of empty kernels", error);
}

bool gpu_sleep_in_waits(Error *error) {
    return CUDA(error, cudaSetDeviceFlags, cudaDeviceScheduleBlockingSync);
}

bool gpu_describe_kernel(const void *kernel, BuiltKernel *built, Error *error) {
    struct cudaFuncAttributes compiled;
    if (!CUDA(error, cudaFuncGetAttributes, &compiled, kernel))
        return false;
    *built = (BuiltKernel){compiled.ptxVersion, compiled.sharedSizeBytes};
    return true;
}

char *gpu_kernel_name(const Gpu *gpu, const void *kernel) {
    const char *symbol = NULL;
    if (gpu->driver < DRIVER_WITH_NAMES)
        return NULL;
    if (cudaFuncGetName(&symbol, kernel) != cudaSuccess) {
        cudaGetLastError();
        return NULL;
    }
    AUTO_FREE char *plain = strncmp(symbol, "_Z", 2) == 0 ? __cxa_demangle(symbol, NULL, NULL, &(int){0}) : NULL;
    const char *name = plain ? plain : symbol;
    return text_copy(strncmp(name, "void ", strlen("void ")) == 0 ? name + strlen("void ") : name);
}

lt_stream stream_pool_get(StreamPool *pool, size_t index, Error *error) {
    while (pool->count <= index) {
        cudaStream_t stream = NULL;
        if (!CUDA(error, cudaStreamCreateWithFlags, &stream, cudaStreamNonBlocking))
            return NULL;
        PUSH(*pool, stream);
    }
    return pool->items[index];
}

void stream_pool_free(StreamPool *pool) {
    FOR_EACH (stream, *pool)
        cudaStreamDestroy(*stream);
    free(pool->items);
}

bool gpu_healthy(void) {
    cudaGetLastError();
    return cudaDeviceSynchronize() == cudaSuccess;
}

void *gpu_allocate(size_t bytes, Error *error) {
    void *device = NULL;
    cudaError_t result = cudaMalloc(&device, bytes);
    size_t available = 0, total = 0;
    if (result == cudaErrorMemoryAllocation && cudaMemGetInfo(&available, &total) == cudaSuccess) {
        cudaGetLastError();
        error_set(error, STATUS_SKIPPED, "needs another %zu MiB of GPU memory, and %zu MiB are free",
                  (bytes + MIB - 1) / MIB, available / MIB);
    }
    return cuda_succeeded(result, "cudaMalloc", error) ? device : NULL;
}

void *gpu_allocate_pinned(size_t bytes, Error *error) {
    void *host = NULL;
    return CUDA(error, cudaMallocHost, &host, bytes) ? host : NULL;
}

void gpu_free(void *device) {
    cudaFree(device);
}

void gpu_free_pinned(void *host) {
    cudaFreeHost(host);
}

static _Thread_local cudaStream_t transfer_stream;

void gpu_transfer_in(lt_stream stream) {
    transfer_stream = stream;
}

lt_stream gpu_transfer_stream(void) {
    return transfer_stream;
}

/* Streams do not wait for each other, so a transfer waits for all of them, before and after. */
bool gpu_finish(Error *error) {
    return cuda_succeeded(cudaDeviceSynchronize(), "cudaDeviceSynchronize", error);
}

bool gpu_copy(void *to, const void *from, size_t bytes, Error *error) {
    return gpu_finish(error) && CUDA(error, cudaMemcpyAsync, to, from, bytes, cudaMemcpyDefault, transfer_stream) &&
           gpu_finish(error);
}

bool gpu_fill(void *device, uint8_t value, size_t bytes, Error *error) {
    return gpu_finish(error) && CUDA(error, cudaMemsetAsync, device, value, bytes, transfer_stream) &&
           gpu_finish(error);
}

bool gpu_fill_randomly(RandomFill fill, Error *error) {
    return gpu_finish(error) && CUDA(error, queue_random_fill, fill, transfer_stream) && gpu_finish(error);
}
