/* `encode` and `decode`. */
#include "support/words.h"

#include "encoder/hash.h"

#include <errno.h>

#define KEY "--public-key 40864f782b1331c50db2a13c754b063e7bd05c2345096c06ca65b9d030a56193 --k 15 "
#define ENCODE "cd $T; $LT encode " KEY "--sector-index 513 --history-size 70000 --lg-record 6 "
#define DECODE "cd $T; $LT decode " KEY

/* Both leave pieces and their sector in the scratch folder. The second is too slow under ASan. */
static void encode_five_pieces(void) {
    expect(0, ENCODE "--generate 5 pieces -o sector --cpu-sector-encoding-concurrency 1");
}

static void encode_many_pieces(int count) {
    expect(0, "LT=$BUILD/launchtax; " ENCODE "--generate %d many -o on-cpu --cuda-gpus none", count);
}

TEST(the_sector_vectors_match_and_decode_to_their_pieces) {
    check_sector_vectors("$LT", "--cuda-gpus none");
}

TEST(a_hash_in_parts_is_the_hash_of_the_whole) {
    const size_t MIB = 1 << 20;
    const size_t lengths[] = {0, 1025, MIB, MIB + 1, 2 * MIB, 3 * MIB + 1025, 4 * MIB + 64};
    uint8_t *message = allocate(5, MIB), whole[HASH_BYTES], joined[HASH_BYTES];
    for (size_t i = 0; i < 5 * MIB; i++)
        message[i] = (uint8_t)(i % 251);
    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
        uint32_t values[5][8];
        HashParts parts = {message, lengths[i], values};
        for (size_t part = hash_part_count(lengths[i]); part-- > 0;)
            hash_part(&parts, part);
        hash_join_parts(&parts, joined);
        hash_bytes(message, lengths[i], whole);
        assert_memory_equal(joined, whole, HASH_BYTES);
    }
    free(message);
}

TEST(the_bytes_are_the_same_from_a_file_and_on_any_number_of_threads) {
    encode_five_pieces();
    expect(
        0, ENCODE
        "pieces -o again --cpu-sector-encoding-concurrency 3 && cmp sector again && cmp sector.summary again.summary");
}

TEST(the_bytes_are_the_same_whichever_gpus_and_threads_share_the_work) {
    static const char *const crews[][3] = {
        {"", "", "0 1 2 "},
        {"", "--cuda-gpus 2,0", "0 2 "},
        {"", "--cuda-gpus 1,1", "1 "},
        {"", "--cuda-gpus 0 --cpu-sector-encoding-concurrency 2", "0 "},
        {"STAND_IN_LANES=1", "--cuda-gpus 0,0", "0 "},
        {"", "--cuda-gpus 'None '", ""},
    };
    encode_many_pieces(24); /* more than three GPUs have lanes */
    for (size_t i = 0; i < COUNT_OF(crews); i++) {
        assert_string_equal(expect(0,
                                   "export STAND_IN_GPUS=3 %s; rm -f $T/shared*; : >$T/records; " ENCODE
                                   "many -q -o shared %s && cmp shared on-cpu && sort -u records | tr '\\n' ' '",
                                   crews[i][0], crews[i][1]),
                            crews[i][2]);
        if (strstr(crews[i][1], "concurrency"))
            expect(0, "test $(wc -l <$T/records) -lt 24");
    }
}

/* On one core the sector has many stripes, and it is long enough for some to be written before the last is filled. */
TEST(a_sector_that_is_written_in_stripes_decodes_to_its_pieces) {
    expect(0, "LT=$BUILD/launchtax; " ENCODE "--lg-record 15 --generate 7 pieces -o whole --cuda-gpus none");
    expect(0, "export STAND_IN_GPUS=1; taskset -pc $(taskset -pc $$ | grep -o '[0-9]*$') $$; " ENCODE
              "--lg-record 15 pieces -o striped && cmp striped whole");
    expect(0, "LT=$BUILD/launchtax; " DECODE "striped -o back && cmp back pieces");
}

typedef struct {
    double from, to;
} Times;

static Times times_of(const char *table, const char *stage) {
    AUTO_FREE char *start = text_format("\n%s ", stage);
    assert_contains(table, start);
    char *rest = NULL;
    Times times = {strtod(strstr(table, start) + strlen(start), &rest)};
    times.to = strtod(rest, NULL);
    assert_true(0 <= times.from && times.from <= times.to);
    return times;
}

TEST(the_times_of_the_stages_keep_the_order_that_the_data_forces) {
    encode_many_pieces(12);
    assert_lacks(expect(0, "export STAND_IN_GPUS=1; " ENCODE "many -o plain"), "assembly");
    const char *table = expect(0, "export STAND_IN_GPUS=1; " ENCODE "many -o timed --times -q && cmp timed on-cpu");
    assert_true(times_of(table, "driver").to <= times_of(table, "context").from);
    assert_true(times_of(table, "context").from <= times_of(table, "copies").from);
    assert_true(times_of(table, "copies").from <= times_of(table, "encoding").from);
    assert_true(times_of(table, "encoding").from < times_of(table, "encoding").to);
    assert_true(times_of(table, "encoding").to <= times_of(table, "closing").to);
    assert_true(times_of(table, "reading").to <= times_of(table, "pages").to);
    assert_true(times_of(table, "pages").to <= times_of(table, "assembly").from);
    assert_true(times_of(table, "copies").to <= times_of(table, "assembly").from);
    assert_true(times_of(table, "assembly").to <= times_of(table, "writing").to);
}

