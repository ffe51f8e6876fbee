/* `profile` as its user meets it: the program's input and ends, several processes, and what reads the file. */
#include "support/profiling.h"

#define A_RUN "tests/data/format-1/run.h5"
#define STEPS SCRIPTED "\"20( " STEP " )\""

TEST(input_output_and_exit_status_pass_through) {
    skip_without_collector();
    assert_string_equal(expect(7, "echo in | (" PROFILE "-- sh -c 'cat; " STEPS "; echo \"$1\"; exit 7' - '--help *' "
                                  "2>$T/errors)"),
                        "in\n--help *\n");
    assert_contains(expect(0, "cat $T/errors"), "note: the program exited with status 7");
    assert_lacks(expect(0, "$LT export $T/p.h5 --format json --table notes"), "--help");
    assert_contains(expect(127, PROFILE "-- no-such-program"), "could not be started");
    assert_contains(expect(126, PROFILE "-- $T/errors"), "Permission denied");
}

TEST(a_signal_reaches_the_program_and_its_death_is_ours) {
    skip_without_collector();
    expect(5, "mkfifo $T/ready; " PROFILE "-- sh -c 'trap \"exit 5\" TERM; " STEPS "; echo >$T/ready; "
              "while :; do sleep 0.05; done' & read <$T/ready; kill $!; wait $!");
    assert_near(figure("launches"), 16, 0);
    const char *text = expect(137, PROFILE "-- " SCRIPTED "'2000( " STEP " ) kill'; exit $?");
    assert_contains(text, "the end of the trace is lost");
    assert_contains(text, "was ended by a signal (Killed)");
    assert_near(figure("step"), 100000, 0);
}

TEST(a_program_with_nothing_to_show_gets_a_reason_and_no_file) {
    skip_without_collector();
    assert_contains(expect(0, PROFILE "-- true && ! test -e $T/p.h5"), "true never started CUDA");
    assert_contains(profile("", "malloc wait"), "started CUDA, but no launch was recorded");
    assert_contains(expect(0, "export STAND_IN_TRACE=refused; " PROFILE "-- " STEPS), "another tool (Nsight");
    assert_string_equal(expect(0, "ls -A $T | grep -c 'launchtax\\|p.h5' || true"), "0\n");
}

TEST(a_spool_that_cannot_be_read_gets_its_cause) {
    skip_without_collector();
    static const char *const spools[][2] = {
        {"true", "its trace is empty"},
        {"yes | head -c 400", "from another version of the collector"},
        {"zcat tests/data/recorded/trace.spool.gz | head -c 40; head -c 40 /dev/zero", "it has a record of kind 0"},
    };
    for (size_t i = 0; i < COUNT_OF(spools); i++)
        assert_contains(
            expect(0, PROFILE "-- sh -c '(%s) >$LAUNCHTAX_SPOOL/1.spool' && ! test -e $T/p.h5", spools[i][0]),
            spools[i][1]);
}

TEST(a_program_that_takes_cupti_for_itself_is_told_so) {
    assert_contains(profile("", "20( " STEP " ) profiler 100( sleep:10 " STEP " )"), "took CUPTI for a profiler");
    assert_lacks(profile("", "20( " STEP " ) 100( sleep:10 )"), "took CUPTI");
}

TEST(children_and_ranks_are_reported_apart) {
    skip_without_collector();
    assert_contains(expect(0, PROFILE "-- sh -c 'RANK=1 " STEPS " & RANK=0 " SCRIPTED
                                      "\"10( a=1000 wait ) fork 10( a=1000 wait )\"; wait; " SCRIPTED "malloc'"),
                    "== rank=1");
    const Results *results = load("p.h5");
    assert_int_equal(results->cases.count, 2);
    assert_near(sample_value(results, case_row(results, "profile/program/traced/rank=0"), "launches"), 1, 0);
    assert_near(sample_value(results, case_row(results, "profile/program/traced/rank=1"), "launches"), 16, 0);
    assert_int_equal(results->launches.count, 20 + 20 * 16);
}

TEST(a_server_is_traced_for_a_while_and_then_stopped) {
    assert_contains(profile("--delay 2 --duration 1s", "20( early=1000 wait ) 100000( sleep:10 " STEP " )"),
                    "was stopped after --duration");
    const Results *results = load("p.h5");
    assert_int_equal(strings_find(&results->names, "early"), -1);
    assert_between(results->summary.items[0].rounds, 1, 100);
}

