/* Builds the tables. Each function is one block's share of a stage, and leaves its shared memory free for reuse only
 * after the caller's next barrier. */
#pragma once

#include "encoder/chacha8.h"
#include "encoder/launches.h"
#include "encoder/matching.h"
#include "encoder/proofs.h"

constexpr int THREADS = 256;
constexpr int FIRST_TILE = 1024; /* entries of table 1 to a block; a whole number of ChaCha blocks for any k */

struct FirstTableMemory {
    uint32_t stream[FIRST_TILE * MAX_K / 32 + 1];
};

struct MatchMemory {
    Entry left[SLOTS], right[SLOTS];
    alignas(16) uint32_t map[CELL_MAP_WORDS];
    uint32_t chain_heads[SLOTS]; /* right slots by cell % SLOTS; SLOTS ends a chain */
    uint16_t chain_links[SLOTS];
    uint16_t hits[SLOTS];  /* left slot * 64 + m */
    uint32_t pairs[SLOTS]; /* left slot * SLOTS + right slot */
    uint32_t hit_count, pair_count;
};

__device__ __forceinline__ uint32_t *bucket_counter(const EncoderLane &lane, int table, uint32_t bucket) {
    return lane.counts + ((table - 1) * BUCKET_COUNT(lane.tables.k) + bucket) * COUNT_STRIDE;
}

__device__ __forceinline__ void insert(const EncoderLane &lane, int table, Value value, uint32_t link) {
    uint32_t bucket = value.y / BUCKET_SPAN, slot = atomicAdd(bucket_counter(lane, table, bucket), 1);
    if (slot < SLOTS)
        store_entry(lane.tables, table, bucket * SLOTS + slot, value, link);
    else
        atomicOr(&lane.output->faults, FAULT_BUCKET_OVERFLOW);
}

__device__ __forceinline__ void build_first_tile(const EncoderLane &lane, uint32_t tile, FirstTableMemory &memory) {
    int k = lane.tables.k;
    uint32_t blocks = FIRST_TILE * k / 512;
    if (threadIdx.x < blocks)
        chacha8_block(lane.input->seed, tile * blocks + threadIdx.x, memory.stream + 16 * threadIdx.x);
    __syncthreads();
#pragma unroll
    for (uint32_t i = 0; i < FIRST_TILE / THREADS; i++) {
        uint32_t index = i * THREADS + threadIdx.x;
        insert(lane, 1, first_value(k, tile * FIRST_TILE + index, memory.stream, index * k), 0);
    }
}

/* Keeps the least candidate whatever the order of arrival. */
__device__ __forceinline__ void offer_candidate(const EncoderLane &lane, uint32_t y, uint32_t link) {
    uint32_t s = answered_s_bucket(lane.tables.k, y), s_buckets = 2U << lane.twiddles.lg_record;
    if (s >= s_buckets)
        return;
    unsigned long long mine = make_candidate(y, link), held = atomicCAS(&lane.candidates[s], 0, mine);
    if (held == 0) {
        atomicOr(&lane.answered[s / 32], 1U << s % 32);
        if (lane.tables.k == 15 && s + 256 < s_buckets)
            atomicOr(&lane.answered[(s + 256) / 32], 1U << s % 32);
        return;
    }
    /* Each failed exchange means that a lesser candidate has arrived, so this ends. */
    while (candidate_less(lane.tables, mine, held)) {
        unsigned long long seen = atomicCAS(&lane.candidates[s], held, mine);
        if (seen == held)
            return;
        held = seen;
    }
}

