/* `encode` and `decode`. */
#include "support/support.h"

#include "common/json.h"
#include "encoder/hash.h"

#define KEY "--public-key 40864f782b1331c50db2a13c754b063e7bd05c2345096c06ca65b9d030a56193 --k 15 "
#define ENCODE "cd $T; $LT encode " KEY "--sector-index 513 --history-size 70000 --lg-record 6 "
#define DECODE "cd $T; $LT decode " KEY

static void assert_file_digest(const char *name, const json_t *vector, const char *size_field,
                               const char *digest_field) {
    size_t size = (size_t)json_field_long(vector, size_field);
    uint8_t *bytes = allocate(size + 1, 1);
    FILE *file = fopen(scratch_path(name), "re");
    assert_int_equal(fread(bytes, 1, size + 1, file), size);
    fclose(file);
    char hex[HASH_HEX_BYTES];
    hash_to_hex(bytes, size, hex);
    assert_string_equal(hex, json_field_text(vector, digest_field));
    free(bytes);
}

TEST(the_sector_vectors_match_and_decode_to_their_pieces) {
    json_t *vectors = json_load_file("tests/data/encoder-vectors.json", 0, NULL), *vector = NULL;
    size_t index = 0;
    json_array_foreach (json_object_get(vectors, "sectors"), index, vector) {
        long k = json_field_long(vector, "k");
        expect(0,
               "cd $T; rm -f v*; run='%s'; key='--public-key %s --k %ld'; "
               "eval $run encode $key --generate %ld v.pieces -o v --lg-record %ld --sector-index %ld --history-size "
               "%ld && "
               "eval $run decode $key v -o v.back && cmp v.pieces v.back",
               k < 20 ? "$LT" : "$BUILD/launchtax", json_field_text(vector, "public_key"), k,
               json_field_long(vector, "piece_count"), json_field_long(vector, "lg_record"),
               json_field_long(vector, "sector_index"), json_field_long(vector, "history_size"));
        assert_file_digest("v", vector, "sector_size", "sector_blake3");
        assert_file_digest("v.summary", vector, "summary_size", "summary_blake3");
    }
    assert_int_equal(index, 2);
    json_decref(vectors);
}

TEST(the_bytes_are_the_same_from_a_file_and_on_any_number_of_threads) {
    expect(0, ENCODE "--generate 5 pieces -o sector --cpu-sector-encoding-concurrency 1");
    expect(
        0, ENCODE
        "pieces -o again --cpu-sector-encoding-concurrency 3 && cmp sector again && cmp sector.summary again.summary");
}

#define SPOIL(file, at) "printf '\\xff\\xff' | dd of=" file " bs=1 seek=" #at " conv=notrunc 2>/dev/null; "

TEST(each_bad_input_gets_its_own_error_and_leaves_no_file) {
    static const char *const faults[][2] = {
        {"head -c 3000 pieces >bad; " ENCODE "bad", "piece 1 has only 856"},
        {"cp pieces bad; " SPOIL("bad", 2208) ENCODE "bad", "piece 1, chunk 2 (at byte 2208)"},
        {"truncate -s 3M bad; " ENCODE "bad", "too long"},
        {ENCODE "pieces --public-key 0x12", "64 hexadecimal digits"},
        {SPOIL("bad", 3) DECODE "bad", "contents map fails its checksum"},
        {SPOIL("bad", 900) DECODE "bad", "fail the sector checksum"},
        {SPOIL("bad.summary", 9) DECODE "bad", "the summary is damaged"},
        {"truncate -s 5000 bad; " DECODE "bad", "is truncated"},
        {"rm bad.summary; " DECODE "bad", "bad.summary: No such file"},
        {DECODE "bad --k 16", "the public key or --k"},
    };
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        assert_contains(expect(2, "cd $T; cp sector bad; cp sector.summary bad.summary; %s -o out", faults[i][0]),
                        faults[i][1]);
        expect(2, "ls $T/out*");
    }
    assert_contains(expect(2, ENCODE "pieces -o sector"), "never overwritten");
}

TEST(a_stopped_encode_leaves_no_file) {
    static const char *const signals[] = {"TERM", "KILL"};
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        expect(2,
               "rm -f $T/log; " ENCODE
               "--generate 1000 -o stopped 2>log & until grep -qs piece log; do sleep 0.05; done; "
               "kill -%s $!; wait $! && exit; ls stopped*",
               signals[i]);
}
