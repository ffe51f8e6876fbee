/* The stages of a record in the fused kernel: their items of work, and which stages each of them reads. */
#pragma once

#include "encoder/record_stages.cuh"

enum Stage {
    PREPARING, /* clears the counters, and fetches the seed */
    FETCHING,  /* the chunks */
    FIRST_PASS,
    FIRST_TABLE = FIRST_PASS + 3,
    LAST_TABLE = FIRST_TABLE + 6,
    MASKING,
    DELIVERY
};
static_assert(DELIVERY + 1 == QUEUE_STAGES, "a counter for each stage");

/* A bit for each stage. A pass names all before it, since a small record has only the inner one. */
__device__ constexpr uint32_t stages_needed(int stage) {
    return stage <= FETCHING      ? 0
           : stage < FIRST_TABLE  ? (1U << stage) - 1
           : stage == FIRST_TABLE ? 1U << PREPARING
           : stage == MASKING     ? 1U << LAST_TABLE | 7U << FIRST_PASS
                                  : 1U << (stage - 1);
}

/* The step of the pipeline in which a record has this stage. The chunks come after the seed, which would otherwise
 * queue behind them on the bus, and the extension runs beside the tables. */
__device__ constexpr int stage_depth(int stage) {
    return stage < FIRST_TABLE ? stage : stage - FIRST_TABLE + 1;
}

constexpr uint32_t QUADS_A_THREAD = 4, RUN_BYTES = QUADS_A_THREAD * THREADS * sizeof(uint4);

/* Copies one run, or clears it if there is no source. All its loads are in flight together, as the host is far away. */
__device__ __forceinline__ void copy_run(void *to, const void *from, uint32_t bytes, uint32_t run) {
    const uint32_t first = run * QUADS_A_THREAD * THREADS + threadIdx.x, count = bytes / sizeof(uint4);
    uint4 quads[QUADS_A_THREAD];
#pragma unroll
    for (uint32_t i = 0; i < QUADS_A_THREAD; i++)
        quads[i] = from && first + i * THREADS < count ? ((const uint4 *)from)[first + i * THREADS] : uint4{};
#pragma unroll
    for (uint32_t i = 0; i < QUADS_A_THREAD; i++)
        if (first + i * THREADS < count)
            ((uint4 *)to)[first + i * THREADS] = quads[i];
}

/* An output ends in a bitmap, which in the smallest records is no whole quad. */
__device__ __forceinline__ void deliver_run(const QueuedRecord &record, uint32_t run) {
    const uint32_t bytes = RECORD_OUTPUT_BYTES(record.lane.twiddles.lg_record);
    const uint32_t word = bytes / sizeof(uint4) * 4 + threadIdx.x;
    copy_run(record.pinned_output, record.lane.output, bytes, run);
    if (run == 0 && word < bytes / 4)
        ((uint32_t *)record.pinned_output)[word] = ((const uint32_t *)record.lane.output)[word];
}

/* Tables 2 to 7 share the code that matches. */
template <int MULTIPLIED, typename Errand>
__device__ __forceinline__ void build_later_table(const EncoderLane &lane, int table, uint32_t bucket,
                                                  MatchMemory &memory, Errand meanwhile) {
    const uint32_t count = match_buckets(lane, table - 1, bucket, memory, meanwhile);
    switch (table) {
    case 2:
        return add_pairs<2, MULTIPLIED>(lane, bucket, count, memory);
    case 3:
        return add_pairs<3, MULTIPLIED>(lane, bucket, count, memory);
    case 4:
        return add_pairs<4, MULTIPLIED>(lane, bucket, count, memory);
    case 5:
        return add_pairs<5, MULTIPLIED>(lane, bucket, count, memory);
    case 6:
        return add_pairs<6, MULTIPLIED>(lane, bucket, count, memory);
    default:
        return add_pairs<7, MULTIPLIED>(lane, bucket, count, memory);
    }
}

/* Of any other stage. */
template <int K, int STAGE>
__device__ __forceinline__ void do_item(const QueuedRecord &record, uint32_t item, StageMemory &memory) {
    const EncoderLane lane = specialise<K>(record.lane);
    if constexpr (STAGE == PREPARING) {
        if (item == 0)
            copy_run((void *)lane.input, record.pinned_input, sizeof(RecordInput), 0);
        copy_run(lane.counts, nullptr, CLEARED_BYTES(lane), item);
    } else if constexpr (STAGE == FETCHING) {
        copy_run((void *)lane.input->chunks, record.pinned_input->chunks, sizeof(Chunk) << lane.twiddles.lg_record,
                 item);
    } else if constexpr (STAGE < FIRST_TABLE) {
        transform_tile<Pass(STAGE - FIRST_PASS)>(lane, item, memory.transform);
    } else if constexpr (STAGE == FIRST_TABLE) {
        build_first_tile(lane, item, memory.first);
    } else if constexpr (STAGE == MASKING) {
        mask_tile(lane, item, memory.mask);
    } else {
        deliver_run(record, item);
    }
}

inline uint32_t stage_items(int stage, const EncoderLane &lane) {
    const int k = lane.tables.k, lg_record = lane.twiddles.lg_record, outer = outer_stages(lg_record);
    const auto runs = [](size_t bytes) { return (uint32_t)((bytes + RUN_BYTES - 1) / RUN_BYTES); };
    return stage == PREPARING     ? runs(CLEARED_BYTES(lane))
           : stage == FETCHING    ? runs(sizeof(Chunk) << lg_record)
           : stage < FIRST_TABLE  ? (outer || stage == FIRST_PASS + INNER ? 1U << outer : 0)
           : stage == FIRST_TABLE ? (1U << k) / FIRST_TILE
           : stage <= LAST_TABLE  ? BUCKET_COUNT(k) - 1
           : stage == MASKING     ? mask_tiles(lg_record)
                                  : runs(RECORD_OUTPUT_BYTES(lg_record));
}