TEST(the_spool_stops_at_its_limit_and_the_program_goes_on) {
    skip_without_collector();
    const char *text = expect(0, PROFILE "--spool-limit 1 -- sh -c '" SCRIPTED "\"5000( " STEP " )\" && "
                                         "du -m --apparent-size $LAUNCHTAX_SPOOL/*'");
    assert_between(strtol(text, NULL, 10), 1, 2);
    assert_contains(text, "reached --spool-limit");
    assert_near(figure("step"), 100000, 0);
}

TEST(the_command_is_rerun_only_when_asked) {
    skip_without_collector();
    expect(0, PROFILE "-- sh -c 'echo >>$T/once; " STEPS "' && test $(wc -l <$T/once) = 1");
    expect(0, "echo in >$T/in; " PROFILE "--rerun -- sh -c 'cat >>$T/twice; " STEPS "' <$T/in");
    assert_string_equal(expect(0, "cat $T/twice"), "in\nin\n");
    assert_near(figure("step_untraced"), 68000, 0);
    profile("--rerun --step s", "20( host:9000 push:s " STEP " pop )");
    assert_near(figure("step_untraced"), 68000, 0);
    assert_contains(expect(0, PROFILE "--rerun -- sh -c 'echo >>$T/n; " SCRIPTED "\"$(wc -l <$T/n)0( " STEP " )\"'"),
                    "it had 20 waits where the traced run had 10");
}

TEST(a_mistake_is_refused_before_the_program_runs) {
    skip_without_collector();
    static const char *const mistakes[][2] = {
        {"", "needs a command after --"},
        {"touch ran", "`launchtax profile -- touch ran`"},
        {"--rerun -o a.h5 python3 -c 'print(1)' \"it's\"",
         "`launchtax profile --rerun -o a.h5 -- python3 -c 'print(1)' 'it'\\''s'`"},
        {"--untraced-step 4.2 -- touch ran", "such as 850us"},
        {"--duration soon -- touch ran", "such as 30"},
        {"--rerun --delay 1 -- touch ran", "--rerun needs the whole"},
        {"--costs missing.h5 -- touch ran", "cannot read missing.h5"},
        {"--costs run.h5 -- touch ran",
         "holds no launch costs of its own; it takes an earlier profile, or a traced `launchtax run "
         "empty matmul-chain`"},
        {"-o taken.h5 -- touch ran", "never overwritten"},
        {"-o '' -- touch ran", "--output"},
    };
    expect(0, "cp " A_RUN " $T/run.h5");
    for (size_t i = 0; i < COUNT_OF(mistakes); i++)
        assert_contains(expect(2, "cd $T; touch taken.h5; $LT profile %s", mistakes[i][0]), mistakes[i][1]);
    expect(0, "! test -e $T/ran");
}

TEST(without_costs_there_is_no_prediction_and_a_profile_can_lend_its_own) {
    profile("", "20( " STEP " )");
    double predicted_ns = figure("predicted_graph");
    expect(0, "mv $T/p.h5 $T/first.h5; $LT profile -o $T/p.h5 --costs $T/first.h5 -- " STEPS);
    assert_near(figure("predicted_graph"), predicted_ns, 0);
    const char *text = expect(0, "rm $T/p.h5; STAND_IN_GPU=none $LT profile -o $T/p.h5 --worker $WORKER -- " STEPS);
    assert_contains(text, "there is no prediction without launch costs");
    assert_contains(text, "shorter than a traced launch of 6.00 us");
}

TEST(a_run_can_lend_its_costs) {
    profile("--costs " PREDICTION_SNAPSHOT, "20( " STEP " )");
    double node_ns = figure("cost_empty_node"), round_trip_ns = figure("cost_round_trip");
    assert_near(500 * node_ns + round_trip_ns, 376600, 50); /* that run's graph of 500 empty kernels */
    assert_true(figure("predicted_graph") > 32000 + round_trip_ns - 16 * figure("cost_one_stream"));
}

TEST(the_costs_are_measured_after_the_program) {
    skip_without_collector();
    /* The real worker names the cases, and the stand-in times its toy in their place. */
    const char *text =
        expect(0, "cat >$T/worker <<'END'\n#!/bin/bash\n[ $1 != list ] || exec $BUILD/launchtax-worker \"$@\"\n"
                  "exec $WORKER $(printf '%%s\\n' \"$@\" | sed -E "
                  "'s,^(empty|matmul-chain)/\\w+/(\\w+)/.*,toy/split/\\2/size=20,; s,^cold/.*,odd/once/direct/,')\n"
                  "END\nchmod +x $T/worker; rm -f $T/p.h5; $LT profile -o $T/p.h5 --worker $T/worker -- " STEPS);
    assert_lacks(text, "note:");
    /* A call takes 4 us, a wait 5 and a kernel 1, one after the other. */
    assert_near(figure("cost_launch"), 5250, 1);
    assert_near(figure("cost_round_trip"), 9000, 1);
    /* The costs include the price of several streams, which a step in one stream does not pay. */
    assert_near(figure("cost_empty_node") - figure("cost_one_stream"), 1000, 1);
    assert_near(figure("cost_gap") - figure("cost_one_stream"), 0, 1);
    assert_near(figure("predicted_graph"), 32000 + 9000, 20);
}

