/* The encoder on a real GPU. */
#include "support/on_gpu.h"

#include "run/worker.h"

TEST(every_record_vector_matches_under_every_strategy) {
    skip_without_gpu();
    json_t *vectors = json_load_file("tests/data/encoder-vectors.json", 0, NULL), *vector = NULL;
    size_t index = 0;
    char *keys = text_copy("");
    /* Two records, so that `streams` applies. The first is the vector; the second is held against the CPU. */
    json_array_foreach (json_object_get(vectors, "records"), index, vector)
        text_replace(&keys, text_format("%s "
                                        "encoder/{split/{sync,stream,streams,graph,pdl,graph-pdl},{cooperative,fused}/"
                                        "{sync,stream,streams,graph},pipelined/{sync,stream,graph}}"
                                        "/k=%ld,lg_record=%ld,records=2,seed=%s",
                                        keys, json_field_long(vector, "k"), json_field_long(vector, "lg_record"),
                                        strrchr(json_field_text(vector, "name"), '-') + 1));
    assert_int_equal(index, 19);
    check_cases("", keys);
    free(keys);
    json_decref(vectors);
}

TEST(every_record_size_agrees_with_the_cpu) {
    skip_without_gpu();
    check_cases("", "$(for size in {4..14}; do echo "
                    "encoder/{split,cooperative,fused,pipelined}/graph/k=15,lg_record=$size,records=2; done)");
}

/* Small records pass each stage together, and large ones follow each other. */
TEST(a_pipeline_of_any_length_is_right) {
    skip_without_gpu();
    check_cases("", "encoder/pipelined/stream/{k=15\\,lg_record=10,k=20\\,lg_record=15},records={1,3,16}");
}

TEST(rare_ties_never_depend_on_thread_timing) {
    skip_without_gpu();
    check_cases("", "$(for key in encoder/{split,cooperative,fused}/stream/records=1,seed={{13129,18717}',k=20',"
                    "{2939,12772,16314,28153}',k=16'}; do yes $key | head -20; done)");
}

TEST(the_sector_vectors_match_on_any_mix_of_encoders) {
    skip_without_gpu();
    check_sector_vectors("$BUILD/launchtax", "--cuda-gpus 0");
    check_sector_vectors("$BUILD/launchtax", "--cuda-gpus 0,0 --cpu-sector-encoding-concurrency 1");
}

TEST(an_overflow_on_the_gpu_is_an_error) {
    skip_without_gpu();
    check_overflows("--cuda-gpus 0");
}

TEST(random_mainnet_records_agree_with_the_cpu) {
    skip_without_gpu();
    expect(0, "cd $T; key=$(od -An -N32 -tx1 /dev/urandom | tr -d ' \\n'); echo $key; for gpus in 0 none; do "
              "$BUILD/launchtax encode --generate 200 -o on-$gpus --cuda-gpus $gpus --public-key $key --sector-index 0 "
              "--history-size 1 || exit; done; cmp on-0 on-none && rm on-*");
}
