/* Independent products of the largest side. So few fit an SM that memory would idle while they are multiplied, so a
 * block stays, and fetches what it needs next meanwhile. */
#include "launchtax_stamp.cuh"
#include "matmul/batch.cuh"

DEVICE void start_copy(void *shared, const void *global) {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"((uint32_t)__cvta_generic_to_shared(shared)),
                 "l"(global)
                 : "memory");
#endif
}

DEVICE void wait_for_copies() {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}

/* Two warps share 16 rows. */
template <typename Format, int TILES>
__global__ void __launch_bounds__(64 * TILES) matmul_batch_resident_mma(lt_stamp *stamp, MatmulArguments job) {
    LT_STAMP_1D(stamp);
    constexpr int SIDE = TILES * MATMUL_TILE, ACROSS = 2 * TILES, OWN = TILES / 2, MATRIX = SIDE * PITCH<TILES>;
    extern __shared__ uint4 shared[];
    int lane = threadIdx.x % 32, first_row = threadIdx.x / 32 % TILES * MATMUL_TILE;
    int first_vector = threadIdx.x / 32 / TILES * TILES;
    int within_tile = lane % 16 * PITCH<TILES> + lane / 16;
    auto fetch = [&](size_t product, uint4 *to) {
#pragma unroll
        for (int i = 0; i < OWN; i++) {
            int at = i * 64 * TILES + threadIdx.x, place = at / ACROSS * PITCH<TILES> + at % ACROSS;
            start_copy(to + place, static_cast<const uint4 *>(job.input) + product * SIDE * ACROSS + at);
            start_copy(to + MATRIX + place, static_cast<const uint4 *>(job.weights) + product * SIDE * ACROSS + at);
        }
    };
    fetch(blockIdx.x, shared);
    for (size_t product = blockIdx.x, buffer = 0; product < job.products; product += gridDim.x, buffer ^= 1) {
        wait_for_copies();
        __syncthreads();
        if (product + gridDim.x < job.products)
            fetch(product + gridDim.x, shared + 2 * MATRIX * (buffer ^ 1));
        uint4 *rows = shared + 2 * MATRIX * buffer + first_row * PITCH<TILES>, a[TILES];
        const uint4 *weights = shared + 2 * MATRIX * buffer + MATRIX + first_vector + within_tile;
#pragma unroll
        for (int k = 0; k < TILES; k++)
            a[k] = load_matrices<false>(rows + within_tile + 2 * k);
        __syncthreads();
        Accumulator<Format> sums[OWN];
#pragma unroll
        for (int i = 0; i < TILES * OWN; i++)
            sums[i % OWN].add_product(
                a[i / OWN], load_matrices<true>(weights + i / OWN * MATMUL_TILE * PITCH<TILES> + 2 * (i % OWN)));
#pragma unroll
        for (int i = 0; i < OWN; i++)
            store_fragment(rows + first_vector + 2 * i, PITCH<TILES>, sums[i].fragment());
        __syncwarp();
#pragma unroll
        for (int i = 0; i < OWN; i++) {
            int row = (32 * i + lane) / TILES, vector = first_vector + (32 * i + lane) % TILES;
            static_cast<uint4 *>(job.output)[(product * SIDE + first_row + row) * ACROSS + vector] =
                rows[row * PITCH<TILES> + vector];
        }
    }
}

/* The more sums a thread holds, the less it reads for each. */
struct Fp32Shape : SlabShape<MATMUL_MAX_BATCH_SIDE, 16, 2, 8> {
    static constexpr int PER_SM = 2; /* so that one block multiplies while the other stores */
};

