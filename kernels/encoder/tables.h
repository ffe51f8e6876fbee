/* The entries of the seven tables: how they are made and how they are stored. docs/encoder.md has the rules.
 *
 * Nothing is sorted. A new entry takes the next slot of its bucket, and order matters only in ties (proofs.h). */
#pragma once

#include "encoder/blake3.h"

enum {
    MIN_K = 15,
    MAX_K = 21,
    MAINNET_K = 20,
    ROWS = 119,
    COLUMNS = 127,
    BUCKET_SPAN = ROWS * COLUMNS,
    SLOT_BITS = 9,
    SLOTS = 1 << SLOT_BITS, /* room in a bucket, and for the matches between two buckets */
    CELL_BITS = 14,
    CELL_MASK = (1 << CELL_BITS) - 1,
    STORED_TABLES = 6, /* of table 7 only the best candidate for each challenge is kept */
};

/* How many of the SLOTS may be filled. No known seed overflows them all, so the tests build an encoder with less. */
#ifndef ROOM
#define ROOM SLOTS
#endif

/* An entry as the rules see it. Bit strings start at the top bit of word 0 and are padded with zeros. */
typedef struct {
    uint32_t y;
    uint32_t meta[3];
} Value;

/* An entry as stored, so that hashing a match gathers nothing. Its position is bucket * SLOTS + slot. */
typedef struct __attribute__((aligned(16))) {
    uint32_t meta[2];
    uint32_t tail; /* 18 more bits of meta, then the cell: row * 128 + column */
    uint32_t link; /* the left child's position * SLOTS + the right child's slot */
} Entry;

typedef struct {
    Entry *entries; /* [table - 1][position] */
    uint8_t *spill; /* likewise; the two bits of an 84-bit meta that do not fit an entry. Used at k = 21 only. */
    int k;
} Tables;

#define BUCKET_COUNT(k) (((64U << (k)) + BUCKET_SPAN - 1) / BUCKET_SPAN)

SHARED uint32_t entry_index(int k, int table, uint32_t position) {
    return (uint32_t)(table - 1) * BUCKET_COUNT(k) * SLOTS + position;
}

SHARED int meta_bits(int k, int table) {
    return k * (table == 1 ? 1 : table == 2 || table == 6 ? 2 : table == 5 ? 3 : table == 7 ? 0 : 4);
}

SHARED bool meta_spills(int k, int table) {
    return meta_bits(k, table) > 96 - CELL_BITS;
}

SHARED uint32_t entry_cell(Entry entry) {
    return entry.tail & CELL_MASK;
}

SHARED uint32_t link_left(uint32_t link) {
    return link >> SLOT_BITS;
}

SHARED uint32_t link_right(uint32_t link) {
    return ((link >> (2 * SLOT_BITS)) + 1) * SLOTS + link % SLOTS;
}

SHARED void store_entry(Tables tables, int table, uint32_t position, Value value, uint32_t link) {
    uint32_t offset = value.y % BUCKET_SPAN, cell = offset + offset / COLUMNS;
    Entry entry = {{value.meta[0], value.meta[1]}, (value.meta[2] & ~(uint32_t)CELL_MASK) | cell, link};
    uint32_t index = entry_index(tables.k, table, position);
    tables.entries[index] = entry;
    if (meta_spills(tables.k, table))
        tables.spill[index] = (uint8_t)((value.meta[2] & CELL_MASK) >> (CELL_BITS - 2));
}

/* Keeps the first `bits` bits. A known width lets the compiler drop the words past it. */
SHARED void truncate_meta(uint32_t meta[3], int bits) {
    UNROLL
    for (int i = 0; i < 3; i++) {
        int kept = bits - 32 * i;
        meta[i] &= kept >= 32 ? ~0U : kept <= 0 ? 0 : ~0U << (32 - kept);
    }
}

