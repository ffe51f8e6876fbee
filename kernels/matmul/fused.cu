/* The whole chain in one launch, for every type up to MATMUL_MAX_TUNED_SIDE, without any of Hopper's instructions. Rows
 * are independent, so a block takes one tile's height of them through every layer with no grid barrier. Its warps share
 * out the columns, in strips that are a tile wide, pass their results to each other through shared memory, and fetch
 * their weights some way ahead into registers. */
#include "launchtax_stamp.cuh"
#include "matmul/chain_tiles.cuh"

/* A step is one tile down each of a warp's strips. The weights of `ahead` steps are in flight. */
struct FusedPlan {
    int warps, ahead, fma_rows = 0;
};

/* The fastest on an H100. In fp32, more rows to a block mean less weight traffic, but fewer SMs at work. */
constexpr Plans<FusedPlan> FUSED_PLANS = {
    {{1, 16}, {2, 16}, {3, 24}, {4, 32}, {6, 24}, {8, 32}, {12, 12}, {16, 8}},                        /* bf16, fp16 */
    {{1, 16}, {4, 32}, {3, 24}, {4, 32}, {6, 24}, {8, 32}, {12, 24}, {8, 8}},                         /* tf32 */
    {{2, 16}, {4, 32}, {6, 24}, {8, 16}, {12, 24}, {16, 8}, {12, 6}, {16, 4}},                        /* fp64 */
    {{}, {1, 8}, {}, {2, 16}, {3, 12}, {4, 16}, {6, 12}, {8, 16}},                                    /* int8 */
    {{1, 16, 1}, {2, 16, 1}, {3, 12, 1}, {4, 16, 1}, {6, 12, 2}, {8, 16, 2}, {12, 6, 4}, {16, 8, 4}}, /* fp32 */
};

template <typename Tile, int SIDE, int WARPS, int AHEAD>
__global__ void __launch_bounds__(32 * WARPS, 1) matmul_fused(lt_stamp *stamp, MatmulArguments job) {
    LT_STAMP_1D(stamp);
    using Element = typename Tile::Element;
    constexpr int WIDTH = Tile::WIDTH, STEPS = SIDE / WIDTH, OWN = STEPS / WARPS, LAYERS = (AHEAD + STEPS - 1) / STEPS;
    constexpr bool IN_REGISTERS = WARPS == 1 && Tile::RESULT_IS_OPERAND;
    static_assert(OWN * WARPS == STEPS && LAYERS * STEPS % AHEAD == 0);
    extern __shared__ uint4 shared[];
    auto activations = reinterpret_cast<Element(*)[STEPS][Tile::ROWS * WIDTH]>(shared); /* two, used in turn */
    const int first_strip = threadIdx.x / 32 * OWN, corner = blockIdx.x * Tile::ROWS * SIDE + first_strip * WIDTH;

    typename Tile::Weights weights[AHEAD][OWN];
    auto fetch = [&](int first_layer, int step) {
        const Element *strips = static_cast<const Element *>(job.weights) + first_strip * SIDE * WIDTH +
                                min(first_layer + step / STEPS, job.layers - 1) * SIDE * SIDE;
#pragma unroll
        for (int i = 0; i < OWN; i++)
            weights[step % AHEAD][i] = Tile::read_weights(strips + (i * STEPS + step % STEPS) * WIDTH * WIDTH);
    };
#pragma unroll
    for (int step = 0; step < AHEAD; step++)
        fetch(0, step);

    typename Tile::Result results[OWN];
#pragma unroll
    for (int i = 0; i < OWN; i++)
        results[i] = Tile::load_result(static_cast<const Element *>(job.input), corner + i * WIDTH, SIDE);
    for (int first = 0; first < job.layers; first += LAYERS) {
#pragma unroll
        for (int later = 0; later < LAYERS; later++) {
            const int layer = first + later;
            if (layer == job.layers)
                break;
            if constexpr (!IN_REGISTERS) {
#pragma unroll
                for (int i = 0; i < OWN; i++)
                    Tile::publish(activations[layer % 2][first_strip + i], results[i],
                                  [](uint4 *place, uint4 vector) { *place = vector; });
                __syncthreads();
            }
            typename Tile::Sums sums[OWN] = {};
#pragma unroll
            for (int step = 0; step < STEPS; step++) {
                typename Tile::Operand operand;
                if constexpr (IN_REGISTERS)
                    operand = results[step];
                else
                    operand = Tile::read_operand(activations[layer % 2][step]);
#pragma unroll
                for (int i = 0; i < OWN; i++)
                    Tile::multiply(sums[i], operand, weights[(later * STEPS + step) % AHEAD][i]);
                fetch(first, later * STEPS + step + AHEAD);
            }
#pragma unroll
            for (int i = 0; i < OWN; i++) {
                Tile::gather(sums[i]);
                results[i] = Tile::activate(sums[i]);
            }
        }
    }
#pragma unroll
    for (int i = 0; i < OWN; i++)
        Tile::store_result(static_cast<Element *>(job.output), corner + i * WIDTH, SIDE, results[i]);
}

lt_kernel matmul_fused_launch(MatmulType type, int side) {
    return with_format_and_side(type, side, [](auto format, auto constant) -> lt_kernel {
        constexpr int SIDE = decltype(constant)::value;
        constexpr FusedPlan PLAN = plan_for<decltype(format)>(FUSED_PLANS, SIDE);
        using Tile = TileOf<decltype(format), PLAN.fma_rows>;
        return {(const void *)matmul_fused<Tile, SIDE, PLAN.warps, PLAN.ahead>,
                SIDE / Tile::ROWS,
                32 * PLAN.warps,
                2 * Tile::ROWS * SIDE * sizeof(typename Tile::Element),
                0,
                Tile::ARCHITECTURE};
    });
}
