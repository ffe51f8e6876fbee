/* From the CPU's tables to the masks of a record. */
#include "encoder/cpu_tables.h"

#include <string.h>

enum {
    LEAVES = 64,
    PROOF_WORDS = 48, /* three blocks of BLAKE3 */
    GROUP = 32,       /* proofs that are traced together, so that their cache misses overlap */
};

/* Replaces each of `count` numbers in `table` with those of its two children. */
static void descend(const CpuTables *tables, int table, uint32_t *numbers, size_t count) {
    const Node *nodes = tables->nodes[table];
    for (size_t i = count; i-- > 0;)
        memcpy(numbers + 2 * i, nodes[numbers[i]].children, 2 * sizeof *numbers);
}

static void pack_proof(int k, const uint32_t leaves[LEAVES], uint32_t *proof) {
    uint64_t pending = 0;
    for (int i = 0, bits = 0; i < LEAVES; i++) {
        pending = pending << k | leaves[i];
        bits += k;
        if (bits >= 32) {
            bits -= 32;
            *proof++ = swap_bytes((uint32_t)(pending >> bits));
        }
    }
}

static void mask_group(const CpuTables *tables, const CpuPath *path, const uint32_t *s_buckets, size_t count,
                       uint32_t (*masks)[8]) {
    uint32_t numbers[GROUP * LEAVES], proofs[GROUP][PROOF_WORDS] = {0}, key[8], digests[GROUP][8];
    for (size_t i = 0; i < count; i++)
        memcpy(numbers + 2 * i, tables->candidates[s_buckets[i]].children, 2 * sizeof *numbers);
    for (int table = STORED_TABLES; table > 1; table--)
        descend(tables, table, numbers, count << (7 - table));
    for (size_t i = 0; i < count; i++)
        pack_proof(tables->k, numbers + i * LEAVES, proofs[i]);
    blake3_initial(key);
    path->hash_messages(&(Messages){key, (const uint8_t *)proofs, count, sizeof *proofs, 8 * (size_t)tables->k,
                                    .first_flags = BLAKE3_CHUNK_START, .last_flags = BLAKE3_CHUNK_END | BLAKE3_ROOT},
                        digests);
    for (size_t i = 0; i < count; i++)
        memcpy(masks[s_buckets[i]], digests[i], sizeof *digests);
}

void cpu_masks_compute(const CpuTables *tables, const CpuPath *path, size_t wanted, uint32_t (*masks)[8]) {
    for (size_t s = 0, done = 0; s < tables->s_buckets && done < wanted; done += GROUP) {
        uint32_t group[GROUP];
        size_t count = 0;
        for (; s < tables->s_buckets && count < GROUP; s++) {
            group[count] = (uint32_t)s;
            count += tables->candidates[s].y != NO_CANDIDATE;
        }
        mask_group(tables, path, group, count, masks);
    }
}
