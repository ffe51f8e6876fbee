/* From the entries of table 7 to the masks of a record. */
#pragma once

#include "encoder/tables.h"

/* The s-bucket whose challenge an entry of table 7 answers, or a number of 2^16 or more for none. At k = 15 the
 * challenge lacks bit 8 of s, so s + 256 shares it. */
SHARED uint32_t answered_s_bucket(int k, uint32_t y) {
    uint32_t little_endian = (y >> 6) << (32 - k);
    return swap_bytes(little_endian);
}

/* Where the candidate for s is kept. */
SHARED uint32_t candidate_index(int k, uint32_t s) {
    return k == 15 ? s & ~256U : s;
}

/* Never 0, which stands for no candidate. Candidates for one challenge differ only in the low 6 bits of y. */
SHARED uint64_t make_candidate(uint32_t y, uint32_t link) {
    return (uint64_t)(64 + y % 64) << 32 | link;
}

/* Compares two different candidates: by y, then by the left child, or by the right one where the left is shared.
 * Different entries never compare equal, so one path down the tables decides. */
SHARED bool candidate_less(Tables tables, uint64_t first, uint64_t second) {
    if (first >> 32 != second >> 32)
        return first < second;
    uint32_t a = (uint32_t)first, b = (uint32_t)second;
    for (int table = 6;; table--) {
        bool shared = link_left(a) == link_left(b);
        a = shared ? link_right(a) : link_left(a);
        b = shared ? link_right(b) : link_left(b);
        Entry x = tables.entries[entry_index(tables.k, table, a)], y = tables.entries[entry_index(tables.k, table, b)];
        if (a / SLOTS != b / SLOTS)
            return a < b;
        if (entry_cell(x) != entry_cell(y))
            return entry_cell(x) < entry_cell(y);
        if (table == 1)
            return x.meta[0] < y.meta[0];
        a = x.link;
        b = y.link;
    }
}

/* The hash of a candidate's proof. The walk stops at table 3, whose meta is already four x values. */
SHARED void proof_mask(Tables tables, uint64_t candidate, uint32_t mask[8]) {
    int k = tables.k;
    uint32_t links[8] = {(uint32_t)candidate}, proof[48] = {0};
    UNROLL
    for (int table = 6; table > 3; table--) {
        /* From the end, so that each pair of children replaces links already read. */
        UNROLL
        for (int i = 7; i >= 0; i--) {
            if (i >= 2 << (6 - table))
                continue;
            uint32_t position = i % 2 ? link_right(links[i / 2]) : link_left(links[i / 2]);
            links[i] = tables.entries[entry_index(k, table, position)].link;
        }
    }
    UNROLL
    for (int i = 0; i < 16; i++) {
        uint32_t position = i % 2 ? link_right(links[i / 2]) : link_left(links[i / 2]);
        Value leaf = entry_value(tables, 3, position, tables.entries[entry_index(k, 3, position)]);
        UNROLL
        for (int j = 0; j < 4; j++)
            proof[4 * k * i / 32 + j] |= swap_bytes(shifted_meta_word(leaf.meta, j, 4 * k * i % 32));
    }
    blake3_initial(mask);
    UNROLL
    for (int block = 0; block < 3; block++) {
        int rest = 8 * k - 64 * block;
        uint32_t flags = (block == 0 ? BLAKE3_CHUNK_START : 0) | (rest <= 64 ? BLAKE3_CHUNK_END | BLAKE3_ROOT : 0);
        if (rest > 0)
            blake3_compress(mask, &proof[(size_t)block * 16], 0, rest < 64 ? (uint32_t)rest : 64, flags);
    }
}
