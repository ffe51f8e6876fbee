/* `profile --from` on the traces of PyTorch's profiler, and on files that are no trace. */
#include "profile/costs.h"
#include "render/kernel_names.h"
#include "support/importing.h"

#define LLAMA FOREIGN "llama-8-tokens.pt.trace.json.gz"
#define NEW FOREIGN "new.json"

/* Imports the small trace after this script of sed has changed it. */
#define import_changed(script, options) expect(0, "sed -E '%s' " NEW " >$T/in; " IMPORT "$T/in " options, script)

static size_t count_launches(const char *kind) {
    size_t count = 0;
    const Results *results = load("p.h5");
    FOR_EACH (launch, results->launches)
        count += text_equal(launch->kind, kind);
    return count;
}

TEST(a_real_trace_gives_every_operation_and_a_token_as_its_step) {
    const char *text = expect(0, IMPORT LLAMA);
    assert_contains(text, "Traced by PyTorch's profiler: NVIDIA H100 80GB HBM3");
    assert_contains(text, "0 launches have no record");
    assert_int_equal(count_launches("kernel"), 3056);
    assert_int_equal(count_launches("copy"), 101);
    assert_int_equal(count_launches("fill"), 8);
    assert_int_equal(load("p.h5")->ranges.count, 11168);
    assert_near(figure("operations"), 390, 0);
    assert_near(figure("waits"), 2, 0);
    /* On that GPU a token takes 8.8 ms without a tracer, and 0.92 ms as a graph. */
    assert_between(920e3, figure("predicted_graph_low"), figure("predicted_graph_high"));
    assert_between(8.8 / 0.92, figure("predicted_speedup_low"), figure("predicted_speedup_high"));
}

TEST(neither_gzip_nor_a_second_analysis_changes_anything) {
#define TABLES(file) "<($LT export " file " --format json)"
    expect(0, "mkdir $T/a $T/b; cp " LLAMA " $T/a/trace; zcat " LLAMA " >$T/b/trace; " IMPORT "$T/a/trace; "
              "$LT profile --from $T/b/trace -o $T/q.h5 && diff " TABLES("$T/p.h5") " " TABLES("$T/q.h5"));
    expect(0, IMPORT FOREIGN
           "old.json; $LT profile --from $T/p.h5 -o $T/r.h5 && diff " TABLES("$T/p.h5") " " TABLES("$T/r.h5"));
}

TEST(times_keep_their_nanoseconds_and_the_machine_is_the_traces) {
    expect(0, IMPORT NEW);
    const Results *results = load("p.h5");
    const LaunchRow *gemm = &results->launches.items[1];
    assert_int_equal(gemm->start_ns - gemm->api_start_ns, 8001);
    assert_int_equal(gemm->end_ns - gemm->start_ns, 10500);
    assert_int_equal(gemm->stream, 7);
    assert_int_equal(gemm->thread, 42);
    assert_int_equal(results->launches.count, 8);
    assert_string_equal(key_parameters(results->cases.items[0].key), "rank=3");
    assert_string_equal(facts_get(&results->run, "started"), "2024-12-25T22:54:03Z");
    assert_int_equal(results->machine.count, 5);
    assert_string_equal(machine_fact("gpu"), "NVIDIA L4");
    assert_string_equal(machine_fact("compute_capability"), "8.9");
    assert_string_equal(machine_fact("sm_count"), "58");
    assert_string_equal(machine_fact("gpu_memory_mib"), "23000");
    assert_string_equal(machine_fact("toolkit"), "12.4");
    import_changed("s/\"ts\": 7424121930/\"ts\": 1712867402348/", "");
    gemm = &load("p.h5")->launches.items[1];
    assert_int_equal(gemm->start_ns - gemm->api_start_ns, 8001);
    import_changed("s/\"ts\": 74241219300{0,2}/\"ts\": /", "");
    assert_near(figure("step"), 200000, 0);
}

