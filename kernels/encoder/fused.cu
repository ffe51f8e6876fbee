/* The encoder as one kernel, whose blocks take the work of a batch of records from a queue. They wait only for the
 * stages that they read, and in a batch of several the queue puts other records' work in between.
 *
 * An item needs only items with earlier tickets, and those are held by running blocks. So any grid makes progress, and
 * the launch need not be cooperative. */
#include "encoder/queue_stages.cuh"
#include "launchtax_stamp.cuh"

#include <algorithm>
#include <cuda/atomic>

constexpr long long WAIT_LIMIT_CYCLES = 1LL << 35; /* some 20 seconds */

using DeviceCounter = cuda::atomic_ref<uint32_t, cuda::thread_scope_device>;

/* A block's place in the queue. Every block passes the stages of all records in the same order. */
template <int K> struct Queue {
    const EncoderBatch &batch;
    StageMemory &memory;
    uint32_t &shared_ticket;
    uint32_t ticket, passed; /* the second counts the tickets of the stages that it has passed */

    __device__ uint32_t draw_ticket() const {
        return atomicAdd(&batch.progress->tickets.count, 1);
    }

    __device__ void read_ticket() {
        /* The compiler knows that a warp's sum is uniform, and so keeps the queue out of the threads' registers. */
        ticket = sum_of_warp(shared_ticket) / 32;
    }

    /* A barrier must lie between the last ticket's reading and this. */
    __device__ void take_ticket() {
        if (threadIdx.x == 0)
            shared_ticket = draw_ticket();
        __syncthreads();
        read_ticket();
    }

    __device__ void wait_for(int record, uint32_t stages) const {
        if (threadIdx.x < QUEUE_STAGES && stages >> threadIdx.x & 1) {
            DeviceCounter finished(batch.progress[record].finished[threadIdx.x].count);
            for (long long start = clock64(); finished.load(cuda::memory_order_relaxed) < batch.items[threadIdx.x];)
                if (clock64() - start > WAIT_LIMIT_CYCLES)
                    __trap();
            cuda::atomic_thread_fence(cuda::memory_order_acquire, cuda::thread_scope_device);
        }
        __syncthreads();
    }

    __device__ void report_finished(int record, int stage, uint32_t items) const {
        /* Another warp than the one that takes tickets, so that the two trips to memory overlap. */
        if (threadIdx.x == 32)
            DeviceCounter(batch.progress[record].finished[stage].count).fetch_add(items, cuda::memory_order_release);
    }

    /* A report holds up the block until its stores have landed, so a block that has many items makes only one. */
    template <typename Work>
    __device__ __forceinline__ void work_through(int record, int stage, uint32_t tickets, bool many, Work work) {
        uint32_t unreported = 0;
#pragma unroll 1
        do {
            unreported += work(ticket - passed);
            if (!many) {
                __syncthreads();
                report_finished(record, stage, unreported);
                unreported = 0;
            }
            take_ticket();
        } while (ticket < passed + tickets);
        if (unreported)
            report_finished(record, stage, unreported);
    }

    /* Table 1 is limited by memory. Once the pipeline is staggered, it is left to few blocks, so that it runs beside
     * other records' tables. */
    template <int STAGE> __device__ __forceinline__ void run_stage(int record) {
        const bool in_background = STAGE == FIRST_TABLE && record >= batch.abreast;
        const uint32_t items_a_ticket = in_background ? batch.first_tiles_a_ticket : 1;
        const uint32_t tickets = batch.items[STAGE] / items_a_ticket;
        if (ticket < passed + tickets) {
            wait_for(record, stages_needed(STAGE));
            work_through(record, STAGE, tickets, STAGE == FIRST_TABLE && tickets > gridDim.x, [&](uint32_t number) {
#pragma unroll 1
                for (uint32_t i = 0; i < items_a_ticket; i++) {
                    if (i)
                        __syncthreads();
                    do_item<K, STAGE>(batch.records[record], number * items_a_ticket + i, memory);
                }
                return items_a_ticket;
            });
        }
        passed += tickets;
    }

    /* Takes each ticket during the bucket before, so that a warp that is done goes straight on. That pays only where
     * a block has many buckets: it would otherwise keep one from a block that is idle. */
    __device__ __forceinline__ void work_through_large_table(int record, int table, uint32_t tickets) {
        constexpr uint32_t DRAWER = THREADS - 32;
        uint32_t finished = 0;
#pragma unroll 1
        do {
            const uint32_t next = threadIdx.x == DRAWER ? draw_ticket() : 0;
            build_later_table<1>(specialise<K>(batch.records[record].lane), table, ticket - passed, memory.match, [&] {
                if (threadIdx.x == DRAWER)
                    shared_ticket = next;
            });
            read_ticket();
            finished++;
        } while (ticket < passed + tickets);
        __syncthreads();
        report_finished(record, FIRST_TABLE + table - 1, finished);
    }

    __device__ __forceinline__ void run_later_table(int record, int table) {
        const int stage = FIRST_TABLE + table - 1;
        const uint32_t tickets = batch.items[LAST_TABLE];
        if (ticket < passed + tickets) {
            wait_for(record, 1U << (stage - 1));
            if constexpr (K == MAINNET_K)
                work_through_large_table(record, table, tickets);
            else
                work_through(record, stage, tickets, tickets > gridDim.x, [&](uint32_t bucket) {
                    build_later_table<0>(specialise<K>(batch.records[record].lane), table, bucket, memory.match, [] {});
                    return 1U;
                });
        }
        passed += tickets;
    }

    /* In each step, further records enter the pipeline and the others move one stage deeper. */
    template <typename Run> __device__ __forceinline__ void for_records_at(int stage, int step, Run run) const {
        const int first = (step - stage_depth(stage)) * batch.abreast;
#pragma unroll 1
        for (int record = max(first, 0); record < min(first + batch.abreast, batch.count); record++)
            run(record);
    }

    template <int... STAGES> __device__ __forceinline__ void run_stages(int step) {
        (for_records_at(STAGES, step, [&](int record) { run_stage<STAGES>(record); }), ...);
    }

    /* Stages that occupy few blocks come first, so that the tables fill the GPU around them. */
    __device__ __forceinline__ void run_step(int step) {
        run_stages<PREPARING, FETCHING, DELIVERY, FIRST_PASS, FIRST_PASS + 1, FIRST_PASS + 2, FIRST_TABLE, MASKING>(
            step);
#pragma unroll 1
        for (int table = 2; table <= 7; table++)
            for_records_at(FIRST_TABLE + table - 1, step, [&](int record) { run_later_table(record, table); });
    }
};

