/* A warp's unit of work in a chain, for every type. A tile of activations has ROWS rows of WIDTH elements, and a tile
 * of weights is WIDTH by WIDTH. Both kinds below offer the same steps, on each lane's share of a tile:
 *
 *     read_weights, load_operand   from the tile's MatmulLayout, and from row-major activations
 *     multiply                     adds to the Sums
 *     gather                       completes the sums within the warp, and leaves them in the first RESULTS values
 *     activate                     makes a Result of those
 *     store_result, load_result    row-major; `corner` and `pitch` are in elements
 *     publish, read_operand        pass a Result through shared memory, to be the next layer's Operand */
#pragma once

#include "matmul/formats.cuh"

DEVICE unsigned lane() {
    return threadIdx.x % 32;
}

template <typename To, typename From> DEVICE To same_bits(const From &from) {
    static_assert(sizeof(To) == sizeof(From));
    To to;
    memcpy(&to, &from, sizeof to);
    return to;
}

template <typename Value, int COUNT> struct Several {
    Value values[COUNT];

    __device__ __forceinline__ Value &operator[](int i) {
        return values[i];
    }

    __device__ __forceinline__ const Value &operator[](int i) const {
        return values[i];
    }
};

/* This lane's share of a tile that is stored as all the lanes' first vectors, and then any second ones. */
template <typename Share> DEVICE Share read_share(const void *tile) {
    using Vector = std::conditional_t<sizeof(Share) == 8, uint2, uint4>;
    Several<Vector, sizeof(Share) / sizeof(Vector)> vectors;
#pragma unroll
    for (int i = 0; i < sizeof(Share) / sizeof(Vector); i++)
        vectors[i] = static_cast<const Vector *>(tile)[32 * i + lane()];
    return same_bits<Share>(vectors);
}

/* On tensor cores. Lane 4g + t has a run of two words, quarter t, in each of rows g and g + 8. An mma would have other
 * elements there, but the weights' rows and columns are reordered to make up for it. So a lane's results are its
 * operands for the next layer, and they are contiguous in a row. */
template <typename Format> struct TensorTile {
    using Element = typename Format::Element;
    using Sum = typename Format::Sum;
    static constexpr bool DOUBLE = sizeof(Element) == 8, RESULT_IS_OPERAND = true;
    using Word = std::conditional_t<DOUBLE, double, unsigned>;
    using Run = std::conditional_t<DOUBLE, double2, uint2>;
    static constexpr int PER_WORD = sizeof(Word) / sizeof(Element), ROWS = 16, WIDTH = 8 * PER_WORD;
    static constexpr int MMAS = WIDTH / 8, RESULTS = 4 * MMAS, ARCHITECTURE = Format::ARCHITECTURE;
    using Operand = std::conditional_t<DOUBLE, Doubles, uint4>; /* x and z are of row g, y and w of row g + 8 */
    using Result = Operand;
    using Weights = Several<Run, MMAS>;
    using Sums = Several<Sum, RESULTS>; /* [4m + 2r + j] is element 2m + j of the run in row g + 8r */

    DEVICE Weights read_weights(const Element *tile) {
        return read_share<Weights>(tile);
    }

    DEVICE unsigned start_of_run(unsigned corner, unsigned pitch) {
        return corner + lane() / 4 * pitch + lane() % 4 * (WIDTH / 4);
    }

    DEVICE Operand load_operand(const Element *matrix, unsigned corner, unsigned pitch) {
        const Element *run = matrix + start_of_run(corner, pitch);
        Run upper = *reinterpret_cast<const Run *>(run), lower = *reinterpret_cast<const Run *>(run + 8 * pitch);
        return {upper.x, lower.x, upper.y, lower.y};
    }

    DEVICE void multiply(Sums &sums, const Operand &operand, const Weights &weights) {
#pragma unroll
        for (int m = 0; m < MMAS; m++)
            Format::multiply(reinterpret_cast<Sum(&)[4]>(sums[4 * m]), operand, weights[m].x, weights[m].y);
    }

    DEVICE void gather(Sums &) {}

    DEVICE Result activate(const Sums &sums) {
        auto word = [&](int lower, int second) {
            Sum of_word[PER_WORD];
#pragma unroll
            for (int i = 0, element = second * PER_WORD; i < PER_WORD; i++, element++)
                of_word[i] = sums[element / 2 * 4 + 2 * lower + element % 2];
            return Format::activate_word(of_word);
        };
        return {word(0, 0), word(1, 0), word(0, 1), word(1, 1)};
    }

    DEVICE void store_result(Element *matrix, unsigned corner, unsigned pitch, const Result &result) {
        Element *run = matrix + start_of_run(corner, pitch);
        *reinterpret_cast<Run *>(run) = {result.x, result.z};
        *reinterpret_cast<Run *>(run + 8 * pitch) = {result.y, result.w};
    }

    DEVICE Result load_result(const Element *matrix, unsigned corner, unsigned pitch) {
        return load_operand(matrix, corner, pitch);
    }

    /* Calls put(place, vector) for each of the lane's vectors. */
    template <typename Put> DEVICE void publish(Element *tile, const Result &result, Put put) {
        auto vectors = same_bits<Several<uint4, sizeof result / 16>>(result);
#pragma unroll
        for (int i = 0; i < sizeof result / 16; i++)
            put(reinterpret_cast<uint4 *>(tile) + 32 * i + lane(), vectors[i]);
    }

    DEVICE Operand read_operand(const Element *tile) {
        return read_share<Operand>(tile);
    }
};

