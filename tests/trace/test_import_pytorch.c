/* `profile --from` on the traces of PyTorch's profiler, and on files that are no trace. */
#include "profile/model/costs.h"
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
    expect(0, IMPORT LLAMA);
    assert_string_equal(machine_fact("gpu"), "NVIDIA H100 80GB HBM3");
    assert_int_equal(load("p.h5")->summary.items[0].planned, 3056 + 101 + 8);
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
        expect(0, IMPORT "%s", files[i]);
        assert_true(step_is_range("ProfilerStep#*"));
        assert_true(figure("launches") == 4 && figure("operations") == 4 && figure("waits") == 1);
        assert_int_equal(load("p.h5")->summary.items[0].rounds, 2);
        assert_int_equal(count_ranges("range", "forward"), 2);
        assert_int_equal(count_ranges("op", "aten::mm"), 2);
        expect(0, IMPORT "%s --step forward", files[i]);
        assert_true(step_is_range("forward") && figure("launches") == 3);
        expect(0, IMPORT "%s --find-step", files[i]);
        assert_false(step_is_range("ProfilerStep#*"));
    }
    import_changed("/ProfilerStep#6/d", "");
    assert_true(step_is_range("ProfilerStep#*") && figure("launches") == 4); /* a lone one with no loop inside */
}

TEST(a_real_trace_with_quotes_in_a_name_is_read) {
    expect(0, IMPORT FOREIGN "quoted-range.json.gz");
    assert_int_equal(count_ranges("range", "block \"a\""), 10);
    assert_int_equal(count_launches("kernel"), 50);
}

/* Writes the small trace to $T/in with this text for the name of each range "forward", after so many spaces. */
static void write_with_name(const char *name, int spaces) {
    FILE *file = allocated(fopen(scratch_path("in"), "we"));
    const char *text = expect(0, "cat " NEW);
    fprintf(file, "{%*s", spaces, "");
    text++;
    for (const char *old; (old = strstr(text, "forward")); text = old + strlen("forward"))
        fprintf(file, "%.*s%s", (int)(old - text), text, name);
    fputs(text, file);
    fclose(file);
}

TEST(a_name_that_json_does_not_allow_is_taken_as_it_stands) {
    static const char *const names[] = {"{\"device\": \"cpu\"}(12): run",
                                        "{\"name\": \"a\", \"size\": \"b\"}",
                                        "torch\\cuda\\nn\\utils.py(219): _lazy_init",
                                        "config.py(0): \x01\x10",
                                        "two\nlines",
                                        "split(\",\")",
                                        "\"}\"",
                                        "ends in \\"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        write_with_name(names[i], 0);
        expect(0, IMPORT "$T/in");
        assert_int_equal(count_ranges("range", names[i]), 2);
        assert_int_equal(load("p.h5")->launches.count, 8);
    }
    import_changed("s/\"python\"/\"thread 42 (a \"b\")\"\\n/", "");
    write_with_name("a \\\"b\\\" \\\\ \\u00e9", 0);
    expect(0, IMPORT "$T/in");
    assert_int_equal(count_ranges("range", "a \"b\" \\ é"), 2);
}

TEST(such_a_name_may_lie_across_the_blocks_in_which_the_file_is_read) {
    int opening = (int)strtol(expect(0, "grep -bo '\"name\": \"forward' " NEW " | sed -n 2p"), NULL, 10);
    for (int edge = 1 << 16; edge <= 1 << 17; edge *= 2) {
        for (int before = 0; before <= 24; before += 4) {
            write_with_name("\"a\"", edge - before - opening);
            expect(0, IMPORT "$T/in");
            assert_int_equal(count_ranges("range", "\"a\""), 2);
        }
    }
}

