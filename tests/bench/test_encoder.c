/* The CPU encoder and the arithmetic of the GPU's kernels, against the vectors. */
#include "support/support.h"

#include "encoder/cpu_encoder.h"
#include "encoder/cpu_field.h"
#include "encoder/test_records.h"
#include "run/worker.h"
#include "stand_in/kernel_arithmetic.h"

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

/* Spoils the output afterwards, so that it cannot pass twice. */
static void assert_output(RecordOutput *output, int lg_record, const json_t *vector) {
    assert_int_equal(output->faults, 0);
    assert_digest(RECORD_BITMAP(output, lg_record), RECORD_BITMAP_BYTES(lg_record), vector, "bitmap_blake3");
    assert_digest(output->chunks, sizeof(Chunk) << lg_record, vector, "encoded_blake3");
    memset(output, 0xff, RECORD_OUTPUT_BYTES(lg_record));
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

static void assert_tables(const CpuTables *tables, const json_t *expected) {
    for (int table = 1; table <= 7; table++) {
        const json_t *wanted = json_array_get(expected, (size_t)table - 1);
        assert_int_equal(tables->sizes[table], json_field_long(wanted, "entries"));
        if (table > STORED_TABLES)
            continue;
        uint64_t y_sum = 0;
        for (uint32_t number = 0; number < tables->sizes[table]; number++)
            y_sum += cpu_tables_y(tables, table, number);
        assert_int_equal(y_sum, strtoull(json_field_text(wanted, "y_sum"), NULL, 16));
    }
}

static void encode_on_every_path(int k, int lg_record, const RecordInput *input, RecordOutput *output,
                                 const json_t *vector) {
    CpuEncoder *encoder = cpu_encoder_create(k, lg_record);
    assert_ptr_equal(encoder->path, cpu_path(0));
    for (size_t rank = 0; (encoder->path = cpu_path(rank)); rank++) {
        cpu_encode(encoder, input, output);
        assert_tables(&encoder->tables, json_object_get(vector, "tables"));
        assert_output(output, lg_record, vector);
    }
    cpu_encoder_free(encoder);
}

static void encode_with_kernel_arithmetic(int k, int lg_record, const RecordInput *input, RecordOutput *output,
                                          const json_t *vector) {
    kernel_arithmetic_encode(k, lg_record, input, output);
    assert_output(output, lg_record, vector);
}

/* Returns how many vectors are that small. */
static size_t check_records(int most_k, void (*encode)(int, int, const RecordInput *, RecordOutput *, const json_t *)) {
    json_t *all = vectors(), *vector = NULL;
    size_t index = 0, encoded = 0;
    json_array_foreach (json_object_get(all, "records"), index, vector) {
        int k = (int)json_field_long(vector, "k"), lg_record = (int)json_field_long(vector, "lg_record");
        if (k > most_k)
            continue;
        RecordInput *input = allocate(1, RECORD_INPUT_BYTES(lg_record));
        RecordOutput *output = allocate(1, RECORD_OUTPUT_BYTES(lg_record));
        test_record_generate(k, lg_record, number_of(vector), input);
        assert_digest(input->chunks, sizeof(Chunk) << lg_record, vector, "source_blake3");
        encode(k, lg_record, input, output, vector);
        free(output);
        free(input);
        encoded++;
    }
    json_decref(all);
    return encoded;
}

TEST(the_small_records_match_stage_by_stage_on_every_path) {
    assert_int_equal(check_records(17, encode_on_every_path), 9);
}

TEST(the_arithmetic_of_the_kernels_matches_every_vector) {
    assert_int_equal(check_records(MAX_K, encode_with_kernel_arithmetic), 19);
}

TEST(every_optimised_path_that_the_cpu_has_matches_every_vector) {
    const char *flags = expect(0, "grep -m1 ^flags /proc/cpuinfo | tr '\\n' ' '");
    const char *paths[] = {strstr(flags, " avx512bw ") ? "avx512" : NULL, strstr(flags, " avx2 ") ? "avx2" : NULL,
                           "portable"};
    json_t *all = vectors(), *vector = NULL;
    size_t index = 0;
    json_array_foreach (json_object_get(all, "records"), index, vector) {
        AUTO_FREE char *wanted = text_copy("");
        for (size_t i = 0; i < COUNT_OF(paths); i++)
            if (paths[i])
                text_replace(&wanted,
                             text_format("%s%s %s %s\n", wanted, paths[i], json_field_text(vector, "bitmap_blake3"),
                                         json_field_text(vector, "encoded_blake3")));
        assert_string_equal(expect(0, "$BUILD/encode-record %ld %ld %ld", json_field_long(vector, "k"),
                                   json_field_long(vector, "lg_record"), number_of(vector)),
                            wanted);
    }
    assert_int_equal(index, 19);
    json_decref(all);
}

/* The count leaves lanes over, and the counter carries into its high word. */
TEST(every_path_hashes_messages_as_one_compression_at_a_time_does) {
    enum { COUNT = 37 };
    uint32_t blocks[COUNT][2][16], key[8] = {1, 2, 3, 4, 5, 6, 7, 8}, wanted[COUNT][8];
    const Messages messages = {
        key,          (const uint8_t *)blocks, COUNT,           sizeof *blocks, sizeof *blocks, UINT32_MAX - 20, 1,
        BLAKE3_KEYED, BLAKE3_CHUNK_START,      BLAKE3_CHUNK_END};
    hash_test_chunks(key, sizeof blocks / HASH_BYTES, blocks);
    for (size_t i = 0; i < COUNT; i++) {
        memcpy(wanted[i], key, sizeof key);
        blake3_compress(wanted[i], blocks[i][0], messages.counter + i, 64, BLAKE3_KEYED | BLAKE3_CHUNK_START);
        blake3_compress(wanted[i], blocks[i][1], messages.counter + i, 64, BLAKE3_KEYED | BLAKE3_CHUNK_END);
    }
    for (size_t rank = 0; cpu_path(rank); rank++) {
        uint32_t digests[COUNT][8] = {0};
        cpu_path(rank)->hash_messages(&messages, digests);
        assert_memory_equal(digests, wanted, sizeof wanted);
    }
}

/* Random values seldom carry through a whole limb, so these are built of extreme words. */
TEST(the_field_is_the_same_in_wide_limbs) {
    unsigned short seed[3] = {1};
    for (int trial = 0; trial < 20000; trial++) {
        Field pair[2];
        for (int i = 0; i < 16; i++) {
            uint32_t near = field_modulus().limbs[i % 8],
                     words[] = {0, 1, UINT32_MAX, near, near - 1, (uint32_t)jrand48(seed)};
            pair[i / 8].limbs[i % 8] = words[(size_t)nrand48(seed) % COUNT_OF(words)];
        }
        if (!field_is_reduced(pair[0]) || !field_is_reduced(pair[1]))
            continue;
        Wide a = widen(pair[0]), b = widen(pair[1]),
             found[] = {wide_add(a, b), wide_subtract(a, b), wide_multiply(a, b)};
        Field wanted[] = {field_add(pair[0], pair[1]), field_subtract(pair[0], pair[1]),
                          field_multiply(pair[0], pair[1])};
        assert_memory_equal(found, wanted, sizeof wanted);
    }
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