/* fp32 on the ordinary units. Lane 4p + q multiplies terms 2p and 2p + 1 of every row with a quad of columns, 4q to
 * 4q + 3. Eight lanes so have parts of the same sums. Each takes the rows in an order of its own, in which those that
 * it will keep come first, so gathering them needs no selection. */
template <int ROWS_> struct FmaTile {
    using Element = float;
    using Sum = float;
    static constexpr bool RESULT_IS_OPERAND = false;
    static constexpr int ROWS = ROWS_, WIDTH = MATMUL_TILE, KEPT_ROWS = (ROWS + 7) / 8, RESULTS = 4 * KEPT_ROWS;
    static constexpr int ARCHITECTURE = 0;
    using Operand = Several<float2, ROWS>;
    using Result = Several<float4, KEPT_ROWS>;
    using Weights = Several<float, 8>;
    using Sums = Several<float, 4 * ROWS>;

    DEVICE unsigned row(int turn) {
        return lane() / 4 * ROWS / 8 ^ turn;
    }

    /* With fewer than eight rows, several lanes end with the same results. */
    DEVICE bool is_first_to_keep() {
        return lane() / 4 * ROWS % 8 == 0;
    }

    DEVICE Weights read_weights(const float *tile) {
        return read_share<Weights>(tile);
    }

    DEVICE Operand load_operand(const float *matrix, unsigned corner, unsigned pitch) {
        Operand operand;
#pragma unroll
        for (int i = 0; i < ROWS; i++)
            operand[i] = reinterpret_cast<const float2 *>(matrix + corner + row(i) * pitch)[lane() / 4];
        return operand;
    }

    DEVICE void multiply(Sums &sums, const Operand &operand, const Weights &weights) {
#pragma unroll
        for (int i = 0; i < 4 * ROWS; i++)
            sums[i] = fmaf(operand[i / 4].y, weights[4 + i % 4], fmaf(operand[i / 4].x, weights[i % 4], sums[i]));
    }

    /* Lanes whose p is APART swap half of their rows, or add up the one that is left. */
    template <int APART = 4> DEVICE void gather(Sums &sums) {
        constexpr int GIVEN = APART * ROWS / 8 * 4;
#pragma unroll
        for (int i = 0; i < (GIVEN ? GIVEN : 4); i++)
            sums[i] += __shfl_xor_sync(~0U, sums[GIVEN + i], 4 * APART);
        if constexpr (APART > 1)
            gather<APART / 2>(sums);
    }

    DEVICE Result activate(const Sums &sums) {
        Several<float, RESULTS> result;
#pragma unroll
        for (int i = 0; i < RESULTS; i++)
            result[i] = relu(sums[i]);
        return same_bits<Result>(result);
    }

    DEVICE void store_result(float *matrix, unsigned corner, unsigned pitch, const Result &result) {
#pragma unroll
        for (int i = 0; i < KEPT_ROWS; i++)
            if (is_first_to_keep())
                reinterpret_cast<float4 *>(matrix + corner + row(i) * pitch)[lane() % 4] = result[i];
    }

    DEVICE Result load_result(const float *matrix, unsigned corner, unsigned pitch) {
        Result result;
#pragma unroll
        for (int i = 0; i < KEPT_ROWS; i++)
            result[i] = reinterpret_cast<const float4 *>(matrix + corner + row(i) * pitch)[lane() % 4];
        return result;
    }

    template <typename Put> DEVICE void publish(float *tile, const Result &result, Put put) {
#pragma unroll
        for (int i = 0; i < KEPT_ROWS; i++)
            if (is_first_to_keep())
                put(reinterpret_cast<uint4 *>(tile + row(i) * WIDTH) + lane() % 4, same_bits<uint4>(result[i]));
    }

    DEVICE Operand read_operand(const float *tile) {
        return load_operand(tile, 0, WIDTH);
    }
};

template <typename Format, int FMA_ROWS>
using TileOf = std::conditional_t<std::is_same_v<Format, Fp32>, FmaTile<FMA_ROWS>, TensorTile<Format>>;

/* What matmul_side() gives up to MATMUL_MAX_TUNED_SIDE. For int8 it gives neither 16 nor 48. */
constexpr int TUNED_SIDES[] = {16, 32, 48, 64, 96, 128, 192, MATMUL_MAX_TUNED_SIDE};

/* How a family of kernels is tuned: a row for each format, in the order below, and a column for each of those sides. */
template <typename Plan> using Plans = Plan[5][sizeof TUNED_SIDES / sizeof *TUNED_SIDES];

template <typename Format, typename Plan> constexpr Plan plan_for(const Plans<Plan> &plans, int side) {
    int column = 0;
    while (TUNED_SIDES[column] < side)
        column++;
    return plans[sizeof(typename Format::Element) == 2 ? 0
                 : std::is_same_v<Format, Tf32>        ? 1
                 : std::is_same_v<Format, Fp64>        ? 2
                 : std::is_same_v<Format, Int8>        ? 3
                                                       : 4][column];
}

/* Calls describe() with the format of a type, and with one of those sides as a constant, so that loops unroll. */
template <int INDEX = 0, typename Describe>
lt_kernel with_format_and_side(MatmulType type, int side, Describe describe) {
    constexpr int SIDE = TUNED_SIDES[INDEX];
    if constexpr (SIDE < MATMUL_MAX_TUNED_SIDE)
        if (side > SIDE)
            return with_format_and_side<INDEX + 1>(type, side, describe);
    return with_format(type, [&](auto format) {
        lt_kernel kernel = {};
        if constexpr (SIDE % TileOf<decltype(format), 1>::WIDTH == 0)
            kernel = describe(format, std::integral_constant<int, SIDE>());
        return kernel;
    });
}
