/* What a trace may hide or distort: unseen work, polls and other capture blockers, lost ends, and harm to the program.
 */
#include "support/obstacles.h"

#include "support/verdicts.h"
#include "trace/calls.h"
#include "trace/spool.h"

#define AROUND(middle) "50( first 9( tiny ) " middle " 10( tiny ) wait )"
#define PLAIN AROUND("")

/* A new analysis of the stored trace must say the same. */
static void assert_same_again(void) {
    expect(0, "rm -f $T/q.h5; $LT profile --from $T/p.h5 -o $T/q.h5 && "
              "diff <($LT export $T/p.h5 --format json) <($LT export $T/q.h5 --format json)");
}

/* The kernel after the hold is launched 6 us after the hold is queued. */
TEST(work_that_the_trace_lacks_is_unexplained_whatever_queued_it) {
    static const char *const causes[] = {"",
                                         "call:cudaLaunchHostFunc",
                                         "call:cudaMemPrefetchAsync",
                                         "call:cuStreamWaitValue32",
                                         "call:cudaMemcpyPeerAsync",
                                         "graph:2"};
    skip_without_collector();
    for (size_t i = 0; i < COUNT_OF(causes); i++) {
        const char *text = expect(0, PROFILE "-- " SCRIPTED "'" AROUND("%s hold:1000000") "'", causes[i]);
        assert_line(text, "unexplained", "graph");
        assert_no_verdict("unexplained");
        assert_between(figure("step_unexplained"), 990000, 1000000);
        assert_true(isnan(figure("predicted_speedup")) && figure("step_launching") < 150000);
    }
    assert_same_again();
}

TEST(a_wait_or_a_read_that_outlasts_the_last_kernel_is_unexplained_but_start_up_does_not_count) {
    profile("", "50( 20( tiny ) hold:500000 wait )");
    assert_figure("step_unexplained", 502000);
    assert_no_verdict("unexplained");
    profile("", "50( 20( tiny ) hold:500000 read )");
    assert_figure("step_unexplained", 500000);
    profile("", "call:cudaMemPrefetchAsync hold:500000 wait 20( 100( tiny=700 ) wait )");
    assert_figure("step_unexplained", 0);
    assert_int_equal(verdict(), LAUNCH_BOUND);
}

TEST(unexplained_time_stays_in_the_prediction_and_withholds_no_verdict_that_it_cannot_change) {
    profile("", "20( 200( tiny=700 ) wait )");
    double replay_ns = figure("predicted_replay");
    profile("", "20( 200( tiny=700 ) hold:98000 wait )");
    assert_int_equal(verdict(), LAUNCH_BOUND);
    assert_near(figure("predicted_replay"), replay_ns + 100000, 1);
    profile("", "20( 4( big=900000 ) hold:98000 wait )");
    assert_figure("step_unexplained", 100000);
    assert_int_equal(verdict(), GPU_BOUND);
}

TEST(a_host_function_that_holds_nothing_up_changes_nothing) {
    profile("", "20( 100( tiny=700 call:cudaLaunchHostFunc ) wait )");
    assert_counts(100, 100, 1);
    assert_figure("step_unexplained", 0);
    assert_int_equal(verdict(), LAUNCH_BOUND);
}

#define JAX_PLUGIN "$BUILD/jaxlib/xla_cuda_plugin.so"

TEST(jax_waits_by_asking_its_plugin_for_a_result) {
    skip_without_collector();
    expect(0, REAL_PROFILE
           "--costs " COSTS " -- env LD_PRELOAD=" JAX_PLUGIN " $BUILD/scripted-program \"saves:1 60( "
           "12( matmul call:cudaLaunchHostFunc tanh call:cudaLaunchHostFunc ) host:1000 2( plugin:" JAX_PLUGIN
           " ) )\"");
    assert_counts(24, 24, 1);
    assert_int_equal(verdict(), LAUNCH_BOUND);
}

TEST(a_kernel_that_cupti_names_after_an_unloaded_one_gets_its_own_name) {
    profile("", "stacks older:3600 3( 20( alpha ) wait ) unload:alpha module:new 200( 20( omega ) wait )");
    assert_counts(20, 20, 1);
    assert_string_equal(expect(0, "$LT export $T/p.h5 --format csv --table launches | grep -c omega"), "4000\n");
}