TEST(a_copy_has_its_direction_and_its_memory_from_either_back_end) {
#define CUSPY(direction, from, to) \
    "Memcpy", "\"copy kind\": " direction ", \"src kind\": \"" from "\", \"dst kind\": \"" to "\", "
    static const char *const copies[][3] = {
        {"Memcpy HtoD (Pageable -> Device)", "", SPOOL_PAGEABLE_UPLOAD},
        {"Memcpy HtoD (Pinned -> Device)", "", SPOOL_UPLOAD},
        {"Memcpy HtoA (Pageable -> Array)", "", SPOOL_PAGEABLE_UPLOAD},
        {"Memcpy DtoH (Device -> Pinned)", "", SPOOL_DOWNLOAD},
        {"Memcpy AtoH (Array -> Pageable)", "", SPOOL_PAGEABLE_COPY},
        {"Memcpy DtoD (Device -> Device)", "", SPOOL_DEVICE_COPY},
        {"Memcpy PtoP (Device -> Device)", "", SPOOL_PEER_COPY},
        {"Memcpy HtoH (Pageable -> Pinned)", "", SPOOL_HOST_COPY},
        {"CopyDeviceToHost", "", SPOOL_DOWNLOAD},
        {CUSPY("\"HtoD\"", "pageable", "device"), SPOOL_PAGEABLE_UPLOAD},
        {CUSPY("\"DtoH\"", "Device", "Pageable"), SPOOL_PAGEABLE_COPY},
        {CUSPY("\"DtoH\"", "device", "pinned"), SPOOL_DOWNLOAD},
        {CUSPY("9", "pageable", "pinned"), SPOOL_HOST_COPY},
    };
    for (size_t i = 0; i < COUNT_OF(copies); i++) {
        AUTO_FREE char *script =
            text_format("/gpu_memcpy/{s/Memcpy[^\"]*/%s/; s/\"correlation/%s&/}", copies[i][0], copies[i][1]);
        import_changed(script, "");
        assert_int_equal(count_operations(copies[i][2]), 2);
        assert_near(figure("waits"), text_equal(copies[i][2], SPOOL_PAGEABLE_COPY), 0);
    }
}

TEST(an_operation_that_is_drawn_in_another_lane_keeps_its_stream) {
    import_changed("/gemm/s/\"stream\": 7/\"original_stream\": 13, &/", "");
    assert_int_equal(load("p.h5")->launches.items[1].stream, 13);
}

TEST(whole_microseconds_are_allowed_for) {
    import_changed("s/(\"dur\": [0-9]+)\\.[0-9]+/\\1/", "");
    assert_string_equal(facts_get(&load("p.h5")->run, "resolution_ns"), "");
    double likely_ns = figure("predicted_graph"), high_ns = figure("predicted_graph_high");
    expect(0, IMPORT FOREIGN "old.json");
    assert_string_equal(facts_get(&load("p.h5")->run, "resolution_ns"), "1000");
    assert_int_equal(load("p.h5")->notes.count, 1);
    assert_near(figure("predicted_graph"), likely_ns + 4 * 500, 1);
    assert_near(figure("predicted_graph_high"), high_ns + 4 * 1000, 1);
    assert_string_equal(machine_fact("gpu"), "unknown GPU");
}

TEST(recorded_costs_are_labelled_widen_the_range_and_are_never_lent_on) {
    assert_contains(expect(0, IMPORT LLAMA " --untraced-step 8.8ms"), "H200");
    double low = figure("predicted_speedup_low"), high = figure("predicted_speedup_high");
    assert_contains(expect(0, "$LT report --no-charts $T/p.h5"), "H200");
    assert_near(figure("cost_recorded"), 1, 0);
    expect(2, "$LT profile --from " NEW " -o $T/q.h5 --costs $T/p.h5");
    expect(0, IMPORT LLAMA " --untraced-step 8.8ms --costs " PREDICTION_SNAPSHOT);
    assert_true(isnan(figure("cost_recorded")));
    assert_true(low < 0.8 * figure("predicted_speedup_low") && high > 1.1 * figure("predicted_speedup_high"));
    /* They are those of such a GPU, and not of a slip of the pen. */
    assert_near(figure("cost_launch") / recorded_costs.launch_ns, 1, 0.25);
    assert_near(figure("cost_round_trip") / recorded_costs.round_trip_ns, 1, 0.25);
    assert_near(figure("cost_empty_node") / recorded_costs.empty_node_ns, 1, 0.25);
}

