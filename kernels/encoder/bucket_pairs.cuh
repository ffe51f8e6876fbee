/* One block finds the matching pairs between a bucket and the next, in shared memory. Hits are compacted before they
 * are looked up and hashed, which keeps the warps full. */
#pragma once

#include "encoder/launches.h"
#include "encoder/matching.h"

constexpr int THREADS = 256, WARPS = THREADS / 32;
/* The registers are held to this many resident blocks. The second is for a kernel that builds one table of mainnet. */
#if __CUDA_ARCH__ == 900 || __CUDA_ARCH__ / 100 == 10
constexpr int BLOCKS_AN_SM = 6, LEAN_BLOCKS_AN_SM = 8;
#elif __CUDA_ARCH__ == 800
constexpr int BLOCKS_AN_SM = 5, LEAN_BLOCKS_AN_SM = 6;
#else
constexpr int BLOCKS_AN_SM = 3, LEAN_BLOCKS_AN_SM = 3;
#endif
constexpr int CHAINS = 1024;

/* A node stands for an entry, as cell * SLOTS + slot. A twin is a right entry whose cell another has marked already.
 * There are about two in a bucket, and their nodes and pairs carry this flag. */
constexpr uint32_t TWIN = 1U << 31;

struct MatchMemory {
    /* Nothing reads these after match_buckets(), so a warp may clear them for its next bucket while others hash. */
    struct alignas(16) Cleared {
        uint32_t map[CELL_MAP_WORDS];
        uint32_t bank_counts[32];
        uint32_t unseated_count, first_twin;
    } cleared;

    /* Right nodes: the first for each cell % CHAINS, and the next for each slot. A chain is searched only for a cell
     * that is in it, so it needs no end and no clearing. The twins have a chain of their own, which 0 ends. */
    uint32_t chains[CHAINS], next[SLOTS];

    /* Left nodes: a seat for each thread, and then those that found their seats taken. */
    uint32_t seats[THREADS + SLOTS];

    /* Left node * 64 + m, or TWIN + left slot * SLOTS + right slot. */
    uint32_t pairs[SLOTS], pair_count;
};

__device__ __forceinline__ uint32_t sum_of_warp(uint32_t value) {
#if __CUDA_ARCH__ >= 800
    return __reduce_add_sync(~0U, value);
#else
    for (int distance = 16; distance > 0; distance /= 2)
        value += __shfl_xor_sync(~0U, value, distance);
    return value;
#endif
}

__device__ __forceinline__ uint32_t *bucket_counter(const EncoderLane &lane, int table, uint32_t bucket) {
    return lane.counts + ((table - 1) * BUCKET_COUNT(lane.tables.k) + bucket) * COUNT_STRIDE;
}

__device__ __forceinline__ void clear_match_memory(MatchMemory &memory) {
    constexpr uint32_t QUADS = sizeof memory.cleared / sizeof(uint4);
#pragma unroll
    for (uint32_t first = 0; first < QUADS; first += THREADS)
        if (first + threadIdx.x < QUADS)
            reinterpret_cast<uint4 *>(&memory.cleared)[first + threadIdx.x] = uint4{};
}

__device__ __forceinline__ void add_right(MatchMemory &memory, uint32_t slot, Entry entry) {
    uint32_t cell = entry_cell(entry), index, bit;
    cell_mark(cell, 0, &index, &bit); /* every cell has this one */
    bool is_twin = atomicOr(&memory.cleared.map[index], bit) & bit;
    atomicOr(&memory.cleared.map[index + COLUMNS], bit);
#pragma unroll
    for (int mark = 1; mark < CELL_MARKS; mark++) {
        if (cell_mark(cell, mark, &index, &bit)) {
            atomicOr(&memory.cleared.map[index], bit);
            atomicOr(&memory.cleared.map[index + COLUMNS], bit);
        }
    }
    uint32_t *chain = is_twin ? &memory.cleared.first_twin : &memory.chains[cell % CHAINS];
    memory.next[slot] = atomicExch(chain, cell * SLOTS + slot + (is_twin ? TWIN : 0));
}

/* All 64 probes of an entry fall in banks that follow from its column. Seating it in the lane of that bank spares most
 * bank conflicts, which would otherwise be the largest cost of matching. */
__device__ __forceinline__ void add_left(MatchMemory &memory, uint32_t slot, Entry entry) {
    uint32_t cell = entry_cell(entry), warp = atomicAdd(&memory.cleared.bank_counts[cell % 32], 1);
    if (warp < WARPS)
        memory.seats[warp * 32 + cell % 32] = cell * SLOTS + slot;
    else
        memory.seats[THREADS + atomicAdd(&memory.cleared.unseated_count, 1)] = cell * SLOTS + slot;
}

