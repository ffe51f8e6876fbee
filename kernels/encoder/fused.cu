/* The encoder as one kernel, whose blocks take a record's work from a queue and wait only for the stage that they read.
 * The extension thus runs beside the tables, and a block that finds the queue empty makes room for another record.
 *
 * An item needs only items with earlier tickets, and those are held by running blocks. So any grid makes progress, and
 * the launch need not be cooperative. */
#include "encoder/record_stages.cuh"
#include "launchtax_stamp.cuh"

#include <algorithm>
#include <cuda/atomic>

/* Table t is stage t - 1. */
enum Stage { FIRST_TABLE, LAST_TABLE = 6, FIRST_PASS, MASKING = FIRST_PASS + 3 };
static_assert(int{MASKING} < int{MAX_STAGES}, "a counter for each stage");

constexpr int RECORDS_AT_ONCE = 2;
constexpr long long WAIT_LIMIT_CYCLES = 1LL << 35; /* some 20 seconds */

using DeviceCounter = cuda::atomic_ref<uint32_t, cuda::thread_scope_device>;

__host__ __device__ constexpr uint32_t stage_items(int stage, int k, int lg_record) {
    int outer = outer_stages(lg_record);
    return stage == FIRST_TABLE                   ? (1U << k) / FIRST_TILE
           : stage <= LAST_TABLE                  ? BUCKET_COUNT(k) - 1
           : stage == MASKING                     ? mask_tiles(lg_record)
           : outer || stage == FIRST_PASS + INNER ? 1U << outer
                                                  : 0;
}

/* A block's place in the queue. Every block passes the stages in the same order. */
struct Queue {
    const EncoderLane &lane;
    uint32_t &shared_ticket;
    uint32_t ticket, passed; /* the second counts the items of the stages that it has passed */

    __device__ uint32_t items(int stage) const {
        return stage_items(stage, lane.tables.k, lane.twiddles.lg_record);
    }

    __device__ void take_ticket() {
        if (threadIdx.x == 0)
            shared_ticket = atomicAdd(&lane.progress->tickets.count, 1);
        __syncthreads();
        ticket = shared_ticket;
    }

    __device__ void wait_for(int stage) const {
        if (threadIdx.x != 0 || !items(stage))
            return;
        DeviceCounter finished(lane.progress->finished[stage].count);
        for (long long start = clock64(); finished.load(cuda::memory_order_relaxed) < items(stage);)
            if (clock64() - start > WAIT_LIMIT_CYCLES)
                __trap();
        cuda::atomic_thread_fence(cuda::memory_order_acquire, cuda::thread_scope_device);
    }

    __device__ void report_finished(int stage, uint32_t count) const {
        /* Another warp than the one that takes tickets, so that the two trips to memory overlap. */
        if (threadIdx.x == 32)
            DeviceCounter(lane.progress->finished[stage].count).fetch_add(count, cuda::memory_order_release);
    }

    /* Each piece of work has a barrier, so all threads have read a ticket before the next is stored. A report holds up
     * the block until its stores have landed, so a block that has many items of a stage makes only one. */
    template <typename Work>
    __device__ __forceinline__ void run(int stage, int first_needed, int last_needed, Work work) {
        if (ticket < passed + items(stage)) {
            for (int needed = first_needed; needed <= last_needed; needed++)
                wait_for(needed);
            __syncthreads();
            uint32_t unreported = 0;
#pragma unroll 1
            do {
                work(ticket - passed);
                if (items(stage) > gridDim.x) {
                    unreported++;
                } else {
                    __syncthreads();
                    report_finished(stage, 1);
                }
                take_ticket();
            } while (ticket < passed + items(stage));
            if (unreported)
                report_finished(stage, unreported);
        }
        passed += items(stage);
    }
};

template <Pass PASS> __device__ __forceinline__ void run_pass(Queue &queue, StageMemory &memory) {
    queue.run(FIRST_PASS + PASS, FIRST_PASS, FIRST_PASS + PASS - 1,
              [&](uint32_t tile) { transform_tile<PASS>(queue.lane, tile, memory.transform); });
}

template <int TABLE> __device__ __forceinline__ void run_table(Queue &queue, StageMemory &memory) {
    queue.run(TABLE - 1, TABLE - 2, TABLE - 2,
              [&](uint32_t bucket) { build_from_bucket<TABLE>(queue.lane, bucket, memory.match); });
}

/* Each pass of the extension is queued where the one before it has probably finished. */
template <int K>
__global__ void __launch_bounds__(THREADS, BLOCKS_AN_SM) encoder_fused(lt_stamp *stamp, EncoderLane general) {
    LT_STAMP_1D(stamp);
    __shared__ StageMemory memory;
    __shared__ uint32_t ticket;
    const EncoderLane lane = specialise<K>(general);
    Queue queue = {lane, ticket, 0, 0};
    queue.take_ticket();

    run_pass<OUTER_INVERSE>(queue, memory);
    queue.run(FIRST_TABLE, 0, -1, [&](uint32_t tile) { build_first_tile(lane, tile, memory.first); });
    run_pass<INNER>(queue, memory);
    run_table<2>(queue, memory);
    run_table<3>(queue, memory);
    run_table<4>(queue, memory);
    run_table<5>(queue, memory);
    run_pass<OUTER_FORWARD>(queue, memory);
    run_table<6>(queue, memory);
    run_table<7>(queue, memory);
    queue.run(MASKING, LAST_TABLE, MASKING - 1, [&](uint32_t tile) { mask_tile(lane, tile, memory.mask); });
}

/* A block for each item of a table and of a pass, if the GPU holds that many. More would only wait in others' way.
 * Records share the GPU, so that one's work fills the gaps between another's stages. */
lt_kernel encoder_fused_launch(int k, int lg_record, int sm_count, int records) {
    const void *kernel = k == MAINNET_K ? (const void *)encoder_fused<MAINNET_K> : (const void *)encoder_fused<ANY_K>;
    int blocks_an_sm = 0;
    cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks_an_sm, kernel, THREADS, 0);
    uint32_t wanted = stage_items(LAST_TABLE, k, lg_record) + stage_items(FIRST_PASS + INNER, k, lg_record);
    uint32_t share = std::max(blocks_an_sm / std::min(records, RECORDS_AT_ONCE), 1) * sm_count;
    return {kernel, std::min(wanted, share), THREADS, 0, 0, 0};
}
