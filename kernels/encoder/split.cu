/* The encoder as a kernel for each stage. */
#include "dependency.cuh"
#include "encoder/record_stages.cuh"
#include "launchtax_stamp.cuh"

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
__global__ void __launch_bounds__(THREADS, K == ANY_K ? BLOCKS_AN_SM : LEAN_BLOCKS_AN_SM)
    encoder_table(lt_stamp *stamp, EncoderLane lane) {
    LT_STAMP_1D(stamp);
    __shared__ MatchMemory memory;
    follow_previous_stage();
    build_from_bucket<TABLE, K == ANY_K ? 0 : 4>(specialise<K>(lane), blockIdx.x, memory);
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
    /* The extension's passes do not fill the GPU. Between the tables, they overlap those of other records. */
    const uint32_t buckets = BUCKET_COUNT(k) - 1, tiles = 1U << outer_stages(lg_record);
    add(encoder_first_table<K>, (1U << k) / FIRST_TILE);
    if (tiles > 1)
        add(encoder_transform<OUTER_INVERSE>, tiles);
    add(encoder_table<K, 2>, buckets);
    add(encoder_transform<INNER>, tiles);
    add(encoder_table<K, 3>, buckets);
    if (tiles > 1)
        add(encoder_transform<OUTER_FORWARD>, tiles);
    add(encoder_table<K, 4>, buckets);
    add(encoder_table<K, 5>, buckets);
    add(encoder_table<K, 6>, buckets);
    add(encoder_table<K, 7>, buckets);
    add(encoder_mask<K>, mask_tiles(lg_record));
    return count;
}

int encoder_split_launches(int k, int lg_record, lt_kernel launches[MAX_SPLIT_LAUNCHES]) {
    return (k == MAINNET_K ? list_launches<MAINNET_K> : list_launches<ANY_K>)(k, lg_record, launches);
}
