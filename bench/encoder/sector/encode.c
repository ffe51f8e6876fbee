#include "common/memory.h"
#include "encoder/sector/codec.h"

typedef struct {
    const SectorId *id;
    SectorLayout layout;
    const uint8_t *pieces;
    uint8_t *records, *sector;
} Encoding;

void pieces_generate(const SectorId *id, uint8_t *pieces) {
    size_t piece_bytes = sector_layout(id).piece_bytes;
    for (size_t piece = 0; piece < id->piece_count; piece++) {
        uint32_t seed[8];
        piece_seed(id, piece, seed);
        hash_test_chunks(seed, piece_bytes / sizeof(Chunk), pieces + piece * piece_bytes);
    }
}

/* Before any slow work, and so that the message can name the chunk. */
static bool all_in_field(const Encoding *encoding, Error *error) {
    for (size_t piece = 0; piece < encoding->id->piece_count; piece++) {
        for (size_t i = 0; i < encoding->layout.record_chunks; i++) {
            size_t at = piece * encoding->layout.piece_bytes + i * sizeof(Chunk);
            Chunk chunk;
            memcpy(&chunk, encoding->pieces + at, sizeof chunk);
            if (!field_is_reduced(field_from_chunk(chunk)))
                return failure(error, STATUS_USAGE, "piece %zu, chunk %zu (at byte %zu): %s", piece, i, at,
                               record_fault_text(FAULT_CHUNK_OUTSIDE_FIELD));
        }
    }
    return true;
}

static bool encode_piece(CpuEncoder *encoder, size_t piece, void *context, Error *error) {
    const Encoding *encoding = context;
    const SectorLayout *layout = &encoding->layout;
    int lg_record = encoding->id->lg_record;
    const uint8_t *source = encoding->pieces + piece * layout->piece_bytes;
    RecordInput *input = allocate(1, RECORD_INPUT_BYTES(lg_record));
    RecordOutput *output = allocate(1, RECORD_OUTPUT_BYTES(lg_record));
    piece_seed(encoding->id, piece, input->seed);
    memcpy(input->chunks, source, layout->record_bytes);
    cpu_encode(encoder, input, output);
    if (output->faults)
        error_set(error, STATUS_UNMEASURED, "piece %zu: %s", piece, record_fault_text(output->faults));
    memcpy(encoding->records + piece * layout->record_bytes, output->chunks, layout->record_bytes);
    memcpy(encoding->sector + piece * layout->bitmap_bytes, RECORD_BITMAP(output, lg_record), layout->bitmap_bytes);
    uint8_t *metadata = encoding->sector + layout->metadata_at + piece * PIECE_METADATA_BYTES;
    memcpy(metadata, source + layout->record_bytes, PIECE_TRAILER_BYTES);
    hash_bytes(source, layout->piece_bytes, metadata + PIECE_TRAILER_BYTES);
    free(output);
    free(input);
    return error->status == STATUS_OK;
}

bool sector_encode(const SectorId *id, const CrewOptions *options, const uint8_t *pieces, uint8_t *sector,
                   Error *error) {
    SectorLayout layout = sector_layout(id);
    Encoding encoding = {id, layout, pieces, allocate(id->piece_count, layout.record_bytes), sector};
    bool ok = all_in_field(&encoding, error) && crew_run(id, options, encode_piece, &encoding, error);
    if (ok) {
        checksum_append(sector, layout.map_checksum_at);
        chunks_into_sector(id, encoding.records, sector);
        checksum_append(sector, layout.checksum_at);
    }
    free(encoding.records);
    return ok;
}
