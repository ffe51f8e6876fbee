/* Fits one kernel's launch to the GPU: its shape, shared memory, cluster and attributes. */
#include "worker/schedule.h"

#include "common/text.h"

#include <sys/param.h>

enum { PDL_ARCHITECTURE = 90, CLUSTER_ARCHITECTURE = 90, PORTABLE_CLUSTER_BLOCKS = 8, PERSISTENT_LANES = 2 };

static const lt_dim3 largest_grid = {INT32_MAX, 65535, 65535}, largest_block = {1024, 1024, 64};

#define EXTENT "%u x %u x %u"
#define SIDES(extent) (extent).x, (extent).y, (extent).z

static bool is_given(lt_dim3 extent) {
    return extent.x || extent.y || extent.z;
}

static bool is_within(lt_dim3 extent, lt_dim3 limit) {
    return extent.x && extent.y && extent.z && extent.x <= limit.x && extent.y <= limit.y && extent.z <= limit.z;
}

static lt_dim3 compiled_cluster(const struct cudaFuncAttributes *compiled) {
    return (lt_dim3){(unsigned)compiled->requiredClusterWidth, (unsigned)compiled->requiredClusterHeight,
                     (unsigned)compiled->requiredClusterDepth};
}

/* A kernel without clusters has them of one block. */
static lt_dim3 cluster_of(const lt_launch *kernel, const struct cudaFuncAttributes *compiled) {
    lt_dim3 declared = compiled_cluster(compiled);
    return is_given(kernel->cluster) ? kernel->cluster : volume(declared) ? declared : (lt_dim3){1, 1, 1};
}

/* What CUDA would call no more than an invalid configuration, for the caller to free; or NULL. */
static char *shape_fault(const lt_launch *kernel, const struct cudaFuncAttributes *compiled) {
    lt_dim3 grid = kernel->grid, block = kernel->block, cluster = cluster_of(kernel, compiled);
    lt_dim3 declared = compiled_cluster(compiled);
    if (!is_within(grid, largest_grid))
        return text_format("has a grid of " EXTENT ", outside 1 x 1 x 1 to " EXTENT, SIDES(grid), SIDES(largest_grid));
    if (!is_within(block, largest_block))
        return text_format("has a block of " EXTENT ", outside 1 x 1 x 1 to " EXTENT, SIDES(block),
                           SIDES(largest_block));
    /* A cooperative kernel is sized to the GPU, and so is skipped for this. */
    if (volume(block) > (size_t)compiled->maxThreadsPerBlock && !(kernel->flags & LT_KERNEL_COOPERATIVE))
        return text_format("has %zu threads in a block, and was compiled for at most %d", volume(block),
                           compiled->maxThreadsPerBlock);
    if (volume(declared) && memcmp(&cluster, &declared, sizeof cluster) != 0)
        return text_format("has clusters of " EXTENT ", and was compiled for " EXTENT, SIDES(cluster), SIDES(declared));
    if (!is_within(cluster, grid) || grid.x % cluster.x || grid.y % cluster.y || grid.z % cluster.z)
        return text_format("has a grid of " EXTENT ", which clusters of " EXTENT " do not divide", SIDES(grid),
                           SIDES(cluster));
    return NULL;
}

static bool shape_is_sound(const lt_launch *kernel, const struct cudaFuncAttributes *compiled, const Gpu *gpu,
                           Error *error) {
    AUTO_FREE char *fault = shape_fault(kernel, compiled);
    AUTO_FREE char *name = fault ? gpu_kernel_name(gpu, kernel->function) : NULL;
    return !fault ||
           failure(error, STATUS_UNMEASURED, "%s%s %s", name ? "the kernel " : "a kernel", name ? name : "", fault);
}

