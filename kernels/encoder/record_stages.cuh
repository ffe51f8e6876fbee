/* Extends the record and masks it. Each function is one block's share of a stage, as in table_stages.cuh. */
#pragma once

#include "encoder/table_stages.cuh"

/* Only parity is computed: an inverse transform of size N, a scaling, and a forward transform. A block holds a tile in
 * shared memory, so the stages that reach beyond a contiguous tile are passes of their own, over strided tiles. */
enum Pass { OUTER_INVERSE, INNER, OUTER_FORWARD };
constexpr int LG_TILE = 9;
static_assert(2 * THREADS == 1 << LG_TILE, "a butterfly for each thread");

struct TransformMemory {
    uint32_t limbs[8][1 << LG_TILE];

    __device__ Field load(uint32_t at) const {
        Field value;
#pragma unroll
        for (int i = 0; i < 8; i++)
            value.limbs[i] = limbs[i][at];
        return value;
    }

    __device__ void store(uint32_t at, Field value) {
#pragma unroll
        for (int i = 0; i < 8; i++)
            limbs[i][at] = value.limbs[i];
    }
};

__host__ __device__ constexpr int outer_stages(int lg_record) {
    return lg_record > LG_TILE ? lg_record - LG_TILE : 0;
}

struct Tile {
    uint32_t number;
    int lg_size;
    int strided_bits; /* the top bits of an index within the tile are the top bits of the position in the record */

    __device__ uint32_t position(uint32_t index) const {
        int low_bits = lg_size - strided_bits;
        return (index >> low_bits << lg_size) + (number << low_bits) + index % (1U << low_bits);
    }
};

template <bool INVERSE>
__device__ __forceinline__ void run_stages(const Twiddles &twiddles, Tile tile, int count, TransformMemory &memory) {
#pragma unroll 1
    for (int i = 0; i < count; i++) {
        int bit = INVERSE ? tile.lg_size - 1 - i : tile.lg_size - count + i;
        uint32_t low = (threadIdx.x >> bit << (bit + 1)) + threadIdx.x % (1U << bit), high = low + (1U << bit);
        if (high < 1U << tile.lg_size) {
            Field a = memory.load(low), b = memory.load(high);
            field_butterfly(twiddles, INVERSE, bit + tile.strided_bits, tile.position(low), &a, &b);
            memory.store(low, a);
            memory.store(high, b);
        }
        __syncthreads();
    }
}

template <Pass PASS>
__device__ __forceinline__ void transform_tile(const EncoderLane &lane, uint32_t number, TransformMemory &memory) {
    int outer = outer_stages(lane.twiddles.lg_record);
    Tile tile = {number, lane.twiddles.lg_record - outer, PASS == INNER ? 0 : outer};
    int stages = PASS == INNER ? tile.lg_size : outer;
    uint32_t size = 1U << tile.lg_size;
    bool reads_source = PASS == OUTER_INVERSE || outer == 0;
    for (uint32_t i = threadIdx.x; i < size; i += THREADS) {
        uint32_t at = tile.position(i);
        Field value = reads_source ? field_from_chunk(lane.input->chunks[at]) : lane.parity[at];
        if (reads_source && !field_is_reduced(value))
            atomicOr(&lane.output->faults, FAULT_CHUNK_OUTSIDE_FIELD);
        memory.store(i, value);
    }
    __syncthreads();
    if (PASS != OUTER_FORWARD)
        run_stages<true>(lane.twiddles, tile, stages, memory);
    if (PASS == INNER) {
#pragma unroll 1
        for (uint32_t i = threadIdx.x; i < size; i += THREADS)
            memory.store(i, field_multiply(memory.load(i), lane.twiddles.scales[tile.position(i)]));
        __syncthreads();
    }
    if (PASS != OUTER_INVERSE)
        run_stages<false>(lane.twiddles, tile, stages, memory);
    for (uint32_t i = threadIdx.x; i < size; i += THREADS)
        lane.parity[tile.position(i)] = memory.load(i);
}

struct MaskMemory {
    uint32_t before[THREADS / 32], total[THREADS / 32];
};

/* Writes the chunks and bitmap bits of THREADS s-buckets. A chunk's place follows from how many lower s-buckets have a
 * proof, which each block counts for itself: that is cheaper than a scan in a launch of its own. */
__device__ __forceinline__ void mask_tile(const EncoderLane &lane, uint32_t tile, MaskMemory &memory) {
    uint32_t chunks = 1U << lane.twiddles.lg_record, first_word = tile * (THREADS / 32), before = 0, total = 0;
    for (uint32_t word = threadIdx.x; word < chunks / 16; word += THREADS) {
        uint32_t count = __popc(lane.answered[word]);
        total += count;
        before += word < first_word ? count : 0;
    }
    before = sum_of_warp(before);
    total = sum_of_warp(total);
    if (threadIdx.x % 32 == 0) {
        memory.before[threadIdx.x / 32] = before;
        memory.total[threadIdx.x / 32] = total;
    }
    __syncthreads();
    uint32_t s = tile * THREADS + threadIdx.x;
    if (s >= 2 * chunks)
        return;

    uint32_t answered = lane.answered[s / 32], rank = __popc(answered & ((1U << s % 32) - 1)), proofs = 0;
    for (uint32_t warp = 0; warp < THREADS / 32; warp++) {
        rank += memory.before[warp] + (first_word + warp < s / 32 ? __popc(lane.answered[first_word + warp]) : 0);
        proofs += memory.total[warp];
    }
    bool has_proof = answered >> s % 32 & 1;
    uint32_t place = has_proof ? rank : proofs + (s - rank);
    uint32_t masked = __ballot_sync(~0U, has_proof && place < chunks);
    if (s % 32 == 0)
        reinterpret_cast<uint32_t *>(RECORD_BITMAP(lane.output, lane.twiddles.lg_record))[s / 32] = masked;
    if (place >= chunks)
        return;

    uint32_t mask[8] = {};
    if (has_proof)
        proof_mask(lane.tables, lane.candidates[candidate_index(lane.tables.k, s)], mask);
    Chunk chunk = s % 2 ? field_to_chunk(lane.parity[s / 2]) : lane.input->chunks[s / 2];
#pragma unroll
    for (int i = 0; i < 8; i++)
        chunk.words[i] ^= mask[i];
    lane.output->chunks[place] = chunk;
}

__host__ __device__ constexpr uint32_t mask_tiles(int lg_record) {
    return ((2U << lg_record) + THREADS - 1) / THREADS;
}

/* For a kernel that runs every stage. */
union StageMemory {
    FirstTableMemory first;
    MatchMemory match;
    TransformMemory transform;
    MaskMemory mask;
};

/* Kernels are built twice: for mainnet, where a constant k folds the bit packing away, and for ANY_K. */
constexpr int ANY_K = 0;

template <int K> __device__ __forceinline__ EncoderLane specialise(EncoderLane lane) {
    if (K != ANY_K)
        lane.tables.k = K;
    __builtin_assume(lane.tables.k >= MIN_K && lane.tables.k <= MAX_K);
    return lane;
}