TEST(the_profilers_steps_are_the_default_and_any_range_can_replace_them) {
    static const char *const files[] = {NEW, FOREIGN "old.json"};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        assert_contains(expect(0, IMPORT "%s", files[i]),
                        "'ProfilerStep#*', has 4 launches, 4 GPU operations and 1 wait");
        assert_int_equal(load("p.h5")->summary.items[0].rounds, 2);
        assert_int_equal(count_ranges("range", "forward"), 2);
        assert_int_equal(count_ranges("op", "aten::mm"), 2);
        assert_contains(expect(0, IMPORT "%s --step forward", files[i]), "'forward', has 3 launches");
        assert_lacks(expect(0, IMPORT "%s --find-step", files[i]), "'ProfilerStep#*'");
    }
    assert_lacks(import_changed("/ProfilerStep#6/d", ""), "'ProfilerStep#*'");
}

TEST(whole_microseconds_are_allowed_for) {
    assert_lacks(import_changed("s/(\"dur\": [0-9]+)\\.[0-9]+/\\1/", ""), "whole microseconds");
    double likely_ns = figure("predicted_graph"), high_ns = figure("predicted_graph_high");
    assert_contains(expect(0, IMPORT FOREIGN "old.json"), "rounded down to whole microseconds");
    assert_near(figure("predicted_graph"), likely_ns + 4 * 500, 1);
    assert_near(figure("predicted_graph_high"), high_ns + 4 * 1000, 1);
    assert_string_equal(machine_fact("gpu"), "unknown GPU");
}

TEST(recorded_costs_are_labelled_widen_the_range_and_are_never_lent_on) {
    assert_contains(expect(0, IMPORT LLAMA " --untraced-step 8.8ms"), "RECORDED ON ANOTHER MACHINE, an H200");
    double low = figure("predicted_speedup_low"), high = figure("predicted_speedup_high");
    assert_contains(expect(0, "$LT report --no-charts $T/p.h5"), "RECORDED ON ANOTHER MACHINE");
    assert_contains(expect(2, "$LT profile --from " NEW " -o $T/q.h5 --costs $T/p.h5"), "no launch costs of its own");
    assert_lacks(expect(0, IMPORT LLAMA " --untraced-step 8.8ms --costs " PREDICTION_SNAPSHOT), "RECORDED");
    assert_true(low < 0.8 * figure("predicted_speedup_low") && high > 1.1 * figure("predicted_speedup_high"));
    /* They are those of such a GPU, and not of a slip of the pen. */
    assert_near(figure("cost_launch") / recorded_costs.launch_ns, 1, 0.25);
    assert_near(figure("cost_round_trip") / recorded_costs.round_trip_ns, 1, 0.25);
    assert_near(figure("cost_empty_node") / recorded_costs.empty_node_ns, 1, 0.25);
}

TEST(nothing_is_predicted_for_an_amd_gpu_whatever_costs_are_given) {
    const char *text = import_changed("s/\"cu(da)?([LM])/\"hip\\2/", "--costs " COSTS);
    assert_contains(text, "No verdict: this is the trace of an AMD GPU");
    assert_contains(text, "has 4 launches");
    assert_true(isnan(figure("cost_launch")) && isnan(figure("predicted_graph")));
    assert_contains(expect(0, "$LT profile --from $T/p.h5 -o $T/q.h5 --costs " COSTS), "an AMD GPU");
    assert_true(isnan(sample_value(load("q.h5"), 0, "cost_launch")));
}

TEST(what_makes_a_trace_doubtful_is_said) {
    assert_contains(import_changed("/triton_relu/s/\"correlation\": [0-9]+, //", ""),
                    "No verdict: the trace ties 2 of the GPU's operations to no call");
    assert_contains(import_changed("/triton_relu/s/\"device\": 1/\"device\": 0/", ""), "several GPUs");
    assert_contains(import_changed("/cuLaunchKernel/d", ""), "2 operations have no record of their call");
    assert_contains(
        import_changed("s/\"user_annotation\", \"name\": \"forward/\"python_function\", \"name\": \"nn.Module: Net/",
                       ""),
        "recorded with Python's stacks");
    assert_int_equal(count_ranges("range", "nn.Module: Net"), 2);
}

TEST(the_nodes_of_a_graph_count_as_one_launch) {
    static const char *const scripts[] = {
        "s/cudaLaunchKernel/cudaGraphLaunch/; /cuLaunchKernel/d; /triton_relu/s/3, \"device/2, \"device/",
        "s/cudaLaunchKernel/cudaGraphLaunch/; /cuLaunchKernel/d; /triton_relu/s/3, \"device/2, \"device/; "
        "/\"kernel\"/s/\"device/\"graph node id\": 8589934592, \"device/"};
    for (size_t i = 0; i < COUNT_OF(scripts); i++) {
        const char *text = import_changed(scripts[i], "");
        assert_contains(text, "has 3 launches, 4 GPU operations");
        assert_contains(text, "2 run in 1 graph already");
    }
}

