/* The encoder as one cooperative kernel: the stages of split.cu, with a grid barrier in place of each launch. */
#include "encoder/record_stages.cuh"
#include "launchtax_stamp.cuh"

#include <cooperative_groups.h>

template <typename Work> __device__ __forceinline__ void share_out(uint32_t first, uint32_t count, Work work) {
#pragma unroll 1
    for (uint32_t item = first; item < count; item += gridDim.x) {
        work(item);
        __syncthreads();
    }
}

/* The transform does not depend on the tables, so its passes ride along with theirs, on the least loaded blocks. */
template <Pass PASS> __device__ __forceinline__ void transform_pass(const EncoderLane &lane, StageMemory &memory) {
    int outer = outer_stages(lane.twiddles.lg_record);
    if (PASS == INNER || outer)
        share_out(gridDim.x - 1 - blockIdx.x, 1U << outer,
                  [&](uint32_t tile) { transform_tile<PASS>(lane, tile, memory.transform); });
}

template <int TABLE> __device__ __forceinline__ void table_pass(const EncoderLane &lane, StageMemory &memory) {
    share_out(blockIdx.x, BUCKET_COUNT(lane.tables.k) - 1,
              [&](uint32_t bucket) { build_from_bucket<TABLE, 0>(lane, bucket, memory.match); });
    cooperative_groups::this_grid().sync();
}

template <int K>
__global__ void __launch_bounds__(THREADS, BLOCKS_AN_SM) encoder_cooperative(lt_stamp *stamp, EncoderLane general) {
    LT_STAMP_1D(stamp);
    __shared__ StageMemory memory;
    const EncoderLane lane = specialise<K>(general);
    cooperative_groups::grid_group grid = cooperative_groups::this_grid();

    for (uint32_t *word = lane.counts + grid.thread_rank(); word < (uint32_t *)lane.output->chunks; word += grid.size())
        *word = 0;
    grid.sync();
    share_out(blockIdx.x, (1U << lane.tables.k) / FIRST_TILE,
              [&](uint32_t tile) { build_first_tile(lane, tile, memory.first); });
    grid.sync();
    transform_pass<OUTER_INVERSE>(lane, memory);
    table_pass<2>(lane, memory);
    transform_pass<INNER>(lane, memory);
    table_pass<3>(lane, memory);
    transform_pass<OUTER_FORWARD>(lane, memory);
    table_pass<4>(lane, memory);
    table_pass<5>(lane, memory);
    table_pass<6>(lane, memory);
    table_pass<7>(lane, memory);
    share_out(blockIdx.x, mask_tiles(lane.twiddles.lg_record),
              [&](uint32_t tile) { mask_tile(lane, tile, memory.mask); });
}

lt_kernel encoder_cooperative_launch(int k, int lg_record) {
    const void *kernel =
        k == MAINNET_K ? (const void *)encoder_cooperative<MAINNET_K> : (const void *)encoder_cooperative<ANY_K>;
    return {kernel, BUCKET_COUNT(k) - 1 + (1U << outer_stages(lg_record)), THREADS, 0, LT_KERNEL_COOPERATIVE, 0};
}
