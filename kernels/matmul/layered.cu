/* The kernels in which the whole grid works on one layer at a time, and activations pass through global memory. The
 * split and cooperative variants share a block's work, so they differ only in what separates the layers.
 *
 * A layer is short, so its time is mostly that of one trip to memory. Every warp therefore asks for all its operands at
 * once, and the terms of a sum are shared out among as many warps as that takes. */
#include "dependency.cuh"
#include "launchtax_stamp.cuh"
#include "matmul/chain_tiles.cuh"

#include <cooperative_groups.h>

/* A block's patch of the results is `own` tiles wide and `down` tiles high. Each row of tiles in it has `parts` warps,
 * which share out the terms. */
struct PatchPlan {
    int own, parts, down = 1, fma_rows = 0;
};

/* The fastest on an H100. */
constexpr Plans<PatchPlan> PATCH_PLANS = {
    {{1, 1}, {1, 1}, {1, 1}, {1, 1}, {1, 2}, {1, 2}, {2, 4}, {2, 4}}, /* bf16, fp16 */
    {{1, 1}, {1, 2}, {1, 3}, {1, 4}, {2, 4}, {2, 4}, {4, 4}, {4, 4}}, /* tf32 */
    {{1, 1}, {1, 4}, {1, 3}, {1, 4}, {1, 4}, {1, 8}, {2, 8}, {4, 8}}, /* fp64 */
    {{}, {1, 1}, {}, {1, 1}, {1, 1}, {1, 1}, {1, 2}, {1, 2}},         /* int8 */
    /* fp32 */
    {{1, 1, 4, 2}, {1, 1, 4, 2}, {1, 1, 4, 2}, {1, 1, 4, 2}, {1, 2, 2, 4}, {1, 2, 2, 4}, {2, 4, 2, 8}, {2, 4, 2, 8}},
};

template <typename Tile, int SIDE_, int OWN, int PARTS, int DOWN> struct Patch {
    using Element = typename Tile::Element;
    static constexpr int SIDE = SIDE_, WIDTH = Tile::WIDTH, STEPS = SIDE / WIDTH / PARTS, ACROSS = SIDE / WIDTH / OWN;
    static constexpr int COUNT = SIDE / Tile::ROWS / DOWN * ACROSS, THREADS = 32 * DOWN * PARTS;
    static constexpr int ARCHITECTURE = Tile::ARCHITECTURE;
    static_assert(SIDE % (WIDTH * PARTS) == 0 && SIDE % (WIDTH * OWN) == 0 && SIDE % (Tile::ROWS * DOWN) == 0);
    typename Tile::Weights weights[STEPS][OWN];

    DEVICE unsigned part() {
        return threadIdx.x / 32 % PARTS;
    }

    DEVICE unsigned down() {
        return DOWN > 1 ? threadIdx.x / 32 / PARTS : 0;
    }

    __device__ __forceinline__ void fetch(const Element *layer, unsigned patch) {
        const Element *first = layer + (patch % ACROSS * OWN * SIDE + part() * STEPS * WIDTH) * WIDTH;
#pragma unroll
        for (int step = 0; step < STEPS; step++)
#pragma unroll
            for (int i = 0; i < OWN; i++)
                weights[step][i] = Tile::read_weights(first + (i * SIDE + step * WIDTH) * WIDTH);
    }

    /* The warps take the tiles in turn, and add up all the parts of each. */
    DEVICE void finish_together(const typename Tile::Sums (&sums)[OWN], Element *output, unsigned corner) {
        __shared__ typename Tile::Sum parts[DOWN][OWN][PARTS][Tile::RESULTS][32];
#pragma unroll
        for (int i = 0; i < OWN * Tile::RESULTS; i++)
            parts[down()][i / Tile::RESULTS][part()][i % Tile::RESULTS][lane()] =
                sums[i / Tile::RESULTS][i % Tile::RESULTS];
        __syncthreads();
        for (unsigned tile = part(); tile < OWN; tile += PARTS) {
            typename Tile::Sums whole = {};
#pragma unroll
            for (int i = 0; i < PARTS * Tile::RESULTS; i++)
                whole[i % Tile::RESULTS] += parts[down()][tile][i / Tile::RESULTS][i % Tile::RESULTS][lane()];
            Tile::store_result(output, corner + tile * WIDTH, SIDE, Tile::activate(whole));
        }
    }

    __device__ __forceinline__ void compute(const Element *input, Element *output, unsigned patch) const {
        const unsigned rows = (patch / ACROSS * DOWN + down()) * Tile::ROWS * SIDE;
        typename Tile::Operand operands[STEPS];
#pragma unroll
        for (int step = 0; step < STEPS; step++)
            operands[step] = Tile::load_operand(input, rows + (part() * STEPS + step) * WIDTH, SIDE);
        typename Tile::Sums sums[OWN] = {};
#pragma unroll
        for (int i = 0; i < STEPS * OWN; i++)
            Tile::multiply(sums[i % OWN], operands[i / OWN], weights[i / OWN][i % OWN]);
        const unsigned corner = rows + patch % ACROSS * OWN * WIDTH;
#pragma unroll
        for (int i = 0; i < OWN; i++) {
            Tile::gather(sums[i]);
            if (PARTS == 1)
                Tile::store_result(output, corner + i * WIDTH, SIDE, Tile::activate(sums[i]));
        }
        if constexpr (PARTS > 1)
            finish_together(sums, output, corner);
    }
};