TEST(a_file_that_is_cut_off_foreign_or_without_a_gpu_gets_its_cause) {
    static const char *const files[][2] = {
        {"head -c 3000 " NEW, "is cut off: its JSON stops after 3000 bytes"},
        {"head -c -2 " NEW, "is cut off"},
        {"head -c 200000 " LLAMA, "is cut off: its gzip stream"},
        {"head -c -4 " LLAMA, "is cut off: its gzip stream"},
        {"head -c 20 " LLAMA, "is cut off: its gzip stream"},
        {"head -c 3000 " NEW " | gzip", "is cut off: its JSON"},
        {"{ head -c -8 " LLAMA "; echo 1234567; }", "is damaged: its gzip stream"},
        {"sed 's/\"pid\": 42/\"pid\": N\\/A/' " NEW, "is not valid JSON near byte"},
        {"sed -E 's/\"(kernel|gpu_mem...|cuda_runtime|cuda_driver)\"/\"other\"/' " NEW, "is a CPU-only trace"},
        {"sed -E 's/\"(kernel|gpu_mem...)\"/\"other\"/' " NEW, "has CUDA calls but no work on a GPU"},
        {"sed '/cuLaunchKernel/s/\"pid\": 42/\"pid\": 43/' " NEW, "merges the traces of several processes"},
        {"$LT export " COSTS " --format perfetto", "has work on a GPU but no CUDA calls"},
        {"echo '[{\"ph\": \"X\", \"name\": \"paint\"}]'", "not a trace from torch.profiler"},
        {"cat tests/data/formats/google-benchmark.json", "is JSON, but no trace"},
        {"cat README.md", "is neither a launchtax profile"},
        {"gzip <" COSTS, "unpack it first"},
        {"true", "is empty"},
        {"head -c 5000 /dev/zero | tr '\\0' [", "more than 1000 levels"},
        {"{ echo -n '[\"'; head -c 20000000 /dev/zero | tr '\\0' a; }", "a value of more than 16 MiB"},
    };
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        expect(0, "%s >$T/in", files[i][0]);
        assert_refused(files[i][1]);
    }
}

TEST(the_commands_for_result_files_print_one_that_makes_a_profile) {
    assert_contains(expect(2, "$LT export " LLAMA " --format csv"), "`launchtax profile --from " LLAMA "`");
    assert_contains(expect(2, "$LT compare " COSTS " " NEW), "`launchtax profile --from " NEW "`");
    expect(0, "cp " NEW " \"$T/it's \\$(false) *.json\"; cd $T; launchtax() { $LT \"$@\"; }; "
              "eval \"$($LT report it*.json 2>&1 | cut -d'`' -f2) -o p.h5\"");
    assert_string_equal(facts_get(&load("p.h5")->run, "program"), "it's $(false) *.json");
}

TEST(names_that_a_tracer_has_demangled_are_shortened_as_mangled_ones_are) {
    static const char *const names[][2] = {
        {"void at::(anonymous namespace)::gemm<4, at::relu(int&)::{lambda()#1}::operator()() "
         "const::{lambda(float)#1}>(float*)",
         "gemm<4, relu>"},
        {"void <unnamed>::gemm<(int)4, at::relu(T1 &)::[lambda() (instance 1)]::operator ()() const::[lambda(float) "
         "(instance 1)]>(T1 *)",
         "gemm<4, relu>"},
        {"my kernel (fast)", "my kernel (fast)"}};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        AUTO_FREE char *name = readable_name(names[i][0]);
        assert_string_equal(name, names[i][1]);
    }
}

TEST(the_page_names_the_tracer_and_keeps_names_as_text) {
    skip_without_program("gnuplot");
    import_changed("s/triton_relu|forward|aten::mm|NVIDIA L4/<b>\\\\u001b\\xff/", "");
    const char *page = expect(0, "$LT report $T/p.h5 -o $T/page >/dev/null && cat $T/page/report.html");
    assert_contains(page, "s profiler: &#60;b&#62; ?");
    assert_lacks(page, "<b>");
}
