/* Independent products, a block to each. They are bound by memory, so the operands come into shared memory in wide
 * loads, many in flight at once. */
#include "launchtax_stamp.cuh"
#include "matmul/batch.cuh"

/* A warp has 16 rows. Its results replace its rows of the input, and leave from there in wide stores. */
template <typename Format, int TILES>
__global__ void __launch_bounds__(32 * TILES) matmul_batch_mma(lt_stamp *stamp, MatmulArguments job) {
    LT_STAMP_1D(stamp);
    constexpr int ACROSS = 2 * TILES, BAND = MATMUL_TILE * ACROSS; /* vectors in a row, and in a warp's rows */
    extern __shared__ uint4 shared[];
    int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
    size_t first = ((size_t)blockIdx.x * TILES + warp) * BAND + lane;
    uint4 *rows = shared + warp * MATMUL_TILE * PITCH<TILES>, *weights = shared + TILES * MATMUL_TILE * PITCH<TILES>;
    auto place = [&](int i) { return (32 * i + lane) / ACROSS * PITCH<TILES> + (32 * i + lane) % ACROSS; };
    uint4 a[TILES], b[TILES];
#pragma unroll
    for (int i = 0; i < TILES; i++) {
        a[i] = __ldg(static_cast<const uint4 *>(job.input) + first + 32 * i);
        b[i] = __ldg(static_cast<const uint4 *>(job.weights) + first + 32 * i);
    }
#pragma unroll
    for (int i = 0; i < TILES; i++) {
        rows[place(i)] = a[i];
        weights[warp * MATMUL_TILE * PITCH<TILES> + place(i)] = b[i];
    }
    __syncthreads();

    int within_tile = lane % 16 * PITCH<TILES> + lane / 16;
#pragma unroll
    for (int k = 0; k < TILES; k++)
        a[k] = load_matrices<false>(rows + within_tile + 2 * k);
    __syncwarp();
#pragma unroll
    for (int column = 0; column < TILES; column++) {
        Accumulator<Format> accumulator;
#pragma unroll
        for (int k = 0; k < TILES; k++)
            accumulator.add_product(
                a[k], load_matrices<true>(weights + k * MATMUL_TILE * PITCH<TILES> + within_tile + 2 * column));
        store_fragment(rows + 2 * column, PITCH<TILES>, accumulator.fragment());
    }
    __syncwarp();
#pragma unroll
    for (int i = 0; i < TILES; i++)
        static_cast<uint4 *>(job.output)[first + 32 * i] = rows[place(i)];
}

template <typename Element> struct alignas(4 * sizeof(Element)) Quad {
    Element values[4];

    __device__ __forceinline__ float4 widen() const {
        return {float(values[0]), float(values[1]), float(values[2]), float(values[3])};
    }
};

template <int TILES> constexpr int PLAIN_ROWS = TILES == 1 ? 2 : TILES <= 4 ? 4 : TILES;
template <int TILES> constexpr int PLAIN_DEPTH = TILES == 3 ? 6 : TILES >= 6 ? 8 : 4;
template <int TILES>
using PlainShape = SlabShape<TILES * MATMUL_TILE, PLAIN_ROWS<TILES>, (TILES < 4 ? 1 : 2), PLAIN_DEPTH<TILES>>;

template <typename S> DEVICE void add_slab(float4 (&sums)[S::ROWS][S::QUADS], const typename S::Slab &slab) {
    int row = threadIdx.x / S::ALONG, quad = threadIdx.x % S::ALONG;
#pragma unroll
    for (int k = 0; k < S::DEPTH; k++) {
#pragma unroll
        for (int i = 0; i < S::ROWS * S::QUADS; i++) {
            float4 factors = slab.input[row + i % S::ROWS * S::DOWN][k], &sum = sums[i % S::ROWS][i / S::ROWS];
            int column = quad + i / S::ROWS * S::ALONG;
            add_multiple(sum, factors.x, slab.weights[4 * k][column]);
            add_multiple(sum, factors.y, slab.weights[4 * k + 1][column]);
            add_multiple(sum, factors.z, slab.weights[4 * k + 2][column]);
            add_multiple(sum, factors.w, slab.weights[4 * k + 3][column]);
        }
    }
}

