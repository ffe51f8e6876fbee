/* Choosing cases, and what a mistake is told. */
#include "support/words.h"

TEST(the_default_suite_is_small_and_its_keys_are_the_documented_ones) {
    /* A workload that is added later brings cases of its own. */
    const char *keys = expect(0, "$LT list $(cut -d/ -f1 tests/data/release-1.0.0/keys.txt | sort -u)");
    assert_between(count_of(keys, "\n"), 100, 200);
    assert_contains(keys, "\nmatmul-chain/cublas/graph/n=64,type=bf16,layers=256,chains=1\n");
    assert_contains(keys, "\nencoder/split/graph-pdl/k=20,lg_record=15,records=4\n");
    assert_contains(keys, "\nempty/kernel/stream/launches=500,lanes=1\n");
}

TEST(a_combination_that_cannot_apply_is_no_case) {
    const char *keys = expect(0, "$LT list --full");
    assert_lacks(keys, "cublas/pdl");
    assert_lacks(keys, "cpu/stream");
    assert_lacks(keys, "streams/launches=500,lanes=1");
    assert_worded("list matmul-chain/cublas/pdl/n=64", expect(2, "$LT list matmul-chain/cublas/pdl/n=64"));
}

TEST(settings_as_people_type_them_give_the_same_cases) {
    char *clean = text_copy(expect(0, "$LT list matmul-chain --set n=48,96 --set type=bf16"));
    assert_contains(clean, "/n=96,type=bf16");
    assert_lacks(clean, "n=64");
    static const char *const forms[] = {"--set n=48,96,type=bf16", "--set 'N = 96, 48; Type = BF16'",
                                        "--set=n=48 --set n=96, --set 'type=\"bf16\"'"};
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        assert_string_equal(expect(0, "$LT list %s Matmul-Chain/", forms[i]), clean);
    free(clean);
}

TEST(a_whole_key_runs_even_outside_the_suite) {
    assert_string_equal(expect(0, "$LT list matmul-chain/split/pdl/type=fp32,n=33"),
                        "matmul-chain/split/pdl/n=33,type=fp32,layers=256,chains=1\n");
}

TEST(a_value_that_only_some_workloads_can_take_leaves_out_the_others) {
    assert_lacks(expect(0, "$LT list matmul-chain --set n=256 --set type=int8"), "matmul-batch");
    const char *text = expect(0, "$LT list --set n=256");
    assert_line(text, "matmul-batch", "8", "128");
    assert_contains(text, "matmul-chain/fused/stream/n=256");
    assert_lacks(text, "matmul-batch/");
}

TEST(a_mistake_is_told_what_was_probably_meant) {
    static const Mistake mistakes[] = {
        {"lst", {"'list'"}},
        {"run --qiuck", {"'--quick'"}},
        {"run --quic", {"'--quick'"}},
        {"run --gpus 0", {"'--cuda-gpus'"}},
        {"run --quick=1", {"--quick"}},
        {"run -o", {"-o"}},
        {"run --processes ten", {"--processes", "1", "200"}},
        {"run --quick --full", {"--quick", "--full"}},
        {"run matmulchain", {"'matmul-chain'"}},
        {"run 'encoder/splt/*'", {"'encoder/split/*'"}},
        {"run grpah", {"'*/graph/*'"}},
        {"run '*n=48*'", {"--full"}},
        {"run zzzzzz", {"zzzzzz", "launchtax list"}},
        {"run --set tpye=bf16", {"'type'"}},
        {"run --set type=bf61", {"'bf16'"}},
        {"run --set n=4000", {"8", "1024"}},
        {"run matmul-batch --set n=256", {"matmul-batch", "8", "128"}},
        {"run --set 48", {"NAME=VALUE"}},
        {"run encoder --set n=48", {"--set n"}},
        {"run --set n=$(seq -s, 8 256) --set layers=$(seq -s, 1 9)", {"10000"}},
        {"run --worker /no/such", {"/no/such"}},
        {"report"},
    };
    for (size_t i = 0; i < COUNT_OF(mistakes); i++)
        assert_told(&mistakes[i], expect(2, "cd $T; $LT %s", mistakes[i].input));
    assert_string_equal(expect(0, "ls $T"), "");
}

TEST(every_command_has_help_with_examples) {
    Strings commands = strings_split(expect(0, "$LT --help | sed -nE 's/^  ([a-z]+)  .*/\\1/p'"), "\n");
    assert_true(commands.count >= 4);
    FOR_EACH (command, commands)
        assert_contains(expect(0, "$LT %s --help", *command), "Examples:\n  launchtax ");
    strings_free(&commands);
    assert_contains(expect(0, "$LT list --workloads"), "type=fp32,bf16");
}
