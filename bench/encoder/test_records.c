#include "encoder/test_records.h"

#include "encoder/cpu_encoder.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void test_record_generate(int k, int lg_record, long number, RecordInput *input) {
    char name[64];
    hash_bytes(name, (size_t)snprintf(name, sizeof name, "vector-%d-%ld", k, number), input->seed);
    hash_test_chunks(input->seed, (size_t)1 << lg_record, input->chunks);
}

static void take_digests(const RecordOutput *output, KnownRecord *record) {
    hash_to_hex(RECORD_BITMAP(output, record->lg_record), RECORD_BITMAP_BYTES(record->lg_record), record->bitmap);
    hash_to_hex(output->chunks, sizeof(Chunk) << record->lg_record, record->chunks);
}

static void encode_reference(lt_job *job, void *out, const void *input) {
    KnownRecord *record = out;
    CpuEncoder *encoder = cpu_encoder_create(record->k, record->lg_record);
    RecordOutput *output = malloc(RECORD_OUTPUT_BYTES(record->lg_record));
    if (encoder && output) {
        cpu_encode(encoder, input, output);
        if (output->faults)
            lt_fail(job, "the reference failed: %s", record_fault_text(output->faults));
        take_digests(output, record);
    } else {
        lt_fail(job, "not enough host memory for the reference");
    }
    free(output);
    cpu_encoder_free(encoder);
}

static void check(lt_job *job, void *context) {
    TestRecords *records = context;
    for (long i = 0; i < records->count; i++) {
        const KnownRecord *expected = &records->expected[i];
        size_t bytes = RECORD_OUTPUT_BYTES(records->lg_record);
        if (records->verified[i] && memcmp(records->outputs[i], records->verified[i], bytes) == 0)
            continue;
        KnownRecord actual = *expected;
        uint32_t faults = records->outputs[i]->faults;
        take_digests(records->outputs[i], &actual);
        const char *problem = faults == UINT32_MAX                           ? "nothing was written"
                              : faults                                       ? record_fault_text(faults)
                              : strcmp(actual.bitmap, expected->bitmap) != 0 ? "the bitmap is wrong"
                              : strcmp(actual.chunks, expected->chunks) != 0 ? "the encoded chunks are wrong"
                                                                             : NULL;
        if (problem)
            lt_wrong(job, "record vector-%d-%ld: %s", expected->k, expected->number, problem);
        else if (!records->verified[i] && (records->verified[i] = lt_state(job, bytes)))
            memcpy(records->verified[i], records->outputs[i], bytes);
    }
}

static void generate_input(lt_job *job, void *out, const void *context) {
    (void)job;
    const KnownRecord *record = context;
    test_record_generate(record->k, record->lg_record, record->number, out);
}

static void add_record(lt_job *job, TestRecords *records, long number) {
    int k = records->k, lg_record = records->lg_record;
    RecordInput *input = records->inputs[records->count] = lt_host_input(job, RECORD_INPUT_BYTES(lg_record));
    records->outputs[records->count] = lt_host_output(job, RECORD_OUTPUT_BYTES(lg_record));
    KnownRecord *expected = &records->expected[records->count++];
    if (!lt_ok(job))
        return;
    const KnownRecord *known = known_record(k, lg_record, number);
    *expected = known ? *known : (KnownRecord){.k = k, .lg_record = lg_record, .number = number};
    char name[64];
    snprintf(name, sizeof name, "input %d %d %ld", k, lg_record, number);
    lt_once_per_run(job, name, input, RECORD_INPUT_BYTES(lg_record), generate_input, expected);
    snprintf(name, sizeof name, "record %d %d %ld", k, lg_record, number);
    if (!known)
        lt_once_per_run(job, name, expected, sizeof *expected, encode_reference, input);
}

TestRecords *test_records_create(lt_job *job) {
    TestRecords *records = lt_state(job, sizeof *records);
    if (!records)
        return NULL;
    records->k = (int)lt_value(job, "k");
    records->lg_record = (int)lt_value(job, "lg_record");
    for (long i = 0; i < lt_value(job, "records"); i++)
        add_record(job, records, lt_value(job, "seed") + i);
    lt_set_items(job, records->count);
    lt_set_check(job, check, records);
    return lt_ok(job) ? records : NULL;
}