template <typename Patch>
__global__ void __launch_bounds__(Patch::THREADS, 1) matmul_layer(lt_stamp *stamp, MatmulArguments job) {
    LT_STAMP_1D(stamp);
    using Element = typename Patch::Element;
    __builtin_assume(threadIdx.x < Patch::THREADS && blockIdx.x < Patch::COUNT); /* less to do after the wait */
    Patch patch;
    patch.fetch(static_cast<const Element *>(job.weights), blockIdx.x); /* constant, so safe before the wait */
    wait_for_predecessor();
    release_successor(); /* any earlier, and waiting layers pile up and crowd onto a few SMs */
    patch.compute(static_cast<const Element *>(job.input), static_cast<Element *>(job.output), blockIdx.x);
}

template <typename Patch>
__global__ void __launch_bounds__(Patch::THREADS, 1) matmul_cooperative(lt_stamp *stamp, MatmulArguments job) {
    LT_STAMP_1D(stamp);
    using Element = typename Patch::Element;
    const Element *input = static_cast<const Element *>(job.input),
                  *weights = static_cast<const Element *>(job.weights);
    Patch patch;
    patch.fetch(weights, blockIdx.x);
    for (int remaining = job.layers - 1;; remaining--) {
        Element *output = static_cast<Element *>(remaining % 2 ? job.scratch : job.output);
        patch.compute(input, output, blockIdx.x);
        for (int next = blockIdx.x + gridDim.x; next < Patch::COUNT; next += gridDim.x) {
            patch.fetch(weights, next);
            __syncthreads();
            patch.compute(input, output, next);
        }
        if (remaining == 0)
            return;
        input = output;
        weights += Patch::SIDE * Patch::SIDE;
        patch.fetch(weights, blockIdx.x); /* in flight during the barrier */
        cooperative_groups::this_grid().sync();
    }
}

lt_kernel matmul_layered_launch(MatmulType type, int side, bool cooperative) {
    return with_format_and_side(type, side, [&](auto format, auto constant) -> lt_kernel {
        constexpr int SIDE = decltype(constant)::value;
        constexpr PatchPlan PLAN = plan_for<decltype(format)>(PATCH_PLANS, SIDE);
        using P = Patch<TileOf<decltype(format), PLAN.fma_rows>, SIDE, PLAN.own, PLAN.parts, PLAN.down>;
        const void *kernel = cooperative ? (const void *)matmul_cooperative<P> : (const void *)matmul_layer<P>;
        unsigned flags = cooperative ? LT_KERNEL_COOPERATIVE : LT_KERNEL_WAITS;
        return {kernel, P::COUNT, P::THREADS, 0, flags, P::ARCHITECTURE};
    });
}