/* The next slab is on its way into registers while this one is multiplied. */
template <typename Element, int TILES>
__global__ void __launch_bounds__(PlainShape<TILES>::THREADS, 1)
    matmul_batch_plain(lt_stamp *stamp, MatmulArguments job) {
    LT_STAMP_1D(stamp);
    using S = PlainShape<TILES>;
    extern __shared__ uint4 shared[];
    size_t first = (size_t)blockIdx.x * S::SIDE * S::ACROSS;
    const auto *input = static_cast<const Quad<Element> *>(job.input) + first;
    const auto *weights = static_cast<const Quad<Element> *>(job.weights) + first;
    Quad<Element> a[S::LOADS], b[S::LOADS];
    auto fetch = [&](int depth) {
#pragma unroll
        for (int i = 0; i < S::LOADS; i++) {
            int at = i * S::THREADS + threadIdx.x;
            a[i] = input[at / S::DEPTH * S::ACROSS + depth + at % S::DEPTH];
            b[i] = weights[depth * S::SIDE + at];
        }
    };
    fetch(0);

    float4 sums[S::ROWS][S::QUADS] = {};
#pragma unroll 1
    for (int depth = 0; depth < S::ACROSS; depth += S::DEPTH) {
        auto &slab = reinterpret_cast<typename S::Slab *>(shared)[depth / S::DEPTH % 2];
#pragma unroll
        for (int i = 0; i < S::LOADS; i++) {
            int at = i * S::THREADS + threadIdx.x;
            slab.input[at / S::DEPTH][at % S::DEPTH] = a[i].widen();
            slab.weights[at / S::ACROSS][at % S::ACROSS] = b[i].widen();
        }
        if (depth + S::DEPTH < S::ACROSS)
            fetch(depth + S::DEPTH);
        __syncthreads();
        add_slab<S>(sums, slab);
    }

    int row = threadIdx.x / S::ALONG, quad = threadIdx.x % S::ALONG;
#pragma unroll
    for (int i = 0; i < S::ROWS * S::QUADS; i++) {
        float4 sum = sums[i / S::QUADS][i % S::QUADS];
        int at = (row + i / S::QUADS * S::DOWN) * S::ACROSS + quad + i % S::QUADS * S::ALONG;
        static_cast<Quad<Element> *>(job.output)[first + at] = {
            {Element(sum.x), Element(sum.y), Element(sum.z), Element(sum.w)}};
    }
}

template <typename Format, int TILES> static lt_kernel describe(unsigned count, bool tensor_cores) {
    using S = PlainShape<TILES>;
    if constexpr (!std::is_same_v<Format, Fp32>)
        if (tensor_cores)
            return {(const void *)matmul_batch_mma<Format, TILES>, count, 32 * TILES,
                    2 * S::SIDE * PITCH<TILES> * sizeof(uint4),    0,     MATMUL_MMA_ARCHITECTURE};
    return {(const void *)matmul_batch_plain<typename Format::Element, TILES>, count, S::THREADS,
            (S::DEPTH < S::ACROSS ? 2 : 1) * sizeof(typename S::Slab),         0,     0};
}

lt_kernel matmul_batch_launch(MatmulType type, int side, unsigned count, bool tensor_cores) {
    return with_tiles<MATMUL_MAX_BATCH_SIDE>(side, [&](auto tiles) {
        constexpr int TILES = decltype(tiles)::value;
        if (type == MATMUL_FP32)
            return describe<Fp32, TILES>(count, false);
        return with_half_format(type,
                                [&](auto format) { return describe<decltype(format), TILES>(count, tensor_cores); });
    });
}
