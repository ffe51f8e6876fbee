/* Turns pieces into a sector. */
#include "codec.h"
#include "common/clock.h"
#include "grouping.h"
#include "parallel.h"

typedef struct {
    const SectorId *id;
    SectorLayout layout;
    Pieces *pieces; /* each record gives way to its encoding */
    SectorOutput *output;
    Stages *stages;
} Encoding;

static bool encode_piece(Member *member, size_t piece, void *context, Error *error) {
    const Encoding *encoding = context;
    const SectorLayout *layout = &encoding->layout;
    const RecordOutput *output = member->lane.output;
    uint8_t *record = encoding->pieces->bytes + piece * layout->piece_bytes;
    if (!pieces_await(encoding->pieces, piece, error))
        return false;
    piece_seed(encoding->id, piece, member->lane.input->seed);
    int64_t now_ns = clock_now_ns();
    memcpy(member->lane.input->chunks, record, layout->record_bytes);
    now_ns = stages_note(encoding->stages, COPIES, now_ns);
    if (!member_encode(member, error))
        return false;
    now_ns = stages_note(encoding->stages, ENCODING, now_ns);
    if (output->faults)
        return failure(error, STATUS_UNMEASURED, "piece %zu: %s", piece, record_fault_text(output->faults));
    memcpy(record, output->chunks, layout->record_bytes);
    memcpy(encoding->output->sector + piece * layout->bitmap_bytes, RECORD_BITMAP(output, encoding->id->lg_record),
           layout->bitmap_bytes);
    stages_note(encoding->stages, COPIES, now_ns);
    return true;
}

static void touch_pages(size_t piece, void *context) {
    enum { PAGE_BYTES = 4096 };
    const Encoding *encoding = context;
    for (size_t at = 0; at < encoding->layout.record_bytes; at += PAGE_BYTES)
        encoding->output->sector[encoding->layout.chunks_at + piece * encoding->layout.record_bytes + at] = 0;
}

/* The crew is watched only after this, so a slow disk is never taken for a stalled GPU. No chunk's place is known
 * before the last bitmap is, but the sector's pages can be made ready now. */
static void prepare_pages(void *context) {
    const Encoding *encoding = context;
    background_join(&encoding->pieces->loader);
    if (encoding->pieces->error.status != STATUS_OK)
        return;
    int64_t start_ns = clock_now_ns();
    parallel_for(encoding->id->piece_count, touch_pages, context);
    stages_note(encoding->stages, PAGES, start_ns);
}

/* A run of the sector that is filled and hashed by all cores, and then left to the disk. */
typedef struct {
    const Encoding *encoding;
    const Grouping *grouping;
    HashParts checksum;
    size_t first_span, first_part;
} Stripe;

static void fill_span(size_t index, void *context) {
    const Stripe *stripe = context;
    span_into_sector(stripe->grouping, stripe->first_span + index, stripe->encoding->pieces->bytes,
                     stripe->encoding->output->sector);
}

static void hash_stripe_part(size_t index, void *context) {
    const Stripe *stripe = context;
    hash_part(&stripe->checksum, stripe->first_part + index);
}

static void fill_in_stripes(const Encoding *encoding, const Grouping *grouping) {
    enum { SPANS_A_CORE = 4 };
    SectorOutput *output = encoding->output;
    size_t length = encoding->layout.checksum_at, most_spans = SPANS_A_CORE * (size_t)allowed_cores();
    AUTO_FREE uint32_t(*values)[8] = allocate(hash_part_count(length), HASH_BYTES);
    Stripe stripe = {encoding, grouping, {output->sector, length, values}};
    while (stripe.first_span < grouping->span_count) {
        bool last = grouping->span_count - stripe.first_span <= most_spans;
        size_t spans = last ? grouping->span_count - stripe.first_span : most_spans;
        parallel_for(spans, fill_span, &stripe);
        stripe.first_span += spans;
        size_t parts =
            last ? hash_part_count(length) : grouping->starts[stripe.first_span * grouping->span] / HASH_PART_BYTES;
        parallel_for(parts - stripe.first_part, hash_stripe_part, &stripe);
        stripe.first_part = parts;
        if (!last)
            *output->finished_bytes = parts * HASH_PART_BYTES;
    }
    hash_join_parts(&stripe.checksum, output->sector + length);
    *output->finished_bytes = encoding->layout.sector_bytes;
}

static bool assemble(void *context, Error *error) {
    const Encoding *encoding = context;
    SectorOutput *output = encoding->output;
    int64_t start_ns = clock_now_ns();
    AUTO(grouping_free) Grouping grouping;
    if (!grouping_create(&grouping, encoding->id, output->sector, error))
        return false;
    checksum_append(output->sector, encoding->layout.map_checksum_at);
    memcpy(output->sector + encoding->layout.metadata_at, encoding->pieces->metadata,
           encoding->layout.checksum_at - encoding->layout.metadata_at);
    fill_in_stripes(encoding, &grouping);
    summary_write(encoding->id, grouping.sizes, output->summary);
    stages_note(encoding->stages, ASSEMBLY, start_ns);
    return true;
}

bool sector_encode(const SectorId *id, const CrewOptions *options, Pieces *pieces, SectorOutput output, Error *error) {
    Encoding encoding = {id, sector_layout(id), pieces, &output, options->stages};
    return crew_run(id, options, (CrewTask){encode_piece, &encoding, prepare_pages, assemble}, error);
}
