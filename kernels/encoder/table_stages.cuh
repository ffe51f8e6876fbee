/* Builds the tables. Each function is one block's share of a stage, and leaves its shared memory free for another stage
 * only after the caller's next barrier.
 *
 * Table 1 is limited by its scattered stores, in the L2 cache. The others are limited by the logic pipe, which matching
 * and hashing both need, so the two overlap little. By calculation, a mainnet record's 6.4 million hashes and 403
 * million look-ups occupy that pipe of an H200 for 0.21 ms, which is the floor of this design. */
#pragma once

#include "encoder/bucket_pairs.cuh"
#include "encoder/chacha8.h"
#include "encoder/proofs.h"

constexpr int FIRST_TILE = 1024; /* entries of table 1 to a block; a whole number of ChaCha blocks for any k */

struct FirstTableMemory {
    uint32_t stream[FIRST_TILE * MAX_K / 32 + 1];
};

__device__ __forceinline__ void insert(const EncoderLane &lane, int table, Value value, uint32_t link) {
    uint32_t bucket = value.y / BUCKET_SPAN, slot = atomicAdd(bucket_counter(lane, table, bucket), 1);
    if (slot < ROOM)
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

__device__ __forceinline__ Value stored_value(const Tables &tables, int table, uint32_t position) {
    return entry_value(tables, table, position, tables.entries[entry_index(tables.k, table, position)]);
}

/* Adds to TABLE an entry for each of the `count` pairs that match_buckets() has left. */
template <int TABLE, int MULTIPLIED>
__device__ __forceinline__ void add_pairs(const EncoderLane &lane, uint32_t bucket, uint32_t count,
                                          const MatchMemory &memory) {
#pragma unroll 1
    for (uint32_t i = threadIdx.x; i < count; i += THREADS) {
        uint32_t slots = slots_of_pair(memory, i, bucket), link = bucket * SLOTS * SLOTS + slots;
        Value left = stored_value(lane.tables, TABLE - 1, link_left(link));
        Value right = stored_value(lane.tables, TABLE - 1, (bucket + 1) * SLOTS + slots % SLOTS);
        uint32_t words[MESSAGE_WORDS];
        pair_message(lane.tables.k, TABLE, left, right, words);
        hash_message(words, message_bytes(lane.tables.k, TABLE), MULTIPLIED);
        Value value = pair_value(lane.tables.k, TABLE, left, right, words);
        if (TABLE == 7)
            offer_candidate(lane, value.y, link);
        else
            insert(lane, TABLE, value, link);
    }
}

/* Adds to TABLE the entries whose left child is in `bucket`. */
template <int TABLE, int MULTIPLIED>
__device__ __forceinline__ void build_from_bucket(const EncoderLane &lane, uint32_t bucket, MatchMemory &memory) {
    add_pairs<TABLE, MULTIPLIED>(lane, bucket, match_buckets(lane, TABLE - 1, bucket, memory, [] {}), memory);
}
