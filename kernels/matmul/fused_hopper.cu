/* The whole chain in one launch on Hopper, for every type up to MATMUL_MAX_TUNED_SIDE.
 *
 * Rows are independent, so one tile's height of them goes through every layer with no grid barrier. The warps that
 * multiply share out the columns, in strips that are a tile wide, and pass their results to each other through shared
 * memory. A lone warp keeps them in its registers. One more warp keeps a ring of weights filled by bulk copies.
 *
 * At the larger sides one SM cannot fetch or multiply a layer fast enough, so the blocks of a cluster share out the
 * columns too, and each sends its results to all.
 *
 * A layer that is too large for the ring or the registers is taken in chunks, each a range of the terms of every sum. A
 * block starts with the chunk whose activations it made itself, while the others are still on their way. */
#include "launchtax_stamp.cuh"
#include "matmul/chain_tiles.cuh"
#include "matmul/clusters.cuh"

#include <algorithm>

struct HopperPlan {
    int cluster, warps; /* that multiply, in each block */
    int parts;          /* of each sum, so that an mma need not wait for the last */
    int chunks = 1, fma_rows = 0;
};

/* The fastest on an H100. Clusters stay small where that costs little, so that several chains fit. Sixteen clusters of
 * eight do not fit at once. At the smaller sides of fp32, matmul_fused() is faster. */
constexpr Plans<HopperPlan> HOPPER_PLANS = {
    {{1, 1, 1}, {1, 1, 1}, {1, 1, 1}, {1, 4, 2}, {1, 3, 1}, {4, 2, 2}, {4, 3, 2}, {4, 4, 2}},    /* bf16, fp16 */
    {{1, 1, 1}, {1, 1, 1}, {1, 3, 2}, {1, 4, 2}, {4, 3, 2}, {4, 4, 2}, {4, 3, 2}, {4, 4, 2}},    /* tf32 */
    {{1, 2, 1}, {1, 4, 2}, {1, 6, 1}, {4, 2, 2}, {4, 3, 2}, {4, 4, 2}, {6, 4, 2}, {4, 8, 2, 4}}, /* fp64 */
    {{}, {1, 1, 1}, {}, {1, 2, 1}, {1, 3, 1}, {1, 4, 1}, {3, 2, 1}, {4, 2, 1}},                  /* int8 */
    {{}, {}, {}, {}, {2, 3, 1, 1, 2}, {2, 4, 1, 1, 2}, {4, 3, 1, 1, 8}, {2, 8, 1, 2, 4}},        /* fp32 */
};

constexpr int RING_AND_ACTIVATION_BYTES = 226 << 10;

constexpr int power_of_two_up_to(int limit) {
    return limit < 2 ? 1 : 2 * power_of_two_up_to(limit / 2);
}

template <typename Format, int SIDE_> struct Shape {
    static constexpr HopperPlan PLAN = plan_for<Format>(HOPPER_PLANS, SIDE_);
    static constexpr int SIDE = SIDE_, CLUSTER = PLAN.cluster, WARPS = PLAN.warps, PARTS = PLAN.parts;
    static constexpr int CHUNKS = PLAN.chunks, THREADS = 32 * (WARPS + 1);
    using Tile = TileOf<OnHopper<Format>, PLAN.fma_rows>;
    using Element = typename Tile::Element;
    static constexpr int TILES = SIDE / Tile::WIDTH; /* along a side */
    static constexpr int STRIPS = TILES / CLUSTER;   /* to a block */
    static constexpr int OWN = STRIPS / WARPS;       /* strips to a warp */
    static constexpr int STEPS = TILES / CHUNKS;     /* tiles down a strip in a chunk */
    static_assert(OWN * WARPS * CLUSTER == TILES && STEPS * CHUNKS == TILES && STEPS % OWN == 0);
    static_assert((CLUSTER > 1 || CHUNKS == 1) && (PARTS == 1 || Tile::RESULT_IS_OPERAND));

    using Piece = Element[STEPS][Tile::WIDTH * Tile::WIDTH]; /* a strip's weights in a chunk */
    using Activations = Element[TILES][Tile::ROWS * Tile::WIDTH];
    static constexpr int ROOM = (RING_AND_ACTIVATION_BYTES - 2 * sizeof(Activations)) / (STRIPS * sizeof(Piece));
    /* A stage of the ring holds a chunk, or a group of whole layers. Those run as straight code, since a branch costs
     * as much as a small layer. In a cluster the exchange hides it. */
    static constexpr int GROUP = CHUNKS > 1 ? 1 : power_of_two_up_to(std::min(ROOM / 3, CLUSTER > 1 ? 2 : 64));
    static constexpr int STAGES = GROUP > 1 ? 3 : ROOM;
    static_assert(STAGES >= 2);

    struct Memory {
        Piece ring[STAGES][GROUP][STRIPS];
        Activations activations[2];
        Barrier filled[STAGES], emptied[STAGES], exchanged[2][CHUNKS];
    };

    DEVICE unsigned rank() {
        return blockIdx.x % CLUSTER;
    }

    DEVICE unsigned chunk_of(unsigned turn) {
        return (rank() * CHUNKS / CLUSTER + turn) % CHUNKS;
    }
};