TEST(what_cuda_spends_on_memory_and_on_graphs_is_its_own_share_by_call) {
    profile("", "50( call:cudaMallocAsync:400000 20( tiny ) wait host:30000 )");
    assert_counts(20, 20, 1);
    assert_figure("step_cuda", 400000);
    assert_figure(CUDA_CALL_METRIC "cudaMallocAsync_v11020", 400000);
    assert_figure("step_host", 30000);
    profile("", "50( capture:10 call:cudaGraphInstantiate:500000 graph:10 wait )");
    assert_figure("step_cuda", 562000);
    assert_figure("step_host", 0);
    assert_same_again();
}

#define RECORDED "rm -f $T/p.h5; $LT profile --details -o $T/p.h5 --from tests/data/traces/"

TEST(recordings_of_an_allocator_a_device_graph_and_jax_get_their_waits_and_idle_time) {
    expect(0, RECORDED "record-stream.h5");
    assert_counts(20, 20, 1);
    assert_obstacles(0, 0);
    assert_int_equal(verdict(), LAUNCH_BOUND);
    expect(0, RECORDED "device-graph.h5");
    assert_between(figure("step_unexplained"), 500000, 530000); /* ten kernels of 50 us */
    assert_no_verdict("unexplained");
    expect(0, RECORDED "jax-eager.h5");
    assert_true(figure("step_unexplained") < 0.01 * figure("step"));
    assert_int_equal(verdict(), LAUNCH_BOUND);
}

TEST(a_step_whose_records_are_lost_gets_no_verdict_unless_it_is_a_rare_one) {
    profile("", AROUND("drop slow=1000000"));
    assert_no_verdict("missing");
    assert_true(isnan(figure("predicted_speedup")));
    assert_same_again();
    profile("", AROUND("every:20( drop ) slow=1000000"));
    assert_int_equal(verdict(), GPU_BOUND);
}

static void assert_one_more(const char *metric, double base) {
    expect(1, "$LT compare $T/base.h5 $T/p.h5 '*/%s' -o $T/v.json", metric);
    const json_t *counted = json_array_get(json_object_get(verdicts(), "cases"), 0);
    assert_near(json_number_value(json_object_get(counted, "base_count")), base, 0);
    assert_near(json_number_value(json_object_get(counted, "new_count")), base + 1, 0);
}

TEST(a_new_poll_fails_a_comparison_and_a_poll_for_a_wait_does_not) {
    profile("", PLAIN);
    expect(0, "mv $T/p.h5 $T/base.h5");
    profile("", AROUND("poll:cudaStreamQuery"));
    assert_one_more("waits", 1);
    profile("", "50( first 19( tiny ) poll:cudaStreamQuery )");
    expect(0, "$LT compare $T/base.h5 $T/p.h5 -o $T/v.json");
    assert_int_equal(verdict_count("same"), 5);
}

TEST(a_copy_to_another_gpu_is_recorded) {
    profile("", AROUND("peer:2000000"));
    assert_int_equal(verdict(), GPU_BOUND);
    assert_step(21, 1);
    assert_near(figure("step_busy"), 2040000, 0);
}

TEST(a_poll_for_what_was_launched_is_one_wait) {
    const char *text = profile("", AROUND("slow=300000 poll:cudaStreamQuery"));
    assert_obstacles(1, 0);
    assert_line(text, "302 us", "cudaStreamQuery", "slow");
    assert_step(21, 2);
    assert_true(load("p.h5")->calls.count <= 50UL * (22 + KEPT_POLLS));
    assert_same_again();
    profile("", AROUND("slow=300000 call:cudaEventRecord poll:cudaEventQuery"));
    assert_step(21, 2);
    profile("", AROUND("slow=300000 call:cudaEventRecord slow=900000 400( call:cudaEventQuery )"));
    assert_step(22, 2);
    profile("", AROUND("call:cudaEventRecord slow=300000 poll:cudaEventQuery"));
    assert_step(21, 2);
    /* Three million polls, which the sanitizers would slow. */
    expect(0, REAL_PROFILE "--costs " COSTS
                           " -- $BUILD/scripted-program '5( 20( tiny ) slow=600000000 poll:cudaStreamQuery )'");
    assert_step(21, 1);
    assert_between(figure("step"), 600120000, 600130000);
}

