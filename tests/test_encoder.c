/* The arithmetic that the CPU and GPU encoders share, against the vectors. */
#include "support/support.h"

#include "encoder/cpu_encoder.h"
#include "encoder/test_records.h"
#include "run/worker.h"

static json_t *vectors(void) {
    json_t *all = json_load_file("tests/data/encoder-vectors.json", 0, NULL);
    assert_non_null(all);
    return all;
}

static long number_of(const json_t *vector) {
    return strtol(strrchr(json_field_text(vector, "name"), '-') + 1, NULL, 10);
}

static void assert_digest(const void *bytes, size_t length, const json_t *vector, const char *field) {
    char hex[HASH_HEX_BYTES];
    hash_to_hex(bytes, length, hex);
    assert_string_equal(hex, json_field_text(vector, field));
}

TEST(blake3_matches_its_vectors) {
    json_t *all = vectors(), *vector = NULL;
    size_t index = 0;
    json_array_foreach (json_object_get(all, "blake3"), index, vector) {
        size_t length = (size_t)json_field_long(vector, "length");
        uint8_t *message = allocate(length, 1);
        for (size_t i = 0; i < length; i++)
            message[i] = (uint8_t)(i % 251);
        assert_digest(message, length, vector, "hash");
        uint8_t key[HASH_BYTES], digest[HASH_BYTES];
        for (size_t i = 0; i < HASH_BYTES; i++)
            key[i] = (uint8_t)i;
        hash_keyed(key, message, length, digest);
        for (size_t i = 0; i < HASH_BYTES; i++) {
            const char *hex = json_field_text(vector, "keyed") + 2 * i;
            assert_int_equal(digest[i], strtol((char[]){hex[0], hex[1], '\0'}, NULL, 16));
        }
        free(message);
    }
    assert_int_equal(index, 7);
    json_decref(all);
}

static void assert_tables(const CpuEncoder *encoder, const json_t *expected) {
    int k = encoder->tables.k;
    for (int table = 1; table <= STORED_TABLES; table++) {
        uint64_t entries = 0, y_sum = 0;
        for (uint32_t bucket = 0; bucket < BUCKET_COUNT(k); bucket++) {
            for (uint32_t slot = 0; slot < encoder->counts[(uint32_t)(table - 1) * BUCKET_COUNT(k) + bucket];
                 slot++, entries++) {
                uint32_t position = bucket * SLOTS + slot;
                y_sum += entry_value(encoder->tables, table, position,
                                     encoder->tables.entries[entry_index(k, table, position)])
                             .y;
            }
        }
        const json_t *wanted = json_array_get(expected, (size_t)table - 1);
        assert_int_equal(entries, json_field_long(wanted, "entries"));
        assert_int_equal(y_sum, strtoull(json_field_text(wanted, "y_sum"), NULL, 16));
    }
}

TEST(the_small_records_match_stage_by_stage) {
    json_t *all = vectors(), *vector = NULL;
    size_t index = 0, encoded = 0;
    json_array_foreach (json_object_get(all, "records"), index, vector) {
        int k = (int)json_field_long(vector, "k"), lg_record = (int)json_field_long(vector, "lg_record");
        if (k > 17)
            continue;
        RecordInput *input = allocate(1, RECORD_INPUT_BYTES(lg_record));
        RecordOutput *output = allocate(1, RECORD_OUTPUT_BYTES(lg_record));
        CpuEncoder *encoder = cpu_encoder_create(k, lg_record);
        test_record_generate(k, lg_record, number_of(vector), input);
        cpu_encode(encoder, input, output);
        assert_digest(input->chunks, sizeof(Chunk) << lg_record, vector, "source_blake3");
        assert_tables(encoder, json_object_get(vector, "tables"));
        assert_int_equal(output->faults, 0);
        assert_digest(RECORD_BITMAP(output, lg_record), RECORD_BITMAP_BYTES(lg_record), vector, "bitmap_blake3");
        assert_digest(output->chunks, sizeof(Chunk) << lg_record, vector, "encoded_blake3");
        cpu_encoder_free(encoder);
        free(output);
        free(input);
        encoded++;
    }
    assert_int_equal(encoded, 9);
    json_decref(all);
}

TEST(the_benchmark_knows_every_vector_and_the_optimised_encoder_matches_each) {
    json_t *all = vectors(), *vector = NULL;
    size_t index = 0;
    char *keys = text_copy("");
    json_array_foreach (json_object_get(all, "records"), index, vector) {
        int k = (int)json_field_long(vector, "k"), lg_record = (int)json_field_long(vector, "lg_record");
        const KnownRecord *known = known_record(k, lg_record, number_of(vector));
        assert_non_null(known);
        assert_string_equal(known->bitmap, json_field_text(vector, "bitmap_blake3"));
        assert_string_equal(known->chunks, json_field_text(vector, "encoded_blake3"));
        text_replace(&keys, text_format("%s encoder/cpu/direct/k=%d,lg_record=%d,records=1,seed=%ld", keys, k,
                                        lg_record, known->number));
    }
    assert_int_equal(count_of(expect(0, "$BUILD/launchtax-worker measure --gpu=-1 %s", keys), "\"result\""), 19);
    free(keys);
    json_decref(all);
}

TEST(a_chunk_outside_the_field_is_a_fault) {
    RecordInput *input = allocate(1, RECORD_INPUT_BYTES(4));
    RecordOutput *output = allocate(1, RECORD_OUTPUT_BYTES(4));
    CpuEncoder *encoder = cpu_encoder_create(15, 4);
    Field value = field_modulus();
    input->chunks[15] = field_to_chunk(value);
    cpu_encode(encoder, input, output);
    assert_contains(record_fault_text(output->faults), "scalar field");
    value.limbs[0]--;
    input->chunks[15] = field_to_chunk(value);
    cpu_encode(encoder, input, output);
    assert_int_equal(output->faults, 0);
    cpu_encoder_free(encoder);
    free(output);
    free(input);
}
