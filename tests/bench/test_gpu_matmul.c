/* The matrix products on a real GPU. */
#include "support/on_gpu.h"

#define EVERY_TYPE "fp32 bf16 fp16 tf32 fp64 int8"
#define TUNED_SIDES "{16,32,48,64,96,128,192,256}"
#define MATMUL_CASES                                                                                   \
    "matmul-chain/{{cublas,cooperative,fused}/{sync,stream,streams,graph},cublas-batched/graph,split/" \
    "{sync,stream,streams,graph,pdl,graph-pdl}}"

TEST(every_matmul_variant_is_right_in_every_type_at_every_side_and_odd_sizes) {
    skip_without_gpu();
    check_cases("", "$(for n in 8 17 33 64 65 128 191 256; do for type in " EVERY_TYPE "; do echo " MATMUL_CASES
                    "/n=$n,type=$type,layers=11,chains=2; done; done)");
    check_cases("", "$(for n in 257 512 1024; do for type in " EVERY_TYPE "; do echo "
                    "matmul-chain/{cublas,split,cooperative,fused}/graph/n=$n,type=$type,layers=3; done; done)");
}

TEST(weights_that_are_fetched_ahead_are_right_for_any_number_of_layers) {
    skip_without_gpu();
    check_cases("", "matmul-chain/fused/stream/n=" TUNED_SIDES ",type=fp16,layers={1,2,8,13,64,113,300}");
    check_cases("",
                "matmul-chain/fused/stream/n=" TUNED_SIDES ",type={fp32,tf32,fp64,int8},layers={1,2,8,13,67},"
                "path={best,ampere} matmul-chain/fused/stream/n={16,32,48,64},type={fp32,tf32,fp64,int8},layers=300");
}

TEST(clusters_that_share_out_the_columns_are_right_at_every_side_and_beside_each_other) {
    skip_without_gpu();
    check_cases("", "matmul-chain/fused/stream/n={257,384,447,512},type={bf16,fp16},layers={1,2,5} "
                    "matmul-chain/fused/{streams,graph}/n=512,type=fp16,layers=8,chains=3 "
                    "matmul-chain/fused/stream/n=512,type=fp16,layers=3,path=ampere");
}

TEST(the_paths_for_older_gpus_are_right_and_named) {
    skip_without_gpu();
    check_cases(
        "", "$(for path in ampere volta; do for type in " EVERY_TYPE "; do for n in 8 24 33 64 96 128 192 256; do echo "
            "matmul-chain/{split,cooperative,fused}/graph/n=$n,type=$type,layers=11,path=$path; done; done; done)");
    assert_contains(expect(0, "$BUILD/launchtax-worker measure matmul-chain/fused/stream/n=9,path=volta"),
                    "\"label\":\"general FMA, padded to 16\"");
}

TEST(every_batch_variant_is_right) {
    skip_without_gpu();
    check_cases("", "$(for n in 8 17 33 64 65 128; do for type in fp32 bf16 fp16; do echo matmul-batch/{{cublas,split}/"
                    "{sync,stream,streams,graph},{cublas-batched,fused}/{stream,graph}}/n=$n,type=$type,products=90 "
                    "matmul-batch/fused/graph/n=$n,type=$type,products=90,path=volta; done; done) "
                    "matmul-batch/{cublas-batched,fused}/graph/cache=cold "
                    "matmul-batch/fused/graph/n={100,128},type={fp32,bf16,fp16},products={133,401,1000}");
}