TEST(an_allocator_or_a_watchdog_that_polls_does_not_wait) {
    profile("",
            AROUND("call:cudaEventRecord tiny 2( call:cudaEventQuery ) thread:2 20( call:cudaStreamQuery ) thread:1"));
    assert_step(21, 1);
    profile("", AROUND("call:cudaEventRecord call:cudaEventQuery call:cudaStreamQuery"));
    assert_step(20, 1);
    profile("", AROUND("tiny call:cudaStreamQuery"));
    assert_step(21, 1);
    profile("", AROUND("slow=300000 call:cudaEventRecord 30( call:cudaEventQuery )"));
    assert_step(21, 1);
}

TEST(a_call_without_a_stream_blocks_a_capture_without_a_wait) {
    const char *text = profile("", AROUND("memset"));
    assert_obstacles(0, 1);
    assert_line(text, "cudaMemset", "fill");
    assert_worded("a fill without a stream", assert_line(text, "1", "without a stream"));
    assert_step(21, 1);
    profile("", AROUND("memset:cudaMemset_ptds"));
    assert_obstacles(0, 1);
    profile("", AROUND("memcpy"));
    assert_obstacles(0, 1);
    assert_step(21, 1);
    profile("", AROUND("fill"));
    assert_obstacles(0, 0);
    profile("", AROUND("call:cudaHostRegister"));
    assert_obstacles(1, 0);
}

TEST(waits_for_pageable_memory_belong_to_their_copies) {
    profile("", "200( pageable wait pageable wait 6( gemm relu ) adam every:10( read ) )");
    assert_near(step_obstacles().pageable_waits, 2, 0.2);
    assert_step(15, 2);
    assert_line(profile("", AROUND("pageable wait")), "cudaStreamSynchronize", SPOOL_PAGEABLE_UPLOAD);
}

TEST(a_process_that_skips_its_exit_handlers_loses_nothing) {
    static const char *const scripts[] = {PLAIN " _exit", PLAIN " quick_exit", "worker " PLAIN " _exit"};
    profile("", PLAIN);
    size_t usual_notes = load("p.h5")->notes.count;
    for (size_t i = 0; i < COUNT_OF(scripts); i++) {
        expect(0, PROFILE "-- " SCRIPTED "'%s'", scripts[i]);
        assert_int_equal(load("p.h5")->notes.count, usual_notes);
        assert_int_equal(load("p.h5")->launches.count, 1000);
    }
}

TEST(a_range_with_a_wide_name_does_not_end_the_one_around_it) {
    profile("--step step", "50( push:step 5( tiny ) wide 5( tiny ) pop 10( tiny ) wait pop )");
    assert_step(20, 1);
    const Results *results = load("p.h5");
    assert_string_equal(LAST(results->places)->name, "wide");
}

TEST(launches_that_block_get_a_note_wherever_the_variable_is_set) {
    skip_without_collector();
    profile_note(expect(0, PROFILE "-- env CUDA_LAUNCH_BLOCKING=1 " SCRIPTED "'" PLAIN "'"), "CUDA_LAUNCH_BLOCKING");
    assert_lacks(expect(0, PROFILE "-- env CUDA_LAUNCH_BLOCKING=0 " SCRIPTED "'" PLAIN "'"), "CUDA_LAUNCH_BLOCKING");
}

TEST(a_cupti_that_is_too_old_for_a_rerun_is_named) {
    skip_without_collector();
    expect(0, "mkdir -p $T/wheel/activity; cp " SCRIPTED "$T/wheel; LC_ALL=C sed s/EnableRuntimeApi/EnableRuntimeOld/g "
              "$BUILD/tests/activity/libcuda.so.1 >$T/wheel/activity/libcuda.so.1");
    profile_note(expect(0, PROFILE "--rerun -- $T/wheel/scripted-program '" PLAIN "'"), "/wheel/activity/libcuda.so.1");
}

TEST(a_profiler_that_we_blind_is_named) {
    const char *text = profile("", PLAIN " subscribe " PLAIN);
    assert_worded("a profiler that is blinded", profile_note(text, "torch.profiler"));
    assert_int_equal(load("p.h5")->launches.count, 2000);
}

TEST(under_compute_sanitizer_the_program_runs_untraced) {
    skip_without_collector();
    assert_contains(
        expect(0, PROFILE "-- env NV_SANITIZER_INJECTION_PORT_BASE=1 " SCRIPTED "'" PLAIN "' && ! test -e $T/p.h5"),
        "compute-sanitizer");
}

