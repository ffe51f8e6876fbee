/* The chain for any type and side. The side is known only at run time, so these kernels fetch nothing ahead. */
#include "dependency.cuh"
#include "launchtax_stamp.cuh"
#include "matmul/chain_tiles.cuh"

#include <algorithm>
#include <cooperative_groups.h>

/* Some rows of activations. */
template <typename Element> struct Rows {
    Element *first;
    int pitch;
};

/* A warp's patch of one layer's results, on tensor cores. */
template <typename Of> struct TensorPatch {
    using Tile = TensorTile<Of>;
    using Element = typename Of::Element;
    static constexpr int ROWS = Tile::ROWS, WIDTH = Tile::WIDTH, COLUMNS = std::max<int>(WIDTH, MATMUL_TILE);
    static constexpr int ARCHITECTURE = Tile::ARCHITECTURE;

    DEVICE void compute(Rows<const Element> in, const Element *layer, int side, int column, Rows<Element> out) {
        typename Tile::Sums sums[COLUMNS / WIDTH] = {};
#pragma unroll 8
        for (int depth = 0; depth < side; depth += WIDTH) {
            auto operand = Tile::load_operand(in.first, depth, in.pitch);
#pragma unroll
            for (int i = 0; i < COLUMNS / WIDTH; i++)
                Tile::multiply(sums[i], operand,
                               Tile::read_weights(layer + (column + i * WIDTH) * side + depth * WIDTH));
        }
#pragma unroll
        for (int i = 0; i < COLUMNS / WIDTH; i++)
            Tile::store_result(out.first, column + i * WIDTH, out.pitch, Tile::activate(sums[i]));
    }
};

/* The same on the ordinary units, a lane to a column. */
template <typename Of> struct PlainPatch {
    using Element = typename Of::Element;
    using Sum = typename Of::Sum;
    static constexpr int ROWS = 4, COLUMNS = 32, ARCHITECTURE = 0, TERMS = 16 / sizeof(Element);

    DEVICE Sum add_terms(Sum sum, uint4 a, uint4 b) {
        if constexpr (std::is_same_v<Of, Int8>) {
            sum = __dp4a((int)a.y, (int)b.y, __dp4a((int)a.x, (int)b.x, sum));
            return __dp4a((int)a.w, (int)b.w, __dp4a((int)a.z, (int)b.z, sum));
        } else {
            Element x[TERMS], y[TERMS];
            memcpy(x, &a, sizeof a);
            memcpy(y, &b, sizeof b);
#pragma unroll
            for (int i = 0; i < TERMS; i++)
                sum += static_cast<Sum>(x[i]) * static_cast<Sum>(y[i]);
            return sum;
        }
    }

    DEVICE void compute(Rows<const Element> in, const Element *layer, int side, int column, Rows<Element> out) {
        column += threadIdx.x % 32;
        if (column >= side)
            return;
        Sum sums[ROWS] = {};
#pragma unroll 8
        for (int vector = 0; vector < side / TERMS; vector++) {
            uint4 weights = __ldg(reinterpret_cast<const uint4 *>(layer) + vector * side + column);
#pragma unroll
            for (int row = 0; row < ROWS; row++)
                sums[row] =
                    add_terms(sums[row], reinterpret_cast<const uint4 *>(in.first + row * in.pitch)[vector], weights);
        }
#pragma unroll
        for (int row = 0; row < ROWS; row++)
            out.first[row * out.pitch + column] = Of::activate(sums[row]);
    }
};

constexpr int LAYER_WARPS = 4, MAX_FUSED_WARPS = 16;

template <typename Patch> __host__ __device__ constexpr int patches_across(int side) {
    return (side + Patch::COLUMNS - 1) / Patch::COLUMNS;
}

/* The warps of a block have the same columns, and so find their weights in the L1 cache. */
template <typename Patch, typename Element>
DEVICE void share_out_layer(const Element *input, const Element *weights, int side, Element *output) {
    int down = side / Patch::ROWS;
    for (int patch = blockIdx.x * LAYER_WARPS + threadIdx.x / 32; patch < down * patches_across<Patch>(side);
         patch += gridDim.x * LAYER_WARPS) {
        int first = patch % down * Patch::ROWS * side;
        Patch::compute({input + first, side}, weights, side, patch / down * Patch::COLUMNS, {output + first, side});
    }
}

template <typename Patch>
__global__ void __launch_bounds__(32 * LAYER_WARPS, 1) matmul_general_layer(lt_stamp *stamp, MatmulArguments job) {
    LT_STAMP_1D(stamp);
    using Element = typename Patch::Element;
    wait_for_predecessor();
    release_successor();
    share_out_layer<Patch>(static_cast<const Element *>(job.input), static_cast<const Element *>(job.weights), job.side,
                           static_cast<Element *>(job.output));
}

