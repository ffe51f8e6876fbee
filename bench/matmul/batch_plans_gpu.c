/* The products a launch each, dealt out over the lanes, or a whole batch to a launch. */
#include "matmul/batch.h"
#include "matmul/library.h"
#include "matmul/paths.h"

enum { MAX_LAUNCHES = 100000 };

/* Whether an SM has room for all its blocks at once. */
static bool can_stay(lt_job *job, lt_kernel kernel, unsigned sm_count) {
    kernel.shared_bytes *= (kernel.blocks + sm_count - 1) / sm_count;
    return path_allows(job, kernel);
}

static lt_kernel choose_kernel(lt_job *job, const Batch *batch, size_t count) {
    lt_kernel kernel = matmul_batch_launch(batch->type, (int)batch->side, (unsigned)count, true);
    if (!path_allows(job, kernel))
        kernel = matmul_batch_launch(batch->type, (int)batch->side, (unsigned)count, false);
    lt_label(job, "%s", kernel.min_architecture ? "mma" : "FMA");
    unsigned sm_count = (unsigned)lt_gpu(job).sm_count;
    if (batch->side == MATMUL_MAX_BATCH_SIDE && count > sm_count) {
        lt_kernel resident = matmul_resident_batch_launch(batch->type, (unsigned)count, sm_count);
        if (can_stay(job, resident, sm_count)) {
            kernel = resident;
            lt_label(job, "resident blocks");
        }
    }
    if (batch->side != batch->n)
        lt_label(job, "padded to %zu", batch->side);
    return kernel;
}

static void build(lt_job *job, bool cublas, bool batched) {
    const Batch *batch = batch_create(job);
    if (!batch)
        return;
    size_t each = batched ? batch->products : 1, lanes = batched ? 1 : batch->lanes;
    size_t launches = batch->sets * batch->products / each;
    if (lanes > launches)
        lt_skip(job, "%zu products cannot fill %zu lanes", launches, lanes);
    if (launches > MAX_LAUNCHES)
        lt_skip(job, "a round would take %zu launches, and the limit is %d", launches, MAX_LAUNCHES);
    Product product = {batch->type, batch->n, batch->side, .batch = (int)each, .weights_apart = 1};
    Library *library = cublas ? library_open(job, product, lanes) : NULL;
    lt_kernel kernel = cublas ? (lt_kernel){0} : choose_kernel(job, batch, each);
    for (size_t lane = 0; lane < lanes && lt_ok(job); lane++) {
        lt_begin_lane(job);
        for (size_t launch = lane; launch < launches; launch += lanes) {
            MatmulArguments operands = batch_operands(batch, launch * each);
            operands.products = (unsigned)each;
            if (library)
                library_add_call(job, library, lane, operands);
            else
                lt_add_kernel(job, kernel, &operands, sizeof operands);
        }
    }
    if (library)
        library_choose(job, library);
}

void batch_build_cublas(lt_job *job) {
    build(job, true, false);
}

void batch_build_cublas_batched(lt_job *job) {
    build(job, true, true);
}

void batch_build_split(lt_job *job) {
    build(job, false, false);
}

void batch_build_fused(lt_job *job) {
    build(job, false, true);
}