/* A block's steps go through the slabs of one product, and on to those of its next. */
DEVICE void fetch_slab(Fp32Shape::Slab *slabs, const MatmulArguments &job, unsigned step) {
    using S = Fp32Shape;
    constexpr int ROWS_AT_ONCE = S::THREADS / S::DEPTH;
    unsigned product = blockIdx.x + step / S::SLABS * gridDim.x, depth = step % S::SLABS * S::DEPTH;
    if (product >= job.products)
        return;
    S::Slab &slab = slabs[step % 2];
    size_t first = (size_t)product * S::SIDE * S::ACROSS;
    unsigned row = threadIdx.x / S::DEPTH, quad = threadIdx.x % S::DEPTH;
    const auto *input = static_cast<const float4 *>(job.input) + first + depth + row * S::ACROSS + quad;
    const auto *weights = static_cast<const float4 *>(job.weights) + first + depth * S::SIDE + threadIdx.x;
#pragma unroll
    for (int i = 0; i < S::LOADS; i++) {
        start_copy(&slab.input[i * ROWS_AT_ONCE + row][quad], input + i * ROWS_AT_ONCE * S::ACROSS);
        start_copy(reinterpret_cast<float4 *>(slab.weights) + i * S::THREADS + threadIdx.x, weights + i * S::THREADS);
    }
}

DEVICE void add_slab(float4 (&sums)[Fp32Shape::ROWS][Fp32Shape::QUADS], const Fp32Shape::Slab &slab, int row,
                     int quad) {
    using S = Fp32Shape;
#pragma unroll 2
    for (int k = 0; k < S::DEPTH; k++) {
        float4 factors[S::ROWS];
#pragma unroll
        for (int i = 0; i < S::ROWS; i++)
            factors[i] = slab.input[row + i * S::DOWN][k];
#pragma unroll
        for (int j = 0; j < 4 * S::QUADS; j++) {
            float4 terms = slab.weights[4 * k + j / S::QUADS][quad + j % S::QUADS * S::ALONG];
#pragma unroll
            for (int i = 0; i < S::ROWS; i++) {
                const float each[] = {factors[i].x, factors[i].y, factors[i].z, factors[i].w};
                add_multiple(sums[i][j % S::QUADS], each[j / S::QUADS], terms);
            }
        }
    }
}

__global__ void __launch_bounds__(Fp32Shape::THREADS, Fp32Shape::PER_SM)
    matmul_batch_resident_fp32(lt_stamp *stamp, MatmulArguments job) {
    LT_STAMP_1D(stamp);
    using S = Fp32Shape;
    extern __shared__ uint4 shared[];
    auto *slabs = reinterpret_cast<S::Slab *>(shared);
    int row = threadIdx.x / S::ALONG, quad = threadIdx.x % S::ALONG;
    fetch_slab(slabs, job, 0);
    for (unsigned product = blockIdx.x, step = 0; product < job.products; product += gridDim.x) {
        float4 sums[S::ROWS][S::QUADS] = {};
#pragma unroll 1
        for (int slab = 0; slab < S::SLABS; slab++, step++) {
            wait_for_copies();
            __syncthreads();
            fetch_slab(slabs, job, step + 1);
            add_slab(sums, slabs[step % 2], row, quad);
        }
        float4 *output = static_cast<float4 *>(job.output) + (size_t)product * S::SIDE * S::ACROSS;
#pragma unroll
        for (int i = 0; i < S::ROWS * S::QUADS; i++)
            output[(row + i / S::QUADS * S::DOWN) * S::ACROSS + quad + i % S::QUADS * S::ALONG] =
                sums[i / S::QUADS][i % S::QUADS];
    }
}

lt_kernel matmul_resident_batch_launch(MatmulType type, unsigned count, unsigned sm_count) {
    constexpr int TILES = MATMUL_MAX_BATCH_SIDE / MATMUL_TILE;
    unsigned places = sm_count * (type == MATMUL_FP32 ? Fp32Shape::PER_SM : 1), each = (count + places - 1) / places;
    unsigned blocks = (count + each - 1) / each; /* the fewest that need no more turns */
    if (type == MATMUL_FP32)
        return {(const void *)matmul_batch_resident_fp32,
                blocks,
                Fp32Shape::THREADS,
                2 * sizeof(Fp32Shape::Slab),
                0,
                MATMUL_MMA_ARCHITECTURE};
    return with_half_format(type, [&](auto format) -> lt_kernel {
        return {(const void *)matmul_batch_resident_mma<decltype(format), TILES>, blocks, 64 * TILES,
                4 * MATMUL_MAX_BATCH_SIDE * PITCH<TILES> * sizeof(uint4),         0,      MATMUL_MMA_ARCHITECTURE};
    });
}