TEST(a_full_disk_costs_the_file_and_not_the_findings_or_the_status) {
    skip_without_collector();
    const char *text = expect(0, "(ulimit -S -f 20; " PROFILE "-- sh -c 'ulimit -S -f unlimited; " SCRIPTED
                                 "\"5000( " STEP " )\"') && ! ls -A $T | grep p.h5");
    assert_contains(text, "has 16 launches");
    assert_contains(text, "File too large");
}

TEST(more_launches_or_waits_a_step_fail_a_comparison) {
    profile("", "20( " STEP " )");
    expect(0, "mv $T/p.h5 $T/base.h5");
    profile("", "30( 8( gemm=9000 relu=1000 ) wait )");
    assert_contains(expect(0, "$LT compare $T/base.h5 $T/p.h5"), "Traced times are not judged");
    profile("", "20( extra=1000 " STEP " )");
    assert_contains(expect(1, "$LT compare $T/base.h5 $T/p.h5"), "1 more a step");
    expect(0, "$LT compare $T/base.h5 $T/p.h5 '*/waits' && $LT compare $T/p.h5 $T/base.h5");
    profile("", "20( 7( gemm=3000 relu=1000 ) malloc gemm=3000 relu=1000 wait )");
    assert_contains(expect(1, "$LT compare $T/base.h5 $T/p.h5 --format json"), "\"new_count\": 2");
    profile("", "once=1000");
    assert_contains(expect(3, "$LT compare $T/base.h5 $T/p.h5"), "found no step");
    expect(3, "$LT compare $T/base.h5 " PREDICTION_SNAPSHOT);
    assert_contains(expect(1, "run='$LT profile -o {} --costs " COSTS " -- " SCRIPTED "'; $LT gate -q --pairs 5 "
                              "--base \"$run '9( a=1 wait )'\" --new \"$run '9( a=1 b=1 wait )'\""),
                    "1 more a step");
}

TEST(a_report_prints_what_the_profile_did) {
    profile("--rerun 2>$T/printed", "20( upload a=1000 read " STEP " )");
    expect(0, "diff <(sed -n '/^== Profile/,/^Results:/p' $T/printed | sed '$d') <($LT report --no-charts $T/p.h5)");
}

TEST(the_report_and_the_exports_take_a_profile) {
    profile("", "20( <b>|*x*=1000 " STEP " )");
    const char *text = expect(0, "$LT report $T/p.h5 -o $T/page && cat $T/page/report.md");
    assert_contains(text, "== Profile of");
    assert_contains(text, "| \\<b\\>\\|\\*x\\* |");
    assert_contains(text, "(step-0.svg)");
    assert_contains(text, "(prediction-0.svg)");
    assert_contains(expect(0, "$LT report $T/p.h5 $T/p.h5 -o $T/pages"), "No page has profiles side by side");
    assert_int_equal(
        count_of(expect(0, "mkdir $T/mixed; cp $T/p.h5 " A_RUN " $T/mixed; $LT report --no-charts $T/mixed"),
                 " run from "),
        1);
    assert_contains(expect(0, "$LT export $T/p.h5 --format csv"), "process=0,0,cupti,launches,17,a step\n");
    assert_contains(expect(0, "$LT export $T/p.h5 --format csv --table typical"), ",kernel,gemm,0,0,1,3000,6000,0\n");
    assert_contains(expect(0, "$LT export $T/p.h5 --format github"), "process=0/waits");
    assert_contains(expect(0, "$LT export $T/p.h5 --format gbench"), "\"launches\": 17");
    assert_int_equal(count_of(expect(0, "$LT export $T/p.h5 --format perfetto"), "\"cat\":\"kernel\""), 20 * 17);
    assert_string_equal(expect_python("h5py, pandas", "-c 'import h5py, pandas, sys; f = h5py.File(sys.argv[1]); "
                                                      "print(len(pandas.DataFrame(f[\"launches\"][:])))' $T/p.h5"),
                        "340\n");
}
