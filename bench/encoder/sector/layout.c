#include "encoder/sector/sector.h"

#include "common/memory.h"

enum { SUMMARY_FIXED_BYTES = 2 + 2 + 8 + HASH_BYTES };

SectorLayout sector_layout(const SectorId *id) {
    SectorLayout layout = {.record_chunks = (size_t)1 << id->lg_record,
                           .bitmap_bytes = RECORD_BITMAP_BYTES(id->lg_record)};
    layout.record_bytes = layout.record_chunks * sizeof(Chunk);
    layout.piece_bytes = layout.record_bytes + PIECE_TRAILER_BYTES;
    layout.map_checksum_at = id->piece_count * layout.bitmap_bytes;
    layout.chunks_at = layout.map_checksum_at + HASH_BYTES;
    layout.metadata_at = layout.chunks_at + id->piece_count * layout.record_bytes;
    layout.checksum_at = layout.metadata_at + (size_t)id->piece_count * PIECE_METADATA_BYTES;
    layout.sector_bytes = layout.checksum_at + HASH_BYTES;
    layout.summary_bytes = 4 * layout.record_chunks + SUMMARY_FIXED_BYTES;
    return layout;
}

void piece_seed(const SectorId *id, size_t piece, uint32_t seed[8]) {
    uint8_t key[HASH_BYTES], place[2 + 8], message[HASH_BYTES + 2];
    hash_bytes(id->public_key, sizeof id->public_key, key);
    memcpy(place, &id->index, 2);
    memcpy(place + 2, &id->history_size, 8);
    hash_keyed(key, place, sizeof place, message);
    memcpy(message + HASH_BYTES, &(uint16_t){(uint16_t)piece}, 2);
    hash_bytes(message, sizeof message, seed);
}

size_t kept_s_buckets(const uint8_t *bitmap, size_t chunks, uint16_t *s_buckets) {
    size_t masked = 0;
    for (size_t i = 0; i < chunks / 4; i++)
        masked += (size_t)__builtin_popcount(bitmap[i]);
    for (size_t s = 0, next_masked = 0, next_plain = masked; masked <= chunks && s < 2 * chunks; s++) {
        if (bitmap[s / 8] >> s % 8 & 1)
            s_buckets[next_masked++] = (uint16_t)s;
        else if (next_plain < chunks)
            s_buckets[next_plain++] = (uint16_t)s;
    }
    return masked;
}

/* How many pieces keep a chunk for each s-bucket. */
static uint16_t *count_s_buckets(const SectorId *id, const uint8_t *sector) {
    SectorLayout layout = sector_layout(id);
    uint16_t *sizes = allocate(2 * layout.record_chunks, sizeof *sizes),
             *kept = allocate(layout.record_chunks, sizeof *kept);
    for (size_t piece = 0; piece < id->piece_count; piece++) {
        kept_s_buckets(sector + piece * layout.bitmap_bytes, layout.record_chunks, kept);
        for (size_t i = 0; i < layout.record_chunks; i++)
            sizes[kept[i]]++;
    }
    free(kept);
    return sizes;
}

static void move_chunks(const SectorId *id, const uint8_t *from, uint8_t *to, bool into_sector) {
    SectorLayout layout = sector_layout(id);
    const uint8_t *sector = into_sector ? to : from;
    uint16_t *sizes = count_s_buckets(id, sector), *kept = allocate(layout.record_chunks, sizeof *kept);
    size_t *next = allocate(2 * layout.record_chunks, sizeof *next);
    for (size_t s = 0, at = layout.chunks_at; s < 2 * layout.record_chunks; at += sizes[s++] * sizeof(Chunk))
        next[s] = at;
    for (size_t piece = 0, in_records = 0; piece < id->piece_count; piece++) {
        kept_s_buckets(sector + piece * layout.bitmap_bytes, layout.record_chunks, kept);
        for (size_t i = 0; i < layout.record_chunks; i++, in_records += sizeof(Chunk)) {
            size_t in_sector = next[kept[i]];
            next[kept[i]] += sizeof(Chunk);
            memcpy(to + (into_sector ? in_sector : in_records), from + (into_sector ? in_records : in_sector),
                   sizeof(Chunk));
        }
    }
    free(next);
    free(kept);
    free(sizes);
}

void chunks_into_sector(const SectorId *id, const uint8_t *records, uint8_t *sector) {
    move_chunks(id, records, sector, true);
}

void chunks_from_sector(const SectorId *id, const uint8_t *sector, uint8_t *records) {
    move_chunks(id, sector, records, false);
}

void checksum_append(uint8_t *bytes, size_t length) {
    hash_bytes(bytes, length, bytes + length);
}

bool checksum_follows(const uint8_t *bytes, size_t length) {
    uint8_t digest[HASH_BYTES];
    hash_bytes(bytes, length, digest);
    return memcmp(digest, bytes + length, HASH_BYTES) == 0;
}

void summary_write(const SectorId *id, const uint8_t *sector, uint8_t *summary) {
    size_t size_bytes = (size_t)4 << id->lg_record;
    uint16_t *sizes = count_s_buckets(id, sector);
    memcpy(summary, &id->index, 2);
    memcpy(summary + 2, &id->piece_count, 2);
    memcpy(summary + 4, sizes, size_bytes);
    memcpy(summary + 4 + size_bytes, &id->history_size, 8);
    checksum_append(summary, 4 + size_bytes + 8);
    free(sizes);
}

bool summary_read(const uint8_t *summary, size_t bytes, SectorId *id, Error *error) {
    for (id->lg_record = MIN_LG_RECORD; sector_layout(id).summary_bytes != bytes; id->lg_record++)
        if (id->lg_record == MAX_LG_RECORD)
            return failure(error, STATUS_USAGE, "the summary is truncated, or is none: no record size gives %zu bytes",
                           bytes);
    if (!checksum_follows(summary, bytes - HASH_BYTES))
        return failure(error, STATUS_USAGE, "the summary is damaged: it fails its checksum");
    memcpy(&id->index, summary, 2);
    memcpy(&id->piece_count, summary + 2, 2);
    memcpy(&id->history_size, summary + bytes - HASH_BYTES - 8, 8);
    return (id->piece_count >= 1 && id->piece_count <= MAX_PIECES) ||
           failure(error, STATUS_USAGE, "the summary has %u pieces, and a sector has 1 to %d", id->piece_count,
                   MAX_PIECES);
}