TEST(nothing_is_predicted_for_an_amd_gpu_whatever_costs_are_given) {
    const char *text = import_changed("s/\"cu(da)?([LM])/\"hip\\2/", "--costs " COSTS);
    assert_contains(text, "AMD");
    assert_near(figure("launches"), 4, 0);
    assert_true(isnan(figure("cost_launch")) && isnan(figure("predicted_graph")));
    assert_contains(expect(0, "$LT profile --from $T/p.h5 -o $T/q.h5 --costs " COSTS), "AMD");
    assert_true(isnan(sample_value(load("q.h5"), 0, "cost_launch")));
}

TEST(what_makes_a_trace_doubtful_is_said) {
    import_changed("/triton_relu/s/\"correlation\": [0-9]+, //", "");
    assert_contains(load("p.h5")->cases.items[0].reason, " 2 ");
    assert_true(isnan(figure("predicted_speedup")));
    import_changed("/triton_relu/s/\"device\": 1/\"device\": 0/", "");
    assert_int_equal(load("p.h5")->notes.count, 1);
    import_changed("/cuLaunchKernel/d", "");
    assert_contains(expect(0, "$LT export $T/p.h5 --format csv --table notes"), " 2 ");
    assert_contains(
        import_changed("s/\"user_annotation\", \"name\": \"forward/\"python_function\", \"name\": \"nn.Module: Net/",
                       ""),
        "with_stack");
    assert_int_equal(count_ranges("range", "nn.Module: Net"), 2);
}

TEST(the_nodes_of_a_graph_count_as_one_launch) {
    static const char *const scripts[] = {
        "s/cudaLaunchKernel/cudaGraphLaunch/; /cuLaunchKernel/d; /triton_relu/s/3, \"device/2, \"device/",
        "s/cudaLaunchKernel/cudaGraphLaunch/; /cuLaunchKernel/d; /triton_relu/s/3, \"device/2, \"device/; "
        "/\"kernel\"/s/\"device/\"graph node id\": 8589934592, \"device/"};
    for (size_t i = 0; i < COUNT_OF(scripts); i++) {
        import_changed(scripts[i], "");
        assert_true(figure("launches") == 3 && figure("operations") == 4);
        assert_int_equal(count_in_graphs(), 2);
    }
}

TEST(a_file_that_is_cut_off_foreign_or_without_a_gpu_gets_its_cause) {
    static const char *const files[] = {
        "head -c 3000 " NEW,
        "head -c -2 " NEW,
        "head -c 200000 " LLAMA,
        "head -c -4 " LLAMA,
        "head -c 20 " LLAMA,
        "head -c 3000 " NEW " | gzip",
        "{ head -c -8 " LLAMA "; echo 1234567; }",
        "sed 's/\"pid\": 42/\"pid\": N\\/A/' " NEW,
        "sed -E 's/\"(kernel|gpu_mem...|cuda_runtime|cuda_driver)\"/\"other\"/' " NEW,
        "sed -E 's/\"(kernel|gpu_mem...)\"/\"other\"/' " NEW,
        "sed '/cuLaunchKernel/s/\"pid\": 42/\"pid\": 43/' " NEW,
        "$LT export " COSTS " --format perfetto",
        "echo '[{\"ph\": \"X\", \"name\": \"paint\"}]'",
        "cat tests/data/formats/google-benchmark.json",
        "cat README.md",
        "sed 's/forward.*tid/for/' " NEW,
        "true",
        "head -c 5000 /dev/zero | tr '\\0' [",
        "{ echo -n '[\"'; head -c 20000000 /dev/zero | tr '\\0' a; }",
    };
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        expect(0, "%s >$T/in", files[i]);
        assert_refused();
    }
    assert_snapshot(expect(0, "cat $T/refusals"), "refused/pytorch.txt");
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
        {"_ZZ4mainENKUliE_clEi", "main"},
        {"_ZNK6Solver4stepEv", "step"},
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
    assert_contains(page, "s profiler: &#60;b&#62;\\u001b\\xff");
    assert_lacks(page, "<b>");
}