SHARED Value entry_value(Tables tables, int table, uint32_t position, Entry entry) {
    uint32_t cell = entry_cell(entry);
    Value value = {position / SLOTS * BUCKET_SPAN + cell - cell / 128,
                   {entry.meta[0], entry.meta[1], entry.tail & ~(uint32_t)CELL_MASK}};
    if (meta_spills(tables.k, table))
        value.meta[2] |= (uint32_t)tables.spill[entry_index(tables.k, table, position)] << (CELL_BITS - 2);
    truncate_meta(value.meta, meta_bits(tables.k, table));
    return value;
}

/* Word `index` (0 to 3) of a meta that is moved `shift` (0 to 31) bits towards the end. */
SHARED uint32_t shifted_meta_word(const uint32_t meta[3], int index, int shift) {
    return funnel_right(index > 0 ? meta[index - 1] : 0, index < 3 ? meta[index] : 0, shift);
}

/* ORs a meta into a bit string at bit `at`. It compares instead of indexing, which keeps `words` in registers. */
SHARED void place_meta(uint32_t *words, int word_count, const uint32_t meta[3], int at) {
    UNROLL
    for (int j = 0; j < 4; j++) {
        uint32_t part = shifted_meta_word(meta, j, at % 32);
        UNROLL
        for (int i = j; i < word_count; i++)
            words[i] |= i - j == at / 32 ? part : 0;
    }
}

/* The entry of table 1 for `x`, whose k bits of key stream start at bit `at` of `stream`. Reads one word further. */
SHARED Value first_value(int k, uint32_t x, const uint32_t *stream, uint32_t at) {
    uint32_t bits = funnel_left(stream[at / 32], stream[at / 32 + 1], (int)(at % 32)) >> (32 - k);
    Value value = {bits * 64 + (x >> (k - 6)), {x << (32 - k), 0, 0}};
    return value;
}

/* An entry of `table` comes from a matching pair of the table before it, in the three steps below. */
enum { MESSAGE_WORDS = 7, HASH_WORDS = 4 };

SHARED void pair_message(int k, int table, Value left, Value right, uint32_t message[MESSAGE_WORDS]) {
    int y_bits = k + 6, most_words = (MAX_K + 6 + 2 * meta_bits(MAX_K, table - 1) + 31) / 32;
    uint32_t bits[MESSAGE_WORDS] = {left.y << (32 - y_bits)};
    place_meta(bits, most_words, left.meta, y_bits);
    place_meta(bits, most_words, right.meta, y_bits + meta_bits(k, table - 1));
    UNROLL
    for (int i = 0; i < MESSAGE_WORDS; i++)
        message[i] = swap_bytes(bits[i]);
}

SHARED uint32_t message_bytes(int k, int table) {
    return (uint32_t)(k + 6 + 2 * meta_bits(k, table - 1) + 7) / 8;
}

/* Replaces the first HASH_WORDS of a message with those of its hash. blake3.h explains `multiplied`. */
SHARED void hash_message(uint32_t words[MESSAGE_WORDS], uint32_t bytes, int multiplied) {
    uint32_t block[16], state[8];
    UNROLL
    for (int i = 0; i < 16; i++)
        block[i] = i < MESSAGE_WORDS ? words[i] : 0;
    blake3_initial(state);
    blake3_compress_with(state, block, 0, bytes, BLAKE3_CHUNK_START | BLAKE3_CHUNK_END | BLAKE3_ROOT, multiplied);
    UNROLL
    for (int i = 0; i < HASH_WORDS; i++)
        words[i] = state[i];
}

SHARED Value pair_value(int k, int table, Value left, Value right, const uint32_t hash[HASH_WORDS]) {
    Value value = left;
    value.y = swap_bytes(hash[0]) >> (26 - k);
    if (table <= 3) {
        place_meta(value.meta, 3, right.meta, meta_bits(k, table - 1));
        return value;
    }
    UNROLL
    for (int i = 0; i < 3; i++)
        value.meta[i] = funnel_left(swap_bytes(hash[i]), swap_bytes(hash[i + 1]), k + 6);
    truncate_meta(value.meta, meta_bits(k, table));
    return value;
}