#if __CUDA_ARCH__ >= 900
/* A place in the ring. The parity is that of the stage's barriers, and changes with each lap. */
template <int STAGES> struct RingCursor {
    unsigned stage = 0, parity = 0;

    __device__ __forceinline__ void advance() {
        stage = stage + 1 == STAGES ? 0 : stage + 1;
        parity ^= stage == 0;
    }
};

/* Copies `count` times BYTES, which are APART in global memory, to follow each other in a stage. */
template <unsigned BYTES, unsigned APART>
DEVICE void fill_stage(void *stage, const char *source, unsigned count, Barrier &filled) {
    filled.arrive_expecting(count * BYTES);
    unsigned at_once = BYTES == APART ? count : 1;
    for (unsigned i = 0; i < count; i += at_once)
        bulk_fetch(static_cast<char *>(stage) + i * BYTES, source + i * APART, at_once * BYTES, filled);
}

template <typename S> DEVICE void fill_ring(typename S::Memory &memory, const MatmulArguments &job) {
    constexpr unsigned PIECE = sizeof(typename S::Piece), STRIP = S::CHUNKS * PIECE, LAYER = S::TILES * STRIP;
    RingCursor<S::STAGES> at;
    for (unsigned i = 0; i * S::GROUP < job.layers * S::CHUNKS; i++, at.advance()) {
        unsigned layer = i * S::GROUP / S::CHUNKS;
        const char *strips = static_cast<const char *>(job.weights) + layer * LAYER + S::rank() * S::STRIPS * STRIP;
        if (i >= S::STAGES)
            memory.emptied[at.stage].wait(at.parity ^ 1);
        if constexpr (S::CHUNKS > 1)
            fill_stage<PIECE, STRIP>(memory.ring[at.stage], strips + S::chunk_of(i) * PIECE, S::STRIPS,
                                     memory.filled[at.stage]);
        else
            fill_stage<S::STRIPS * STRIP, LAYER>(memory.ring[at.stage], strips, min(S::GROUP, job.layers - layer),
                                                 memory.filled[at.stage]);
    }
}

/* A warp's way through the layers. Layer l reads activations[l % 2]. Two buffers are enough: neither can be written
 * again before every warp has handed in a result that it computed from it. */