TEST(each_trouble_with_a_gpu_is_named_and_leaves_no_file) {
    static const struct {
        int status;
        const char *variables, *options, *names[4];
    } troubles[] = {
        {3, "STAND_IN_GPUS=2 STAND_IN_LANES=1 STAND_IN_GPU=stalls", "--timeout 5", {"GPU 1", "5 s"}},
        {3, "STAND_IN_GPUS=1 STAND_IN_LANES=1 STAND_IN_GPU=sticks", "--timeout 5", {"GPU 0", "5 s"}},
        {3, "STAND_IN_GPUS=2 STAND_IN_GPU=faults", "", {"GPU 1", "an illegal memory access"}},
        {3, "STAND_IN_GPUS=1 STAND_IN_LANES=0", "", {"GPU 0", "needs more GPU memory"}},
        {3, "STAND_IN_GPUS=0", "--cuda-gpus 0", {"CUDA sees no device"}},
        {3, "STAND_IN_GPUS=-1", "", {"the driver is too old"}},
        {2, "STAND_IN_GPUS=2", "--cuda-gpus 0,2", {"GPU 2"}},
        {2, "STAND_IN_GPUS=0", "--cpu-sector-encoding-concurrency 0", {"--cpu-sector-encoding-concurrency", "1"}},
    };
    for (size_t i = 0; i < COUNT_OF(troubles); i++) {
        const char *text = expect(troubles[i].status, "export %s; " ENCODE "--generate 24 -o out %s",
                                  troubles[i].variables, troubles[i].options);
        check_names(text, troubles[i].names, __FILE__, __LINE__);
        expect(2, "ls $T/out*");
    }
}

TEST(a_suspended_encode_does_not_blame_the_gpu) {
    encode_many_pieces(40);
    expect(0, "export STAND_IN_GPUS=1 STAND_IN_LANES=1; rm -f $T/log; " ENCODE
              "many -o resumed --timeout 3 2>log & until grep -qs piece log; do sleep 0.01; done; "
              "kill -STOP $!; sleep 4; kill -CONT $!; wait $! && cmp resumed on-cpu");
}

TEST(a_name_that_cannot_work_is_refused_before_the_work) {
    assert_worded("a folder for a file", expect(2, ENCODE "--generate 2 -o folder/"));
    assert_worded("one name for two files", expect(2, ENCODE "--generate 2 ./twice -o twice"));
    assert_contains(expect(2, ENCODE "--generate 2 -o %0245d", 0), "too long");
    expect(0, "cd $T; ! ls -d folder && ! ls twice*");
}

TEST(an_overflow_is_an_error) {
    check_overflows("--cuda-gpus none");
}

TEST(a_full_disk_shows_before_the_work) {
    const char *text = expect(3, "ulimit -f 20; " ENCODE "--generate 40 -o out");
    assert_names(text, "out", strerror(EFBIG));
    assert_int_equal(count_of(text, "\n"), 1); /* and no progress */
    expect(2, "ls $T/out*");
}

#define SPOIL(file, at) "printf '\\xff\\xff' | dd of=" file " bs=1 seek=" #at " conv=notrunc 2>/dev/null; "

TEST(each_bad_input_gets_its_own_error_and_leaves_no_file) {
    static const struct {
        const char *command;
        Mistake mistake;
    } faults[] = {
        {"head -c 3000 pieces >bad; " ENCODE "bad", {"a short piece", {"piece 1", "856"}}},
        {"cp pieces bad; " SPOIL("bad", 2208) ENCODE "bad",
         {"a chunk outside the field", {"piece 1", "chunk 2", "2208"}}},
        {"truncate -s 3M bad; " ENCODE "bad", {"too many pieces"}},
        {ENCODE "pieces --public-key 0x12", {"a short key", {"--public-key", "64"}}},
        {SPOIL("bad", 3) DECODE "bad", {"a damaged contents map"}},
        {SPOIL("bad", 900) DECODE "bad", {"a damaged chunk"}},
        {SPOIL("bad.summary", 9) DECODE "bad", {"a damaged summary"}},
        {"truncate -s 5000 bad; " DECODE "bad", {"a truncated sector"}},
        {"rm bad.summary; " DECODE "bad", {"no summary", {"bad.summary"}}},
        {DECODE "bad --k 16 --cpu-sector-encoding-concurrency 1", {"another k", {"--k"}}},
    };
    encode_five_pieces();
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        assert_told(
            &faults[i].mistake,
            last_line(expect(2, "cd $T; cp sector bad; cp sector.summary bad.summary; %s -o out", faults[i].command)));
        expect(2, "ls $T/out*");
    }
    assert_names(expect(2, ENCODE "pieces -o sector --history-size 7"), "sector");
    expect(0, "cd $T; cmp sector bad");
}

TEST(the_first_bad_piece_is_named_while_gpus_are_at_work) {
    encode_many_pieces(40);
    expect(0, "cd $T; " SPOIL("many", 66464) SPOIL("many", 68608) SPOIL("many", 83616));
    assert_names(expect(2, "export STAND_IN_GPUS=2; " ENCODE "many -o out"), "piece 31", "chunk 0", "66464");
    expect(2, "ls $T/out*");
}

TEST(a_stopped_encode_leaves_no_file) {
    static const char *const signals[] = {"TERM", "KILL"};
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        expect(2,
               "rm -f $T/log; " ENCODE
               "--generate 1000 stopped.pieces -o stopped 2>log & until grep -qs piece log; do sleep 0.05; done; "
               "kill -%s $!; wait $! && exit; ls stopped*",
               signals[i]);
}
