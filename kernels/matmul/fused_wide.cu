/* The whole chain in one launch on Hopper, for sides from 320 to 512. A cluster takes 40 rows through every layer, and
 * each of its blocks computes a strip of 64 columns. Four warps multiply, while a fifth fetches weights and sends each
 * finished strip to the other blocks.
 *
 * With 40 rows a side of 512 needs 13 clusters of 8. With 32 it would need 16, and an H200 holds only 15 at once. */
#include "launchtax_stamp.cuh"
#include "matmul/clusters.cuh"
#include "matmul/wide_product.cuh"

constexpr int MULTIPLIERS = 32 * STRIP_TILES, WIDE_THREADS = MULTIPLIERS + 32;

/* Layer l reads index l % 2. Two are enough: a block sends its results only once it has every other block's from the
 * layer before, so those have finished reading what it overwrites. */
template <int STRIPS> struct WideMemory {
    uint4 weights[2][STRIP_TILES][STRIPS][STRIP_TILES][32]; /* [][warp][strip of the input][its tile][lane] */
    Strip activations[2][STRIPS];
    Barrier weights_arrived[2], strip_arrived[2][STRIPS];
};

#if __CUDA_ARCH__ >= 900
/* Between ordinary stores into shared memory and the barrier after which wgmma or a bulk copy reads them. */
DEVICE void fence_for_asynchronous_reads() {
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

template <typename Format, int STRIPS> struct WideBlock {
    static constexpr int SIDE = STRIPS * STRIP_COLUMNS, ROW_VECTORS = SIDE / 8;
    static constexpr int STRIP_VECTORS = sizeof(Strip) / sizeof(uint4);
    WideMemory<STRIPS> &memory;
    const MatmulArguments &job;
    const unsigned rank = blockIdx.x % STRIPS, top = blockIdx.x / STRIPS * STRIP_ROWS, lane = threadIdx.x % 32;

    __device__ __forceinline__ void fetch_weights(unsigned layer) {
        constexpr size_t BYTES = sizeof memory.weights[0];
        if (lane == 0 && layer < job.layers) {
            memory.weights_arrived[layer % 2].arrive_expecting(BYTES);
            bulk_fetch(memory.weights[layer % 2],
                       static_cast<const char *>(job.weights) + (layer * STRIPS + rank) * BYTES, BYTES,
                       memory.weights_arrived[layer % 2]);
        }
    }

    __device__ __forceinline__ void start_copying() {
        if (lane == 0) {
            for (int index = 0; index < 2; index++) {
                memory.weights_arrived[index].initialise();
                for (Barrier &barrier : memory.strip_arrived[index])
                    barrier.initialise();
            }
            fence_barrier_initialisation();
        }
        fetch_weights(0);
        fetch_weights(1);
    }

    /* To the same place in every other block. One copy to all is faster than one to each, though it has to start from
     * the L2 cache. The compiler warns against it in a build that later GPUs could run. */
    __device__ __forceinline__ void send_strip(unsigned index) {
        const Strip &strip = memory.activations[index][rank];
        Barrier &arrived = memory.strip_arrived[index][rank];
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
        const Strip *in_global = static_cast<Strip *>(job.scratch) + 2 * blockIdx.x + index;
        const uint16_t others = ((1 << STRIPS) - 1) ^ 1 << rank;
        asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%1], [%0], %2;\n"
                     "cp.async.bulk.commit_group;\n"
                     "cp.async.bulk.wait_group 0;\n"
                     "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster "
                     "[%0], [%1], %2, [%3], %4;" ::"r"(shared_address(&strip)),
                     "l"(__cvta_generic_to_global(in_global)), "n"(sizeof strip), "r"(shared_address(&arrived)),
                     "h"(others)
                     : "memory");
#else
#pragma unroll
        for (int turn = 1; turn < STRIPS; turn++) {
            const unsigned target = (rank + turn) % STRIPS;
            asm volatile(
                "cp.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(
                    address_in_block(target, &strip)),
                "r"(shared_address(&strip)), "n"(sizeof strip), "r"(address_in_block(target, &arrived))
                : "memory");
        }