/* Code built for an older target lacks the instructions, the PDL wait among them, even on a GPU that has them. */
static bool require(int architecture, const char *feature, const struct cudaFuncAttributes *compiled, const Gpu *gpu,
                    Error *error) {
    return gpu_require(gpu, architecture, feature, error) &&
           (compiled->ptxVersion >= architecture ||
            failure(error, STATUS_SKIPPED, "%s needs a build for %d.%d, not %d.%d; rebuild with CUDA_ARCH_LIST=%d.%d",
                    feature, architecture / 10, architecture % 10, compiled->ptxVersion / 10, compiled->ptxVersion % 10,
                    gpu->architecture / 10, gpu->architecture % 10));
}

static bool allow_shared_memory(const lt_launch *kernel, const struct cudaFuncAttributes *compiled, const Gpu *gpu,
                                Error *error) {
    size_t bytes = compiled->sharedSizeBytes + kernel->shared_bytes; /* static and dynamic */
    if (bytes > gpu->block_shared_bytes)
        return failure(error, STATUS_SKIPPED, "this kernel needs %zu KiB of shared memory, and the %s has %zu",
                       (bytes + 1023) >> 10, gpu->name, gpu->block_shared_bytes >> 10);
    return kernel->shared_bytes <= (size_t)compiled->maxDynamicSharedSizeBytes ||
           CUDA(error, cudaFuncSetAttribute, kernel->function, cudaFuncAttributeMaxDynamicSharedMemorySize,
                (int)kernel->shared_bytes);
}

static void add_attribute(Launch *launch, cudaLaunchAttribute attribute) {
    launch->attributes[launch->config.numAttrs++] = attribute;
}

static bool count_resident_clusters(const Launch *launch, lt_dim3 cluster, const Gpu *gpu, size_t *count,
                                    Error *error) {
    int clusters = 0;
    cudaError_t result = cudaOccupancyMaxActiveClusters(&clusters, launch->step->kernel.function, &launch->config);
    if (result == cudaErrorInvalidClusterSize)
        cudaGetLastError();
    else if (!cuda_succeeded(result, "cudaOccupancyMaxActiveClusters", error))
        return false;
    *count = result == cudaSuccess ? (size_t)clusters : 0;
    return *count > 0 || failure(error, STATUS_SKIPPED, "a cluster of %zu blocks of this kernel does not fit the %s",
                                 volume(cluster), gpu->name);
}

static bool make_clusters(Launch *launch, lt_dim3 cluster, const Gpu *gpu, Error *error) {
    const lt_launch *kernel = &launch->step->kernel;
    if (is_given(kernel->cluster))
        add_attribute(launch, (cudaLaunchAttribute){.id = cudaLaunchAttributeClusterDimension,
                                                    .val.clusterDim = {SIDES(cluster)}});
    if (volume(cluster) <= PORTABLE_CLUSTER_BLOCKS)
        return true;
    return CUDA(error, cudaFuncSetAttribute, kernel->function, cudaFuncAttributeNonPortableClusterSizeAllowed, 1) &&
           count_resident_clusters(launch, cluster, gpu, &(size_t){0}, error);
}

static bool count_resident_blocks(const Launch *launch, const Gpu *gpu, size_t *count, Error *error) {
    const lt_launch *kernel = &launch->step->kernel;
    int per_sm = 0;
    if (!CUDA(error, cudaOccupancyMaxActiveBlocksPerMultiprocessor, &per_sm, kernel->function,
              (int)volume(kernel->block), kernel->shared_bytes))
        return false;
    *count = (size_t)per_sm * (size_t)gpu->sm_count;
    return per_sm > 0 ||
           failure(error, STATUS_SKIPPED, "a block of this kernel does not fit an SM of the %s", gpu->name);
}

/* The blocks that each of so many lanes can have resident at once. */
static bool count_share(const Launch *launch, lt_dim3 cluster, size_t lanes, const Gpu *gpu, size_t *share,
                        Error *error) {
    size_t resident = 0;
    if (volume(cluster) > 1 ? !count_resident_clusters(launch, cluster, gpu, &resident, error)
                            : !count_resident_blocks(launch, gpu, &resident, error))
        return false;
    *share = (resident > lanes ? resident / lanes : 1) * volume(cluster);
    return true;
}

