/* The language model on a real GPU. */
#include "support/on_gpu.h"

#define OURS "llm/{split/graph-pdl,cooperative/stream,fused/stream}"
#define EVERY_CASE \
    "llm/{cublas/{sync,stream,graph},split/{sync,stream,graph,pdl,graph-pdl},{cooperative,fused}/{sync,stream,graph}}"

TEST(every_model_is_right_in_every_variant_and_strategy_at_short_and_long_contexts) {
    skip_without_gpu();
    check_cases("",
                "$(for model in smollm2-135m qwen3-0.6b llama-3.2-1b; do for context in 1 128 2048; do echo " EVERY_CASE
                "/model=$model,context=$context,tokens=2; done; done)");
}

TEST(odd_shapes_are_right_on_few_and_many_sms) {
    skip_without_gpu();
    check_cases(
        "", "$(for sms in 0 1 7; do for shape in width=64,mlp_width=64,heads=1,kv_heads=1,vocabulary=8,tokens=128 "
            "width=2368,mlp_width=16384,heads=16,kv_heads=2,head_size=128,vocabulary=1000,context=4096 "
            "model=qwen3-0.6b,width=8192,mlp_width=704,heads=64,kv_heads=64,head_size=64,vocabulary=264,context=250; "
            "do echo {" OURS ",llm/cublas/graph}/decoder_layers=1,sms=$sms,$shape; done; done)");
}

/* With one layer, the kernels of the next token can start before this one's cache rows are written. */
TEST(no_phase_overtakes_another) {
    skip_without_gpu();
    check_cases("", "$(for layers in 1 3; do for try in {1..10}; do echo llm/{split/{pdl,graph-pdl},fused/stream}/"
                    "decoder_layers=$layers,vocabulary=512,context=3,tokens=32; done; done)");
}

TEST(a_shape_that_cannot_be_run_is_refused_with_the_reason) {
    skip_without_gpu();
    assert_contains(shell("$BUILD/launchtax-worker measure llm/fused/stream/heads=10").text,
                    "heads must be 1 to 8 times kv_heads");
    assert_contains(expect(0, "$BUILD/launchtax-worker measure llm/fused/stream/sms=1024"),
                    "sms is 1024, and this GPU has");
}
