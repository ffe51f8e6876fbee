/* A sector and its summary in memory. docs/encoder.md has the layout. */
#pragma once

#include "common/error.h"
#include "encoder/hash.h"
#include "encoder/record.h"

enum { MAX_PIECES = 1000, PIECE_TRAILER_BYTES = 96, PIECE_METADATA_BYTES = PIECE_TRAILER_BYTES + HASH_BYTES };

/* What a sector's bytes depend on, beside its pieces. */
typedef struct {
    int k, lg_record;
    uint8_t public_key[32];
    uint16_t index, piece_count;
    uint64_t history_size;
} SectorId;

typedef struct {
    size_t record_chunks, record_bytes, piece_bytes, bitmap_bytes;
    size_t map_checksum_at, chunks_at, metadata_at, checksum_at, sector_bytes;
    size_t summary_bytes;
} SectorLayout;

SectorLayout sector_layout(const SectorId *id);
void piece_seed(const SectorId *id, size_t piece, uint32_t seed[8]);

/* `sizes` says how many pieces keep a chunk for each s-bucket. */
void summary_write(const SectorId *id, const uint16_t *sizes, uint8_t *summary);

/* Fills in all of the id but the key and k. */
bool summary_read(const uint8_t *summary, size_t bytes, SectorId *id, Error *error);

void checksum_append(uint8_t *bytes, size_t length);
bool checksum_follows(const uint8_t *bytes, size_t length);
