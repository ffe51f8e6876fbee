#include "kernel_arithmetic.h"

#include "common/memory.h"
#include "encoder/chacha8.h"
#include "encoder/extension.h"
#include "encoder/matching.h"
#include "encoder/proofs.h"

typedef struct {
    Tables tables;
    uint32_t s_buckets;
    uint32_t *counts;     /* [table - 1][bucket] */
    uint64_t *candidates; /* [s-bucket] */
} Building;

static uint32_t *counts_of(const Building *building, int table) {
    return building->counts + (size_t)(table - 1) * BUCKET_COUNT(building->tables.k);
}

static void insert(const Building *building, int table, Value value, uint32_t link) {
    uint32_t bucket = value.y / BUCKET_SPAN;
    store_entry(building->tables, table, bucket * SLOTS + counts_of(building, table)[bucket]++, value, link);
}

static void build_first_table(const Building *building, const uint32_t seed[8]) {
    int k = building->tables.k;
    size_t blocks = ((size_t)k << k) / 512 + 1;
    AUTO_FREE uint32_t *stream = allocate(blocks, 64);
    for (size_t block = 0; block < blocks; block++)
        chacha8_block(seed, (uint32_t)block, stream + 16 * block);
    for (uint32_t x = 0; x < 1U << k; x++)
        insert(building, 1, first_value(k, x, stream, x * (uint32_t)k), 0);
}

static Value value_at(Tables tables, int table, uint32_t position) {
    return entry_value(tables, table, position, tables.entries[entry_index(tables.k, table, position)]);
}

static void add_pair(const Building *building, int table, uint32_t link) {
    Tables tables = building->tables;
    Value left = value_at(tables, table - 1, link_left(link)), right = value_at(tables, table - 1, link_right(link));
    uint32_t words[MESSAGE_WORDS];
    pair_message(tables.k, table, left, right, words);
    hash_message(words, message_bytes(tables.k, table), table % 5); /* so that every form of the rotation runs */
    Value value = pair_value(tables.k, table, left, right, words);
    uint32_t s = answered_s_bucket(tables.k, value.y);
    uint64_t candidate = make_candidate(value.y, link);
    if (table <= STORED_TABLES)
        insert(building, table, value, link);
    else if (s < building->s_buckets &&
             (!building->candidates[s] || candidate_less(tables, candidate, building->candidates[s])))
        building->candidates[s] = candidate;
}

/* Adds to `table` the matches between `bucket` and the next, of the table before. */
static void match_buckets(const Building *building, int table, uint32_t bucket) {
    const Entry *left = building->tables.entries + entry_index(building->tables.k, table - 1, bucket * SLOTS);
    const uint32_t *counts = counts_of(building, table - 1) + bucket;
    uint32_t map[CELL_MAP_WORDS] = {0}, index = 0, bit = 0;
    uint16_t heads[1 << CELL_BITS] = {0}, chain[SLOTS]; /* the right slots of each cell, plus 1 */
    for (uint32_t slot = 0; slot < counts[1]; slot++) {
        uint32_t cell = entry_cell(left[SLOTS + slot]);
        chain[slot] = heads[cell];
        heads[cell] = (uint16_t)(slot + 1);
        for (int mark = 0; mark < CELL_MARKS; mark++) {
            if (cell_mark(cell, mark, &index, &bit)) {
                map[index] |= bit;
                map[index + COLUMNS] |= bit;
            }
        }
    }
    for (uint32_t slot = 0; slot < counts[0]; slot++) {
        uint32_t cell = entry_cell(left[slot]);
        for (uint64_t found = probe(map, cell, bucket); found; found &= found - 1)
            for (uint32_t next = heads[target_cell(cell, bucket, (uint32_t)__builtin_ctzll(found))]; next;
                 next = chain[next - 1])
                add_pair(building, table, (bucket * SLOTS + slot) * SLOTS + next - 1);
    }
}

static void transform(Twiddles twiddles, bool inverse, Field *values) {
    for (int i = 0; i < twiddles.lg_record; i++) {
        int stage = inverse ? twiddles.lg_record - 1 - i : i;
        for (uint32_t at = 0; at < 1U << twiddles.lg_record; at++)
            if (!(at >> stage & 1))
                field_butterfly(twiddles, inverse, stage, at, &values[at], &values[at + (1U << stage)]);
    }
}

static Field *parity_of(int lg_record, const Chunk *source) {
    size_t count = (size_t)1 << lg_record;
    AUTO_FREE Field *storage = allocate(1, TWIDDLE_BYTES(lg_record));
    twiddles_compute(lg_record, storage);
    Twiddles twiddles = twiddles_in(storage, lg_record);
    Field *parity = allocate(count, sizeof *parity);
    for (size_t i = 0; i < count; i++)
        parity[i] = field_from_chunk(source[i]);
    transform(twiddles, true, parity);
    for (size_t i = 0; i < count; i++)
        parity[i] = field_multiply(parity[i], twiddles.scales[i]);
    transform(twiddles, false, parity);
    return parity;
}

static void assemble(const Building *building, int lg_record, const RecordInput *input, RecordOutput *output) {
    AUTO_FREE Field *parity = parity_of(lg_record, input->chunks);
    uint8_t *bitmap = (uint8_t *)RECORD_BITMAP(output, lg_record);
    memset(output, 0, RECORD_OUTPUT_BYTES(lg_record));
    for (uint32_t pass = 0, written = 0; pass < 2; pass++) {
        for (uint32_t s = 0; s < building->s_buckets && written < building->s_buckets / 2; s++) {
            uint64_t candidate = building->candidates[candidate_index(building->tables.k, s)];
            if ((candidate == 0) != pass)
                continue;
            Chunk chunk = s % 2 ? field_to_chunk(parity[s / 2]) : input->chunks[s / 2], mask = {{0}};
            if (candidate) {
                proof_mask(building->tables, candidate, mask.words);
                bitmap[s / 8] |= (uint8_t)(1U << s % 8);
            }
            for (int i = 0; i < 8; i++)
                chunk.words[i] ^= mask.words[i];
            output->chunks[written++] = chunk;
        }
    }
}

void kernel_arithmetic_encode(int k, int lg_record, const RecordInput *input, RecordOutput *output) {
    size_t buckets = (size_t)STORED_TABLES * BUCKET_COUNT(k);
    AUTO_FREE Entry *entries = allocate(buckets * SLOTS, sizeof *entries);
    AUTO_FREE uint8_t *spill = allocate(buckets, SLOTS);
    AUTO_FREE uint32_t *counts = allocate(buckets, sizeof *counts);
    AUTO_FREE uint64_t *candidates = allocate((size_t)2 << lg_record, sizeof *candidates);
    Building building = {{entries, spill, k}, 2U << lg_record, counts, candidates};
    build_first_table(&building, input->seed);
    for (int table = 2; table <= 7; table++)
        for (uint32_t bucket = 0; bucket + 1 < BUCKET_COUNT(k); bucket++)
            match_buckets(&building, table, bucket);
    assemble(&building, lg_record, input, output);
}