/* With the real CUPTI, which loads without a GPU. The later library needs a function that ours lacks. */
TEST(a_program_that_loads_its_own_cupti_later_gets_that_one) {
    skip_without_collector();
    expect(0, "cd $T; name=$(strings $BUILD/liblaunchtax-collector.so | grep -Eom1 'libcupti.so.[0-9]+'); mkdir own; "
              "echo 'int newer(void) { return 42; }' | cc -shared -fPIC -xc - -o own/$name -Wl,-soname,$name && "
              "echo 'int newer(void); int ask(void) { return newer(); }' | "
              "cc -shared -fPIC -xc - -xnone own/$name -o later.so -Wl,-rpath,$T/own");
    skip_without_python("ctypes");
    const char *text =
        expect(0, PROFILE
               "-- python3 -c 'import ctypes, os, sys; "
               "ctypes.CDLL(os.environ[\"CUDA_INJECTION64_PATH\"].replace(\"tests/\", \"\")).InitializeInjection(); "
               "print(\"answer\", ctypes.CDLL(sys.argv[1]).ask(), "
               "len({l.split()[-1] for l in open(\"/proc/self/maps\") if \"libcupti\" in l}))' $T/later.so");
    assert_contains(text, "answer 42 2\n");
}

TEST(a_kernel_of_another_thread_that_starts_late_keeps_the_gpu_busy_only_while_it_runs) {
    const char *text = profile("", "thread:2 stream:2 hold:5000000 late thread:1 stream:1 "
                                   "100( 8( thread:1 gemm relu thread:2 1?( other? ) ) thread:1 tail )");
    profile_note(text, "threads");
    assert_between(figure("trace_operations"), 4.2e6, 4.3e6);
    assert_true(figure("trace_busy") <= figure("trace_operations"));
}

TEST(a_call_has_the_systems_number_for_its_thread) {
    profile("", "thread:4321 " PLAIN);
    assert_int_equal(load("p.h5")->calls.items[0].thread, 4321);
}

static char *wordy(int number) {
    char *name = text_copy("_Z5wordyISt16integer_sequenceIiJ");
    for (int i = 0; i < 300; i++)
        text_replace(&name, text_format("%sLi%dE", name, i));
    text_replace(&name, text_format("%sEELi%dEEvv", name, number));
    return name;
}

TEST(long_names_keep_what_tells_them_apart) {
    skip_without_collector();
    AUTO_FREE char *one = wordy(1), *two = wordy(2);
    const char *text = expect(0, PROFILE "-- " SCRIPTED "'50( 12( %s ) 8( %s ) wait )'", one, two);
    assert_line(text, "12", "2.00 us", "wordy<..., 1>");
    assert_line(text, "8", "2.00 us", "wordy<..., 2>");
    assert_contains(expect(0, PROFILE "-- " SCRIPTED "'50( k%0100d k%0100d wait )'", 1, 2), "00... (2)\n");
}

TEST(every_form_of_a_call_has_its_kind) {
    static const struct {
        const char *name;
        CallKind kind;
    } calls[] = {{"__cudaLaunchKernel_ptsz_v13000", CALL_LAUNCH},
                 {"cuLaunchKernelEx", CALL_LAUNCH},
                 {"cuLaunchCooperativeKernel_ptsz", CALL_LAUNCH},
                 {"cuGraphLaunch", CALL_GRAPH_LAUNCH},
                 {"cudaGraphAddMemcpyNode_v10000", CALL_OTHER},
                 {"cuMemcpyBatchAsync_v2", CALL_COPY},
                 {"cuMemsetD2D32Async", CALL_COPY},
                 {"cuMemPrefetchBatchAsync", CALL_NOTABLE},
                 {"cudaGraphExecUpdate_v10020", CALL_BUILD},
                 {"cuMemAllocFromPoolAsync_ptsz", CALL_POOL},
                 {"cudaMallocAsync_v11020", CALL_POOL},
                 {"cudaMallocHost_v3020", CALL_ALLOCATE},
                 {"cuCtxSynchronize_v2", CALL_SYNCHRONIZE},
                 {"cudaStreamBeginCaptureToGraph_v12030", CALL_BEGIN_CAPTURE},
                 {"cuDevicePrimaryCtxGetState", CALL_OTHER}};
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        assert_int_equal(call_kind(calls[i].name), calls[i].kind);
}
