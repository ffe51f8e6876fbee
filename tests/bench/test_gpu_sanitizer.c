/* Every kernel under compute-sanitizer, at a small size. */
#include "support/on_gpu.h"

#define SANITIZER "compute-sanitizer --error-exitcode 9 "

/* The tools for races and barriers fail on cuBLAS's own kernels. The probe of bandwidth has no shared memory and no
 * barrier, and would take them minutes. */
#define OUR_LLM "llm/{split,cooperative,fused}/stream/"
#define NOT_THE_PROBE "--kernel-name-exclude kns=llm_read --kernel-name-exclude kns=random_fill"

static void check_every_kernel(const char *sanitizer, const char *llm_keys) {
    skip_without_gpu();
    skip_without_program("compute-sanitizer");
    AUTO_FREE char *keys = text_format(
        "empty/kernel/stream/launches=4 encoder/{split,cooperative,fused}/stream/k=15,lg_record=10,records=1,seed=1 "
        "encoder/pipelined/stream/k=15,lg_record=5,records=2 "
        "matmul-chain/{split,cooperative,fused}/stream/n={16,40,144,200},type={fp32,bf16,tf32,fp64,int8},layers=3 "
        "matmul-chain/fused/stream/n={16,40,144},layers=27,path={best,ampere} "
        "matmul-chain/fused/stream/n=16,layers=200 "
        "matmul-chain/fused/stream/n={257,512},layers=4 cnn/{split,cooperative,fused}/stream/batch={1,67} "
        "cnn/fused/stream/batch=133 busy/kernel/stream/launches=2 "
        "transfer/pinned/stream/kib=1,pieces=3,work=2 "
        "solver/{split,fused}/stream/grid=17 call/runtime/direct graph-setup/update/direct/nodes=4 "
        "queue/held/direct/depth=4 matmul-batch/fused/stream/n={16,40},type={fp32,bf16},products=4 "
        "matmul-batch/fused/stream/n=128,type={fp32,bf16},products={134,401} "
        "%s,tokens=2,decoder_layers=2,vocabulary=1024,head_size={64,128}",
        llm_keys);
    check_cases(sanitizer, keys);
}

TEST(no_kernel_touches_memory_that_is_not_its_own) {
    check_every_kernel(SANITIZER "--tool memcheck", "llm/{cublas,split,cooperative,fused}/stream/sms=5");
}

/* The tool is slow, so the model is narrow, but it still goes round its ring. */
TEST(none_of_our_kernels_has_a_race_in_shared_memory) {
    check_every_kernel(SANITIZER "--tool racecheck " NOT_THE_PROBE,
                       OUR_LLM "sms=2,width=256,mlp_width=256,heads=2,kv_heads=1");
}

TEST(none_of_our_kernels_misuses_a_barrier) {
    check_every_kernel(SANITIZER "--tool synccheck " NOT_THE_PROBE, OUR_LLM "sms=5");
}