template <typename Patch>
__global__ void __launch_bounds__(32 * LAYER_WARPS, 1)
    matmul_general_cooperative(lt_stamp *stamp, MatmulArguments job) {
    LT_STAMP_1D(stamp);
    using Element = typename Patch::Element;
    const Element *input = static_cast<const Element *>(job.input),
                  *weights = static_cast<const Element *>(job.weights);
    for (int remaining = job.layers - 1;; remaining--, weights += job.side * job.side) {
        Element *output = static_cast<Element *>(remaining % 2 ? job.scratch : job.output);
        share_out_layer<Patch>(input, weights, job.side, output);
        if (remaining == 0)
            return;
        input = output;
        cooperative_groups::this_grid().sync();
    }
}

/* Rows in shared memory are 32 bytes longer, which spreads a tile over the banks. */
template <typename Patch> __host__ __device__ constexpr int shared_pitch(int side) {
    return side + 32 / sizeof(typename Patch::Element);
}

template <typename Patch>
__global__ void __launch_bounds__(32 * MAX_FUSED_WARPS, 1) matmul_general_fused(lt_stamp *stamp, MatmulArguments job) {
    LT_STAMP_1D(stamp);
    using Element = typename Patch::Element;
    extern __shared__ uint4 shared[];
    int side = job.side, pitch = shared_pitch<Patch>(side), first = blockIdx.x * Patch::ROWS * side;
    auto rows = [&](int layer) { return reinterpret_cast<Element *>(shared) + layer % 2 * Patch::ROWS * pitch; };
    for (int i = threadIdx.x; i < Patch::ROWS * side; i += blockDim.x)
        rows(0)[i / side * pitch + i % side] = static_cast<const Element *>(job.input)[first + i];
    __syncthreads();
    const Element *weights = static_cast<const Element *>(job.weights);
    for (int layer = 0; layer < job.layers; layer++, weights += side * side) {
        for (int patch = threadIdx.x / 32; patch < patches_across<Patch>(side); patch += blockDim.x / 32)
            Patch::compute({rows(layer), pitch}, weights, side, patch * Patch::COLUMNS, {rows(layer + 1), pitch});
        __syncthreads();
    }
    for (int i = threadIdx.x; i < Patch::ROWS * side; i += blockDim.x)
        static_cast<Element *>(job.output)[first + i] = rows(job.layers)[i / side * pitch + i % side];
}

template <typename Patch> static lt_kernel describe(int side, MatmulShape shape) {
    unsigned down = side / Patch::ROWS, across = patches_across<Patch>(side);
    unsigned blocks = (down * across + LAYER_WARPS - 1) / LAYER_WARPS;
    if (shape == MATMUL_LAYER)
        return {(const void *)matmul_general_layer<Patch>,
                blocks,
                32 * LAYER_WARPS,
                0,
                LT_KERNEL_WAITS,
                Patch::ARCHITECTURE};
    if (shape == MATMUL_COOPERATIVE)
        return {(const void *)matmul_general_cooperative<Patch>,
                blocks,
                32 * LAYER_WARPS,
                0,
                LT_KERNEL_COOPERATIVE,
                Patch::ARCHITECTURE};
    size_t shared_bytes = 2 * Patch::ROWS * shared_pitch<Patch>(side) * sizeof(typename Patch::Element);
    return {(const void *)matmul_general_fused<Patch>,
            down,
            32 * std::min<unsigned>(across, MAX_FUSED_WARPS),
            shared_bytes,
            0,
            Patch::ARCHITECTURE};
}

lt_kernel matmul_general_launch(MatmulType type, int side, MatmulShape shape, bool tensor_cores) {
    return with_format(type, [&](auto format) {
        using Format = decltype(format);
        if constexpr (!std::is_same_v<Format, Fp32>)
            if (tensor_cores)
                return describe<TensorPatch<Format>>(side, shape);
        return describe<PlainPatch<Format>>(side, shape);
    });
}

constexpr int ACTIVATION_THREADS = MATMUL_TILE * MATMUL_TILE;

template <typename Format> __global__ void matmul_activation(lt_stamp *stamp, MatmulArguments job) {
    LT_STAMP_1D(stamp);
    using Element = typename Format::Element;
    using Stored = std::conditional_t<std::is_same_v<Format, Int8>, int, Element>;
    int at = blockIdx.x * ACTIVATION_THREADS + threadIdx.x;
    static_cast<Element *>(job.output)[at] =
        Format::activate(static_cast<typename Format::Sum>(static_cast<const Stored *>(job.input)[at]));
}

lt_kernel matmul_activation_launch(MatmulType type, int side) {
    return with_format(type, [&](auto format) -> lt_kernel {
        return {(const void *)matmul_activation<decltype(format)>,
                (unsigned)side * side / ACTIVATION_THREADS,
                ACTIVATION_THREADS,
                0,
                0,
                0};
    });
}