template <typename S> struct Walk {
    using Tile = typename S::Tile;
    using Element = typename S::Element;
    static constexpr int OWN = S::OWN, STEPS = S::STEPS, PARTS = S::PARTS;
    using Sums = typename Tile::Sums[OWN][PARTS];
    static constexpr bool ALONE = S::CLUSTER * S::WARPS == 1;
    /* What hides the end of a group, unless a long exchange does: the next layer's operands are already on their way,
     * or, if they are many, the next stage's barrier has been tried a layer earlier. */
    static constexpr bool READS_AHEAD = !ALONE && S::CLUSTER == 1 && STEPS <= 4;
    static constexpr bool TRIES_AHEAD = !READS_AHEAD && S::CLUSTER <= 2 && S::GROUP > 1;

    typename S::Memory &memory;
    const unsigned first_strip = threadIdx.x / 32 * OWN, first_tile = S::rank() * S::STRIPS + first_strip;
    RingCursor<S::STAGES> at;
    typename Tile::Weights weights[STEPS][OWN];
    typename Tile::Operand operands[STEPS];
    typename Tile::Result results[OWN];

    __device__ __forceinline__ void read_step(unsigned in_group, int step) {
#pragma unroll
        for (int i = 0; i < OWN; i++)
            weights[step][i] = Tile::read_weights(memory.ring[at.stage][in_group][first_strip + i][step]);
    }

    __device__ __forceinline__ void read_weights(unsigned in_group) {
#pragma unroll
        for (int step = 0; step < STEPS; step++)
            read_step(in_group, step);
    }

    __device__ __forceinline__ void enter_stage() {
        memory.filled[at.stage].wait(at.parity);
    }

    __device__ __forceinline__ void leave_stage() {
        memory.emptied[at.stage].arrive();
        at.advance();
    }

    template <typename Put> __device__ __forceinline__ void publish(unsigned layer, Put put) {
#pragma unroll
        for (int i = 0; i < OWN; i++)
            Tile::publish(memory.activations[layer % 2][first_tile + i], results[i], put);
    }

    /* The results become the input of `layer`. They go first to the blocks that need them first. */
    __device__ __forceinline__ void hand_in(unsigned layer) {
        if constexpr (S::CLUSTER > 1) {
            Barrier(&exchanged)[S::CHUNKS] = memory.exchanged[layer % 2];
#pragma unroll
            for (int turn = 0; turn < S::CLUSTER; turn++)
                publish(layer, [&](uint4 *place, uint4 vector) {
                    send_to_block((S::rank() + S::CLUSTER - turn) % S::CLUSTER, place, vector,
                                  exchanged[S::CHUNKS > 1 ? first_tile / STEPS : 0]);
                });
            if (threadIdx.x < S::CHUNKS)
                exchanged[threadIdx.x].arrive_expecting(sizeof(typename S::Activations) / S::CHUNKS);
        } else if constexpr (!ALONE) {
            publish(layer, [](uint4 *place, uint4 vector) { *place = vector; });
            if (READS_AHEAD)
                take_operands(layer, 0);
        }
    }

    __device__ __forceinline__ void wait_for_results(unsigned layer, unsigned turn) {
        if constexpr (S::CLUSTER > 1)
            memory.exchanged[layer % 2][S::chunk_of(turn)].template wait<true>(layer / 2 % 2);
        else if constexpr (!ALONE)
            asm volatile("bar.sync 1, %0;" ::"n"(32 * S::WARPS) : "memory");
    }

    __device__ __forceinline__ void take_operands(unsigned layer, unsigned turn) {
        wait_for_results(layer, turn);
#pragma unroll
        for (int step = 0; step < STEPS; step++) {
            if constexpr (ALONE)
                operands[step] = results[step];
            else
                operands[step] = Tile::read_operand(memory.activations[layer % 2][S::chunk_of(turn) * STEPS + step]);
        }
    }

    /* Unless it is the layer's last chunk, the next one's weights take the place of those that have been used. */
    __device__ __forceinline__ void multiply_chunk(Sums &sums, unsigned layer, unsigned turn) {
        const bool last = turn + 1 == S::CHUNKS;
        if (!last) {
            leave_stage();
            enter_stage();
        }
        if (!READS_AHEAD)
            take_operands(layer, turn);
#pragma unroll
        for (int step = 0; step < STEPS; step++) {
#pragma unroll
            for (int i = 0; i < OWN; i++)
                Tile::multiply(sums[i][step % PARTS], operands[step], weights[step][i]);
            if (!last)
                read_step(0, step);
        }
    }

    /* The next layer's weights are read in the longest wait: for the products, or in a cluster for the exchange. */
    template <typename Read> __device__ __forceinline__ void run_layer(unsigned layer, Read read_next) {
        Sums sums = {};
#pragma unroll
        for (int turn = 0; turn < S::CHUNKS; turn++)
            multiply_chunk(sums, layer, turn);
        if (S::CLUSTER == 1)
            read_next();
#pragma unroll
        for (int i = 0; i < OWN; i++) {
            Tile::gather(sums[i][0]);
#pragma unroll
            for (int j = Tile::RESULTS; j < PARTS * Tile::RESULTS; j++)
                sums[i][0][j % Tile::RESULTS] += sums[i][j / Tile::RESULTS][j % Tile::RESULTS];
            results[i] = Tile::activate(sums[i][0]);
        }
        hand_in(layer + 1);
        if (S::CLUSTER > 1)
            read_next();
    }

    __device__ __forceinline__ void end_group(unsigned layer, bool more) {
        if constexpr (TRIES_AHEAD) {
            leave_stage();
            const bool ready = !more || memory.filled[at.stage].template has_ended<false>(at.parity);
            run_layer(layer, [&] {
                if (!ready)
                    enter_stage();
                read_weights(0); /* if there are no more, nothing writes that stage and nothing uses these */
            });
        } else {
            run_layer(layer, [&] {
                leave_stage();
                if (more) {
                    enter_stage();
                    read_weights(0);
                }
            });
        }
    }

    __device__ __forceinline__ void run_layers(unsigned layers) {
        unsigned layer = 0;
#pragma unroll 1
        for (; layer + S::GROUP <= layers; layer += S::GROUP) {
            if (S::GROUP > 1)
                __builtin_assume(layer % 2 == 0);
#pragma unroll
            for (int i = 0; i + 1 < S::GROUP; i++)
                run_layer(layer + i, [&] { read_weights(i + 1); });
            end_group(layer + S::GROUP - 1, layer + S::GROUP < layers);
        }
#pragma unroll 1
        for (; S::GROUP > 1 && layer < layers; layer++)
            run_layer(layer, [&] { read_weights(min(layer + 1, layers - 1) % S::GROUP); });
    }

    __device__ __forceinline__ void run(const MatmulArguments &job) {
        const unsigned corner = blockIdx.x / S::CLUSTER * Tile::ROWS * S::SIDE + first_tile * Tile::WIDTH;
#pragma unroll
        for (int i = 0; i < OWN; i++)
            results[i] = Tile::load_result(static_cast<const Element *>(job.input), corner + i * Tile::WIDTH, S::SIDE);
        hand_in(0);
        enter_stage();
        read_weights(0);
        run_layers(job.layers);
#pragma unroll
        for (int i = 0; i < OWN; i++)
            Tile::store_result(static_cast<Element *>(job.output), corner + i * Tile::WIDTH, S::SIDE, results[i]);
        for (int turn = 0; S::CLUSTER > 1 && turn < S::CHUNKS; turn++)
            wait_for_results(job.layers, turn); /* no block may leave while any are on their way to it */
    }
};
#endif