#endif
    }

    __device__ __forceinline__ void copy_before(unsigned layer) {
        if (lane < STRIPS && lane != rank)
            memory.strip_arrived[layer % 2][lane].arrive_expecting(sizeof(Strip));
        if (lane == 0)
            send_strip(layer % 2);
        fetch_weights(layer + 1);
        __syncwarp();
    }

    /* Rows past the end repeat the last one. Neighbours take 8 rows, which lie in different banks. */
    __device__ __forceinline__ void load_input() {
        constexpr int VECTORS = STRIPS * STRIP_VECTORS;
#pragma unroll
        for (int first = 0; first < VECTORS; first += MULTIPLIERS) {
            unsigned i = first + threadIdx.x, row = i / (8 * ROW_VECTORS) * 8 + i % 8, vector = i / 8 % ROW_VECTORS;
            if (first + MULTIPLIERS <= VECTORS || i < VECTORS)
                memory.activations[0][vector / 8].vectors[vector % 8][row] =
                    __ldg(static_cast<const uint4 *>(job.input) + min(top + row, SIDE - 1) * ROW_VECTORS + vector);
        }
        fence_for_asynchronous_reads();
    }

    /* A block starts with its own strip, and takes the others in the order in which they are sent to it. */
    __device__ __forceinline__ unsigned strip_of(int turn) const {
        return (rank + STRIPS - turn) % STRIPS;
    }

    /* The weights go into registers while the strips are still on their way. */
    __device__ __forceinline__ void run_layer(unsigned layer) {
        const unsigned now = layer % 2;
        uint4 weights[STRIPS][STRIP_TILES];
        memory.weights_arrived[now].wait(layer / 2 % 2);
#pragma unroll
        for (int i = 0; i < STRIPS * STRIP_TILES; i++)
            weights[i / STRIP_TILES][i % STRIP_TILES] =
                memory.weights[now][threadIdx.x / 32][strip_of(i / STRIP_TILES)][i % STRIP_TILES][lane];
        StripSums<Format> sums;
#pragma unroll
        for (int turn = 0; turn < STRIPS; turn++) {
            if (turn > 0 && layer > 0)
                memory.strip_arrived[now][strip_of(turn)].template wait<true>((layer - 1) / 2 % 2);
            sums.add(memory.activations[now][strip_of(turn)], weights[turn]);
        }
        sums.finish();
        sums.store(memory.activations[now ^ 1][rank]);
        fence_for_asynchronous_reads();
    }

    __device__ __forceinline__ void store_output() {
        const Strip &strip = memory.activations[job.layers % 2][rank];
        for (unsigned i = threadIdx.x; i < STRIP_VECTORS && top + i / 8 < SIDE; i += WIDE_THREADS)
            static_cast<uint4 *>(job.output)[(top + i / 8) * ROW_VECTORS + 8 * rank + i % 8] =
                strip.vectors[i % 8][i / 8];
    }
};
#endif

template <typename Format, int STRIPS>
__global__ void CLUSTER_OF(STRIPS) __launch_bounds__(WIDE_THREADS, 1)
    matmul_fused_wide(lt_stamp *stamp, MatmulArguments job) {
    LT_STAMP_1D(stamp);
#if __CUDA_ARCH__ >= 900
    WideBlock<Format, STRIPS> block = {*static_cast<WideMemory<STRIPS> *>(dynamic_shared_memory()), job};
    /* The shuffle shows the compiler that a warp never splits here, which wgmma needs to run asynchronously. */
    const bool multiplies = __shfl_sync(~0U, threadIdx.x, 0) < MULTIPLIERS;
    if (multiplies)
        block.load_input();
    else
        block.start_copying();
    cluster_barrier();
#pragma unroll 1
    for (unsigned layer = 0; layer < job.layers; layer++) {
        if (multiplies)
            block.run_layer(layer);
        else if (layer > 0)
            block.copy_before(layer);
        __syncthreads();
    }
    block.store_output();
    cluster_barrier(); /* no block may leave while a copy that it started is under way */
#endif
}

static unsigned block_count(int side) {
    return (side + STRIP_ROWS - 1) / STRIP_ROWS * (side / STRIP_COLUMNS);
}

template <typename Format, int STRIPS = MATMUL_MAX_WIDE_SIDE / STRIP_COLUMNS> static lt_kernel describe(int side) {
    if constexpr ((STRIPS - 1) * STRIP_COLUMNS > MATMUL_MAX_TUNED_SIDE)
        if (side < STRIPS * STRIP_COLUMNS)
            return describe<Format, STRIPS - 1>(side);
    return {(const void *)matmul_fused_wide<Format, STRIPS>,
            block_count(side),
            WIDE_THREADS,
            sizeof(WideMemory<STRIPS>),
            0,
            MATMUL_HOPPER_ARCHITECTURE};
}

lt_kernel matmul_wide_launch(MatmulType type, int side) {
    return with_half_format(type, [&](auto format) { return describe<decltype(format)>(side); });
}

size_t matmul_wide_scratch_bytes(int side) {
    return 2 * block_count(side) * sizeof(Strip);
}

/* The runtime reports 9.0 for a build for 9.0a too, so the code that was loaded has to say which it is. */
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
__device__ bool matmul_built_with_wgmma = true;
#else
__device__ bool matmul_built_with_wgmma = false;
#endif

bool matmul_wide_uses_wgmma(void) {
    bool uses = false;
    return cudaMemcpyFromSymbol(&uses, matmul_built_with_wgmma, sizeof uses) == cudaSuccess && uses;
}