/* Leaves in memory.pairs the matches between `bucket` and the next, of `table`. Returns how many. */
__device__ __forceinline__ uint32_t match_buckets(const EncoderLane &lane, int table, uint32_t bucket,
                                                  MatchMemory &memory) {
    uint32_t left_count = min(*bucket_counter(lane, table, bucket), (uint32_t)SLOTS);
    uint32_t right_count = min(*bucket_counter(lane, table, bucket + 1), (uint32_t)SLOTS);
    const Entry *entries = lane.tables.entries + entry_index(lane.tables.k, table, bucket * SLOTS);
    for (uint32_t i = threadIdx.x; i < CELL_MAP_WORDS / 4; i += THREADS)
        reinterpret_cast<uint4 *>(memory.map)[i] = uint4{};
    for (uint32_t slot = threadIdx.x; slot < SLOTS; slot += THREADS) {
        memory.chain_heads[slot] = SLOTS;
        if (slot < left_count)
            memory.left[slot] = entries[slot];
        if (slot < right_count)
            memory.right[slot] = entries[SLOTS + slot];
    }
    if (threadIdx.x == 0)
        memory.hit_count = memory.pair_count = 0;
    __syncthreads();

    for (uint32_t slot = threadIdx.x; slot < right_count; slot += THREADS) {
        uint32_t cell = entry_cell(memory.right[slot]), index, bit;
        memory.chain_links[slot] = atomicExch(&memory.chain_heads[cell % SLOTS], slot);
#pragma unroll
        for (int mark = 0; mark < CELL_MARKS; mark++) {
            if (cell_mark(cell, mark, &index, &bit)) {
                atomicOr(&memory.map[index], bit);
                atomicOr(&memory.map[index + COLUMNS], bit);
            }
        }
    }
    __syncthreads();

    /* Hits are compacted before they are looked up, and pairs before they are hashed, to keep the warps full. */
#pragma unroll 1
    for (uint32_t slot = threadIdx.x; slot < left_count; slot += THREADS) {
        uint64_t found = probe(memory.map, entry_cell(memory.left[slot]), bucket);
        uint32_t at = found ? atomicAdd(&memory.hit_count, __popcll(found)) : 0;
        for (; found && at < SLOTS; found &= found - 1)
            memory.hits[at++] = slot * 64 + (__ffsll(found) - 1);
    }
    __syncthreads();

    for (uint32_t i = threadIdx.x; i < min(memory.hit_count, (uint32_t)SLOTS); i += THREADS) {
        uint32_t left = memory.hits[i] / 64;
        uint32_t cell = target_cell(entry_cell(memory.left[left]), bucket, memory.hits[i] % 64);
        for (uint32_t right = memory.chain_heads[cell % SLOTS]; right < SLOTS; right = memory.chain_links[right]) {
            if (entry_cell(memory.right[right]) != cell)
                continue;
            uint32_t at = atomicAdd(&memory.pair_count, 1);
            if (at < SLOTS)
                memory.pairs[at] = left * SLOTS + right;
        }
    }
    __syncthreads();
    if (threadIdx.x == 0 && max(memory.hit_count, memory.pair_count) > SLOTS)
        atomicOr(&lane.output->faults, FAULT_MATCH_OVERFLOW);
    return min(memory.pair_count, (uint32_t)SLOTS);
}

/* Adds to TABLE the entries whose left child is in `bucket`. */
template <int TABLE>
__device__ __forceinline__ void build_from_bucket(const EncoderLane &lane, uint32_t bucket, MatchMemory &memory) {
    uint32_t count = match_buckets(lane, TABLE - 1, bucket, memory);
#pragma unroll 1
    for (uint32_t i = threadIdx.x; i < count; i += THREADS) {
        uint32_t link = bucket * SLOTS * SLOTS + memory.pairs[i];
        Value left = entry_value(lane.tables, TABLE - 1, link_left(link), memory.left[link / SLOTS % SLOTS]);
        Value right = entry_value(lane.tables, TABLE - 1, link_right(link), memory.right[link % SLOTS]);
        uint32_t words[MESSAGE_WORDS];
        pair_message(lane.tables.k, TABLE, left, right, words);
        hash_message(words, message_bytes(lane.tables.k, TABLE));
        Value value = pair_value(lane.tables.k, TABLE, left, right, words);
        if (TABLE == 7)
            offer_candidate(lane, value.y, link);
        else
            insert(lane, TABLE, value, link);
    }
}