template <typename S> DEVICE void run_chain(const MatmulArguments &job) {
#if __CUDA_ARCH__ >= 900
    auto &memory = *static_cast<typename S::Memory *>(dynamic_shared_memory<(S::CLUSTER > 1)>());
    if (threadIdx.x == 0) {
        for (int stage = 0; stage < S::STAGES; stage++) {
            memory.filled[stage].initialise();
            memory.emptied[stage].initialise(32 * S::WARPS);
        }
        for (int i = 0; S::CLUSTER > 1 && i < 2 * S::CHUNKS; i++)
            memory.exchanged[i % 2][i / 2].initialise();
        fence_barrier_initialisation();
    }
    if constexpr (S::CLUSTER > 1)
        cluster_barrier();
    else
        __syncthreads();
    if (threadIdx.x < 32 * S::WARPS)
        Walk<S>{memory}.run(job);
    else if (threadIdx.x == 32 * S::WARPS)
        fill_ring<S>(memory, job);
#endif
}

template <typename S>
__global__ void __launch_bounds__(S::THREADS, 1) matmul_fused_block(lt_stamp *stamp, MatmulArguments job) {
    LT_STAMP_1D(stamp);
    run_chain<S>(job);
}

template <typename S>
__global__ void CLUSTER_OF(S::CLUSTER) __launch_bounds__(S::THREADS, 1)
    matmul_fused_cluster(lt_stamp *stamp, MatmulArguments job) {
    LT_STAMP_1D(stamp);
    run_chain<S>(job);
}

template <typename Format, int SIDE> static lt_kernel describe() {
    lt_kernel kernel = {};
    if constexpr (plan_for<Format>(HOPPER_PLANS, SIDE).warps > 0) {
        using S = Shape<Format, SIDE>;
        kernel = {nullptr, SIDE / S::Tile::ROWS * S::CLUSTER, S::THREADS, sizeof(typename S::Memory),
                  0,       MATMUL_HOPPER_ARCHITECTURE};
        if constexpr (S::CLUSTER > 1)
            kernel.function = (const void *)matmul_fused_cluster<S>;
        else
            kernel.function = (const void *)matmul_fused_block<S>;
    }
    return kernel;
}

lt_kernel matmul_hopper_launch(MatmulType type, int side) {
    return with_format_and_side(
        type, side, [](auto format, auto constant) { return describe<decltype(format), decltype(constant)::value>(); });
}
