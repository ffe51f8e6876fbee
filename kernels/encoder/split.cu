/* The encoder as a kernel for each stage. */
#include "dependency.cuh"
#include "encoder/record_stages.cuh"
#include "launchtax_stamp.cuh"

#include <initializer_list>

__device__ __forceinline__ void follow_previous_stage() {
    wait_for_predecessor();
    release_successor();
}

template <int K> __global__ void __launch_bounds__(THREADS) encoder_first_table(lt_stamp *stamp, EncoderLane lane) {
    LT_STAMP_1D(stamp);
    __shared__ FirstTableMemory memory;
    follow_previous_stage();
    build_first_tile(specialise<K>(lane), blockIdx.x, memory);
}

template <int K, int TABLE>
__global__ void __launch_bounds__(THREADS, BLOCKS_AN_SM) encoder_table(lt_stamp *stamp, EncoderLane lane) {
    LT_STAMP_1D(stamp);
    __shared__ MatchMemory memory;
    follow_previous_stage();
    build_from_bucket<TABLE>(specialise<K>(lane), blockIdx.x, memory);
}

template <Pass PASS> __global__ void __launch_bounds__(THREADS) encoder_transform(lt_stamp *stamp, EncoderLane lane) {
    LT_STAMP_1D(stamp);
    __shared__ TransformMemory memory;
    follow_previous_stage();
    transform_tile<PASS>(lane, blockIdx.x, memory);
}

template <int K> __global__ void __launch_bounds__(THREADS) encoder_mask(lt_stamp *stamp, EncoderLane lane) {
    LT_STAMP_1D(stamp);
    __shared__ MaskMemory memory;
    follow_previous_stage();
    mask_tile(specialise<K>(lane), blockIdx.x, memory);
}

template <int K> static int list_launches(int k, int lg_record, lt_kernel *launches) {
    int count = 0;
    auto add = [&](void (*kernel)(lt_stamp *, EncoderLane), uint32_t blocks) {
        launches[count++] = {(const void *)kernel, blocks, THREADS, 0, LT_KERNEL_WAITS, 0};
    };
    add(encoder_first_table<K>, (1U << k) / FIRST_TILE);
    for (auto table : {encoder_table<K, 2>, encoder_table<K, 3>, encoder_table<K, 4>, encoder_table<K, 5>,
                       encoder_table<K, 6>, encoder_table<K, 7>})
        add(table, BUCKET_COUNT(k) - 1);
    int outer = outer_stages(lg_record);
    if (outer)
        add(encoder_transform<OUTER_INVERSE>, 1U << outer);
    add(encoder_transform<INNER>, 1U << outer);
    if (outer)
        add(encoder_transform<OUTER_FORWARD>, 1U << outer);
    add(encoder_mask<K>, mask_tiles(lg_record));
    return count;
}

int encoder_split_launches(int k, int lg_record, lt_kernel launches[MAX_STAGES]) {
    return (k == MAINNET_K ? list_launches<MAINNET_K> : list_launches<ANY_K>)(k, lg_record, launches);
}
