#include "pieces.h"

#include "common/clock.h"
#include "common/memory.h"
#include "crew.h"
#include "pages.h"
#include "parallel.h"
#include "paths.h"

#include <unistd.h>

static void make_room(Pieces *pieces, const SectorId *id) {
    pieces->usable = pieces->count = id->piece_count;
    pieces->layout = sector_layout(id);
    pieces->bytes = allocate_huge(pieces->count * pieces->layout.piece_bytes);
    pieces->metadata = allocate(pieces->count, PIECE_METADATA_BYTES);
    pthread_mutex_init(&pieces->lock, NULL);
}

bool pieces_open(Pieces *pieces, const char *path, SectorId *id, Error *error) {
    size_t piece_bytes = sector_layout(id).piece_bytes, size = 0;
    pieces->path = path;
    pieces->file = input_open(path, MAX_PIECES * piece_bytes, &size, error);
    if (!pieces->file)
        return false;
    if (size == 0 || size % piece_bytes)
        return failure(error, STATUS_USAGE, "%s is short: a piece has %zu bytes, and piece %zu has only %zu", path,
                       piece_bytes, size / piece_bytes, size % piece_bytes);
    id->piece_count = (uint16_t)(size / piece_bytes);
    make_room(pieces, id);
    return true;
}

typedef struct {
    const SectorId *id;
    const Pieces *pieces;
} Generation;

static void generate_piece(size_t piece, void *context) {
    const Generation *generation = context;
    size_t piece_bytes = generation->pieces->layout.piece_bytes;
    uint32_t seed[8];
    piece_seed(generation->id, piece, seed);
    hash_test_chunks(seed, piece_bytes / sizeof(Chunk), generation->pieces->bytes + piece * piece_bytes);
}

void pieces_generate(Pieces *pieces, const SectorId *id) {
    make_room(pieces, id);
    parallel_for(pieces->count, generate_piece, &(Generation){id, pieces});
}

static bool read_piece(const Pieces *pieces, size_t piece, Error *error) {
    for (size_t at = piece * pieces->layout.piece_bytes, end = at + pieces->layout.piece_bytes; at < end;) {
        ssize_t got = pread(fileno(pieces->file), pieces->bytes + at, end - at, (off_t)at);
        if (got <= 0)
            return failure(error, STATUS_USAGE, "cannot read all of %s", pieces->path);
        at += (size_t)got;
    }
    return true;
}

/* An encoder would find it too, but much later, and could not name the chunk. */
static bool all_in_field(const Pieces *pieces, size_t piece, Error *error) {
    size_t at = piece * pieces->layout.piece_bytes;
    const Chunk *chunks = (const void *)(pieces->bytes + at);
    const uint32_t top_limb = field_modulus().limbs[7];
    for (size_t i = 0; i < pieces->layout.record_chunks; i++)
        if (swap_bytes(chunks[i].words[0]) >= top_limb && !field_is_reduced(field_from_chunk(chunks[i])))
            return failure(error, STATUS_USAGE, "piece %zu, chunk %zu (at byte %zu): %s", piece, i,
                           at + i * sizeof(Chunk), record_fault_text(FAULT_CHUNK_OUTSIDE_FIELD));
    return true;
}

static void give_up_from(Pieces *pieces, size_t piece, const Error *error) {
    pthread_mutex_lock(&pieces->lock);
    if (piece < pieces->usable) {
        pieces->usable = piece;
        pieces->error = *error;
    }
    pthread_mutex_unlock(&pieces->lock);
}

static void load_piece(size_t piece, void *context) {
    Pieces *pieces = context;
    if (piece >= pieces->usable)
        return;
    Error error = {0};
    if (!not_interrupted(&error) || (pieces->file && !read_piece(pieces, piece, &error)) ||
        !all_in_field(pieces, piece, &error)) {
        give_up_from(pieces, piece, &error);
        return;
    }
    const uint8_t *source = pieces->bytes + piece * pieces->layout.piece_bytes;
    uint8_t *metadata = pieces->metadata + piece * PIECE_METADATA_BYTES;
    memcpy(metadata, source + pieces->layout.record_bytes, PIECE_TRAILER_BYTES);
    hash_bytes(source, pieces->layout.piece_bytes, metadata + PIECE_TRAILER_BYTES);
    pieces->ready[piece] = true;
}

static void load_all(void *context) {
    Pieces *pieces = context;
    int64_t start_ns = clock_now_ns();
    parallel_for(pieces->count, load_piece, pieces);
    stages_note(pieces->stages, READING, start_ns);
    pieces->done = true;
}

void pieces_start_loading(Pieces *pieces, Stages *stages) {
    pieces->stages = stages;
    if (!background_start(&pieces->loader, load_all, pieces))
        load_all(pieces);
}

bool pieces_await(Pieces *pieces, size_t piece, Error *error) {
    for (; !pieces->done; usleep(POLL_US))
        if (pieces->ready[piece] && pieces->usable == pieces->count)
            return true;
    return pieces->usable == pieces->count || failure(error, pieces->error.status, "%s", pieces->error.message);
}

void pieces_close(Pieces *pieces) {
    if (pieces->bytes)
        give_up_from(pieces, 0, &(Error){0});
    background_join(&pieces->loader);
    if (pieces->file)
        fclose(pieces->file);
    free(pieces->bytes);
    free(pieces->metadata);
}