/* A hit leads to one entry of its cell, so the twins are tried one by one. Few get past the test of their row. */
__device__ __forceinline__ void pair_with_twins(MatchMemory &memory, uint32_t left, uint64_t found, uint32_t bucket) {
#pragma unroll 1
    for (uint32_t twin = memory.cleared.first_twin; twin; twin = memory.next[twin % SLOTS]) {
        uint32_t cell = twin / SLOTS & CELL_MASK, rows = cell / 128 - left / SLOTS / 128, m = min(rows, rows + ROWS);
        uint64_t from_m;
        asm("shr.b64 %0, %1, %2;" : "=l"(from_m) : "l"(found), "r"(m)); /* unlike C's shift, it gives 0 past 63 */
        if (from_m & 1) {
            asm volatile(""); /* or the compiler would merge the two tests */
            uint32_t at = target_cell(left / SLOTS, bucket, m) == cell ? atomicAdd(&memory.pair_count, 1) : ROOM;
            if (at < ROOM)
                memory.pairs[at] = TWIN + left % SLOTS * SLOTS + twin % SLOTS;
        }
    }
}

__device__ __forceinline__ void record_hits(MatchMemory &memory, uint32_t left, uint32_t bucket) {
    uint64_t found = probe(memory.cleared.map, left / SLOTS, bucket);
    uint32_t count = __popcll(found), at = atomicAdd(&memory.pair_count, count);
    pair_with_twins(memory, left, found, bucket);
    if (at + count > ROOM)
        return;
    uint32_t *hit = memory.pairs + at;
#pragma unroll
    for (uint32_t half = 0; half < 2; half++) {
#pragma unroll 1
        for (uint32_t bits = found >> 32 * half; bits;) {
            uint32_t m = 31 - __clz(bits);
            bits ^= 1U << m;
            *hit++ = left * 64 + 32 * half + m;
        }
    }
}

/* Unseated entries take the free seats from the last one down, so that their bank conflicts gather in few warps. Any
 * that are left over take further turns. */
__device__ __forceinline__ void probe_left_entries(MatchMemory &memory, uint32_t left_count, uint32_t bucket) {
    uint32_t unseated = memory.cleared.unseated_count, free_seats = THREADS - (left_count - unseated);
    uint32_t warp = threadIdx.x / 32, in_bank = memory.cleared.bank_counts[threadIdx.x % 32];
    bool seat_is_free = in_bank <= warp;
    uint32_t free_from_here = sum_of_warp(WARPS - min(max(in_bank, warp + 1), WARPS)) +
                              __popc(__ballot_sync(~0U, seat_is_free) >> threadIdx.x % 32);
    uint32_t at = seat_is_free ? THREADS + free_from_here - 1 : threadIdx.x;
#pragma unroll 1
    for (uint32_t next = THREADS + free_seats + threadIdx.x; at < THREADS + unseated; at = next, next += THREADS)
        record_hits(memory, memory.seats[at], bucket);
}

/* Returns left slot * SLOTS + right slot. */
__device__ __forceinline__ uint32_t slots_of_pair(const MatchMemory &memory, uint32_t at, uint32_t bucket) {
    uint32_t pair = memory.pairs[at], left = pair / 64;
    if (pair & TWIN)
        return pair - TWIN;
    uint32_t cell = target_cell(left / SLOTS, bucket, pair % 64), right = memory.chains[cell % CHAINS];
    while (right / SLOTS != cell)
        right = memory.next[right % SLOTS];
    return left % SLOTS * SLOTS + right % SLOTS;
}

/* Leaves in memory.pairs the matches between `bucket` and the next, of `table`. Returns how many. Every thread
 * calls `meanwhile` between two of its barriers. */
template <typename Errand>
__device__ __forceinline__ uint32_t match_buckets(const EncoderLane &lane, int table, uint32_t bucket,
                                                  MatchMemory &memory, Errand meanwhile) {
    /* The first entries are fetched whether or not they exist, so as not to wait for the counts. */
    const Entry *entries = lane.tables.entries + entry_index(lane.tables.k, table, bucket * SLOTS);
    Entry left = entries[threadIdx.x], right = entries[SLOTS + threadIdx.x];
    uint32_t left_count = min(*bucket_counter(lane, table, bucket), (uint32_t)ROOM);
    uint32_t right_count = min(*bucket_counter(lane, table, bucket + 1), (uint32_t)ROOM);
    clear_match_memory(memory);
    __syncthreads();

    if (threadIdx.x == 0)
        memory.pair_count = 0;
    static_assert(SLOTS == 2 * THREADS, "two slots of a bucket for each thread");
    uint32_t upper = THREADS + threadIdx.x;
    if (threadIdx.x < left_count)
        add_left(memory, threadIdx.x, left);
    if (threadIdx.x < right_count)
        add_right(memory, threadIdx.x, right);
    if (upper < left_count)
        add_left(memory, upper, entries[upper]);
    if (upper < right_count)
        add_right(memory, upper, entries[SLOTS + upper]);
    meanwhile();
    __syncthreads();

    probe_left_entries(memory, left_count, bucket);
    __syncthreads();

    uint32_t pair_count = memory.pair_count;
    if (pair_count <= ROOM)
        return pair_count;
    atomicOr(&lane.output->faults, FAULT_MATCH_OVERFLOW);
    return 0;
}