template <int K>
__global__ void __launch_bounds__(THREADS, BLOCKS_AN_SM)
    encoder_fused(lt_stamp *stamp, const __grid_constant__ EncoderBatch batch) {
    LT_STAMP_1D(stamp);
    __shared__ StageMemory memory;
    __shared__ uint32_t ticket;
    Queue<K> queue = {batch, memory, ticket, 0, 0};
    queue.take_ticket();
#pragma unroll 1
    for (int step = 0; (step - stage_depth(DELIVERY)) * batch.abreast < batch.count; step++)
        queue.run_step(step);
}

/* One record gets a block for each item of a table and of a pass. Several get fewer: they then drift apart, and one's
 * work hides another's waits. */
static uint32_t blocks_wanted(const EncoderBatch &batch, uint32_t sm_count) {
    const uint32_t items = batch.count * (batch.items[LAST_TABLE] + batch.items[FIRST_PASS + INNER]);
    return batch.count == 1 ? items : (items * 2 / 3 + sm_count - 1) / sm_count * sm_count;
}

lt_kernel encoder_fused_launch(EncoderBatch *batch, int sm_count) {
    constexpr uint32_t BACKGROUND_BLOCKS = 128; /* a power of 2, like the number of tiles */
    const EncoderLane &lane = batch->records[0].lane;
    for (int stage = 0; stage < QUEUE_STAGES; stage++)
        batch->items[stage] = stage_items(stage, lane);
    const void *kernel =
        lane.tables.k == MAINNET_K ? (const void *)encoder_fused<MAINNET_K> : (const void *)encoder_fused<ANY_K>;
    int blocks_an_sm = 0;
    cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks_an_sm, kernel, THREADS, 0);
    const uint32_t blocks = std::min<uint32_t>(blocks_wanted(*batch, sm_count), std::max(blocks_an_sm, 1) * sm_count);

    /* Where one table keeps the GPU busy, records follow each other a stage apart, so that their copies and first
     * tables overlap other work. */
    batch->abreast = batch->items[LAST_TABLE] > 2 * blocks ? 1 : batch->count;
    batch->first_tiles_a_ticket = std::max(batch->items[FIRST_TABLE] / BACKGROUND_BLOCKS, 1U);
    return {kernel, blocks, THREADS, 0, LT_KERNEL_PERSISTENT, 0};
}
