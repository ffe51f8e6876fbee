#include "encoder/cpu_encoder.h"

#include "encoder/cpu_tables.h"
#include "encoder/extension.h"

#include <stdlib.h>
#include <string.h>

CpuEncoder *cpu_encoder_create(int k, int lg_record) {
    CpuEncoder *encoder = calloc(1, sizeof *encoder);
    if (!encoder)
        return NULL;
    Field *twiddles = malloc(TWIDDLE_BYTES(lg_record));
    *encoder = (CpuEncoder){.path = cpu_path(0),
                            .twiddles.powers = twiddles,
                            .masks = malloc(2 * sizeof *encoder->masks << lg_record),
                            .parity = malloc(sizeof(Field) << lg_record)};
    if (!twiddles || !encoder->masks || !encoder->parity || !cpu_tables_create(&encoder->tables, k, 2U << lg_record)) {
        cpu_encoder_free(encoder);
        return NULL;
    }
    twiddles_compute(lg_record, twiddles);
    encoder->twiddles = twiddles_in(twiddles, lg_record);
    return encoder;
}

void cpu_encoder_touch(CpuEncoder *encoder) {
    cpu_tables_touch(&encoder->tables);
    memset(encoder->masks, 0, 2 * sizeof *encoder->masks << encoder->twiddles.lg_record);
    memset(encoder->parity, 0, sizeof(Field) << encoder->twiddles.lg_record);
}

void cpu_encoder_free(void *encoder) {
    CpuEncoder *owned = encoder;
    if (!owned)
        return;
    cpu_tables_free(&owned->tables);
    free((void *)owned->twiddles.powers);
    free(owned->masks);
    free(owned->parity);
    free(owned);
}

static bool has_proof(const CpuEncoder *encoder, uint32_t s) {
    return encoder->tables.candidates[s].y != NO_CANDIDATE;
}

bool cpu_apply_mask(const CpuEncoder *encoder, uint32_t s, Chunk *chunk) {
    if (!has_proof(encoder, s))
        return false;
    for (int i = 0; i < 8; i++)
        chunk->words[i] ^= encoder->masks[s][i];
    return true;
}

static void assemble(const CpuEncoder *encoder, const RecordInput *input, RecordOutput *output) {
    int lg_record = encoder->twiddles.lg_record;
    uint32_t chunks = 1U << lg_record, written = 0;
    uint8_t *bitmap = (uint8_t *)RECORD_BITMAP(output, lg_record);
    memset(bitmap, 0, RECORD_BITMAP_BYTES(lg_record));
    /* The s-buckets with a proof come first; those without fill what room is left. */
    for (int masking = 1; masking >= 0; masking--) {
        for (uint32_t s = 0; s < 2 * chunks && written < chunks; s++) {
            if (has_proof(encoder, s) != masking)
                continue;
            Chunk chunk = s % 2 ? field_to_chunk(encoder->parity[s / 2]) : input->chunks[s / 2];
            if (cpu_apply_mask(encoder, s, &chunk))
                bitmap[s / 8] |= (uint8_t)(1U << s % 8);
            output->chunks[written++] = chunk;
        }
    }
}

uint32_t cpu_build_tables(CpuEncoder *encoder, const uint32_t seed[8]) {
    uint32_t faults = cpu_tables_build(&encoder->tables, encoder->path, seed);
    cpu_masks_compute(&encoder->tables, encoder->path, encoder->tables.s_buckets, encoder->masks);
    return faults;
}

void cpu_encode(CpuEncoder *encoder, const RecordInput *input, RecordOutput *output) {
    bool in_field = extension_parity(encoder->twiddles, input->chunks, encoder->parity);
    *output = (RecordOutput){.faults = in_field ? cpu_tables_build(&encoder->tables, encoder->path, input->seed)
                                                : FAULT_CHUNK_OUTSIDE_FIELD};
    if (output->faults)
        return;
    cpu_masks_compute(&encoder->tables, encoder->path, encoder->tables.s_buckets / 2, encoder->masks);
    assemble(encoder, input, output);
}

const char *record_fault_text(uint32_t faults) {
    if (faults & FAULT_CHUNK_OUTSIDE_FIELD)
        return "a source chunk is not below the order of the BLS12-381 scalar field";
    if (faults & FAULT_BUCKET_OVERFLOW)
        return "a bucket of a table overflowed its 512 entries";
    return faults ? "two adjacent buckets overflowed the 512 matches that they may have" : NULL;
}