/* The widest such grid of at most so many blocks, or 0. */
static unsigned width_within(size_t blocks, lt_dim3 grid, lt_dim3 cluster) {
    return (unsigned)(blocks / grid.y / grid.z / cluster.x * cluster.x);
}

/* Two lanes share the GPU, so that one's work fills the other's gaps. Further ones can wait their turn, since no block
 * needs one that has not started. */
static bool make_persistent(Launch *launch, lt_dim3 cluster, size_t concurrent_lanes, const Gpu *gpu, Error *error) {
    const lt_dim3 grid = launch->step->kernel.grid;
    size_t share = 0;
    if (!count_share(launch, cluster, MIN(concurrent_lanes, (size_t)PERSISTENT_LANES), gpu, &share, error))
        return false;
    launch->config.gridDim.x = MIN(grid.x, MAX(width_within(share, grid, cluster), cluster.x));
    return true;
}

/* Blocks of a cooperative grid must all be resident, and so must those of the lanes that run beside it. */
static bool make_cooperative(Launch *launch, lt_dim3 cluster, size_t concurrent_lanes, const Gpu *gpu, Error *error) {
    const lt_launch *kernel = &launch->step->kernel;
    if (!gpu->cooperative)
        return failure(error, STATUS_SKIPPED, "the %s has no cooperative launch", gpu->name);
    size_t share = 0;
    if (!count_share(launch, cluster, concurrent_lanes, gpu, &share, error))
        return false;
    if (share < volume(kernel->grid)) {
        unsigned width = width_within(share, kernel->grid, cluster);
        if (!width || !(kernel->flags & LT_KERNEL_STRIDES))
            return failure(error, STATUS_SKIPPED,
                           "a cooperative grid has %zu blocks, and its lane's share of the %s is %zu",
                           volume(kernel->grid), gpu->name, share);
        launch->config.gridDim.x = width;
    }
    add_attribute(launch, (cudaLaunchAttribute){.id = cudaLaunchAttributeCooperative, .val.cooperative = 1});
    return true;
}

bool kernel_launch_prepare(Launch *launch, bool pdl, size_t concurrent_lanes, const Gpu *gpu, Error *error) {
    const lt_launch *kernel = &launch->step->kernel;
    struct cudaFuncAttributes compiled;
    if (!CUDA(error, cudaFuncGetAttributes, &compiled, kernel->function) ||
        !require(kernel->min_architecture, "this kernel", &compiled, gpu, error) ||
        (pdl && !require(PDL_ARCHITECTURE, "PDL", &compiled, gpu, error)) ||
        (is_given(kernel->cluster) && !require(CLUSTER_ARCHITECTURE, "a cluster", &compiled, gpu, error)) ||
        !allow_shared_memory(kernel, &compiled, gpu, error) || !shape_is_sound(kernel, &compiled, gpu, error))
        return false;
    launch->config.gridDim = (dim3){SIDES(kernel->grid)};
    launch->config.blockDim = (dim3){SIDES(kernel->block)};
    launch->config.dynamicSmemBytes = kernel->shared_bytes;
    launch->config.attrs = launch->attributes;
    lt_dim3 cluster = cluster_of(kernel, &compiled);
    if (!make_clusters(launch, cluster, gpu, error))
        return false;
    if (kernel->flags & LT_KERNEL_COOPERATIVE)
        return make_cooperative(launch, cluster, concurrent_lanes, gpu, error);
    if ((kernel->flags & LT_KERNEL_PERSISTENT) && !make_persistent(launch, cluster, concurrent_lanes, gpu, error))
        return false;
    if (pdl)
        add_attribute(launch, (cudaLaunchAttribute){.id = cudaLaunchAttributeProgrammaticStreamSerialization,
                                                    .val.programmaticStreamSerializationAllowed = 1});
    return true;
}
