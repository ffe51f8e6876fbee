/* A signal or a full disk leaves the folder as it was, and a closed pipe skips no work. */
#include "support/profiling.h"

#include <errno.h>

#define RUN_FILE "$OLDPWD/tests/data/format-1/run.h5"
#define IN_DISK "mkdir -p $T/disk; cd $T/disk; "
#define KEY " --public-key 40864f782b1331c50db2a13c754b063e7bd05c2345096c06ca65b9d030a56193 --k 15 "
#define ENCODE "$LT encode" KEY "--sector-index 1 --history-size 1 --lg-record 6 "
#define CPU_RUN "CUDA_VISIBLE_DEVICES= $LT run encoder/cpu --quick --processes 1 --charts "

/* The command has a file open that has no name yet, with something in it. */
#define IS_WRITING "find -L /proc/$!/fd -maxdepth 1 -type f -links 0 -size +0 2>/dev/null | grep -q ."

static const char *const stop_signals[] = {"INT", "TERM", "HUP"};

/* Every name under disk/, and a checksum of each file. */
static char *disk_contents(void) {
    return text_copy(expect(0, IN_DISK "{ find . -mindepth 1; find . -type f -exec cksum {} +; } | sort"));
}

/* Sends the signal to the command's group once the shell's `condition` holds. Job control keeps the shell from ignoring
 * SIGINT for it. Its output ends only when its sweeper has. */
static void stop(const char *command, const char *condition, const char *signal) {
    expect(text_equal(signal, "KILL") ? 137 : 3,
           IN_DISK "export TMPDIR=$PWD; set -m; rm -f $T/{log,calls,pipe}; mkfifo $T/pipe; cat $T/pipe >$T/log & "
                   "%s &>$T/pipe & until %s; do sleep 0.01; kill -0 $! || exit; done; "
                   "kill -%s -- -$!; wait $!; status=$?; wait; cat $T/log; exit $status",
           command, condition, signal);
}

/* SIGKILL is tried too. */
static void assert_stops_cleanly(const char *command, const char *condition, const char *signal) {
    AUTO_FREE char *before = disk_contents();
    const char *const signals[] = {signal, "KILL"};
    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        stop(command, condition, signals[i]);
        AUTO_FREE char *after = disk_contents();
        assert_string_equal(after, before);
    }
}

TEST(a_stopped_export_leaves_nothing_and_keeps_the_earlier_one) {
    expect(0, IN_DISK "$BUILD/generate-launches 800000 $T/big.h5; echo earlier >old.json; ln -s old.json link.json");
    static const char *const outputs[] = {"new/folder/out.json", "old.json", "link.json"};
    for (size_t i = 0; i < COUNT_OF(outputs); i++) {
        AUTO_FREE char *command = text_format("$LT export $T/big.h5 --format json -o %s", outputs[i]);
        assert_stops_cleanly(command, IS_WRITING, stop_signals[i]);
    }
    expect(0, IN_DISK "$LT export " RUN_FILE " --format csv -o link.json && test -L link.json && grep toy old.json");
}

/* Such as NFS. */
TEST(a_file_system_without_nameless_files_keeps_no_partial_one) {
    expect(0, "cd $T; $BUILD/generate-launches 800000 big.h5; cc -shared -fPIC -o nfs.so "
              "$OLDPWD/tests/cli/no_nameless_files.c");
    assert_stops_cleanly("LD_PRELOAD=$T/nfs.so $BUILD/launchtax export $T/big.h5 --format json -o new/out.json",
                         "test -s new/out.json.*.partial", "TERM");
    expect(0, IN_DISK "export LD_PRELOAD=$T/nfs.so; $BUILD/launchtax profile --from $OLDPWD/" COSTS " -o p.h5 && "
                      "$BUILD/launchtax export p.h5 --format csv -o p.csv");
    assert_string_equal(expect(0, "ls -A $T/disk"), "p.csv\np.h5\n");
}

TEST(an_export_can_be_stopped_while_its_reader_is_not_reading) {
    expect(3, "mkfifo $T/pipe; $LT export " H200_RUN " --format json &>$T/pipe & exec <$T/pipe; read -r; "
              "kill -TERM $!; wait $!");
}

/* It draws one chart, and then hangs. */
#define WITH_STALLING_GNUPLOT "PATH=$T/bin:$PATH "
#define GNUPLOT_STALLED "test \"$(cat $T/calls 2>/dev/null)\" = xx"
static void install_stalling_gnuplot(void) {
    expect(0, "mkdir $T/bin; printf '#!/bin/sh\\ntest -e $T/calls && printf x >>$T/calls && exec sleep 200\\n"
              "printf x >$T/calls; exec \"%%s\" \"$@\"' \"$(command -v gnuplot)\" >$T/bin/gnuplot; chmod +x $T/bin/*");
}

TEST(a_stopped_report_leaves_nothing_and_keeps_the_earlier_page) {
    install_stalling_gnuplot();
    expect(0, "cp " H200_RUN " $T/h200.h5");
    const char *command = WITH_STALLING_GNUPLOT "$LT report $T/h200.h5 -o new/page";
    assert_stops_cleanly(command, GNUPLOT_STALLED, "INT");
    expect(0, IN_DISK "$LT report $T/h200.h5 -o new/page && for f in new/page/*; do echo earlier >$f; done");
    assert_stops_cleanly(command, GNUPLOT_STALLED, "TERM");
    expect(0, IN_DISK "ls new/page >$T/names; $LT report $T/h200.h5 -o new/page && ls new/page | cmp - $T/names && "
                      "! grep -rx earlier new");
}

TEST(a_run_that_is_stopped_while_drawing_keeps_its_results_and_no_half_page) {
    install_stalling_gnuplot();
    expect(3, IN_DISK WITH_STALLING_GNUPLOT CPU_RUN "-o cpu.h5 --reference $OLDPWD/" H200_RUN " & "
                                                    "until " GNUPLOT_STALLED
                                                    "; do sleep 0.01; kill -0 $! || exit; done; kill $!; wait $!");
    assert_string_equal(expect(0, "cd $T/disk; LC_ALL=C ls"), "cpu-charts\ncpu.h5\n");
}

TEST(a_stopped_encode_or_decode_leaves_not_even_its_folder) {
    assert_stops_cleanly(ENCODE "--generate 1000 in/pieces -o out/sector", "grep -qs piece $T/log", "INT");
    expect(0, "LT=$BUILD/launchtax; " ENCODE "--generate 100 -o $T/sector --cuda-gpus none");
    assert_stops_cleanly("$LT decode" KEY "$T/sector -o out/pieces --cpu-sector-encoding-concurrency 1",
                         "grep -qs piece $T/log", "TERM");
}

#define STALLING_WORKER " --worker $T/worker"
static void install_stalling_worker(void) {
    skip_without_stand_in();
    expect(0, "printf '#!/bin/sh\\ntest $1 = measure && touch $T/calls && exec sleep 200\\nexec $WORKER \"$@\"' "
              ">$T/worker; chmod +x $T/worker");
}

TEST(a_stopped_doctor_removes_its_spools) {
    install_stalling_worker();
    assert_stops_cleanly("$LT doctor" STALLING_WORKER, "test -e $T/calls", "INT");
}

TEST(a_killed_run_leaves_only_its_results_even_under_a_killed_gate) {
    install_stalling_worker();
    stop("$LT run -o run.h5" STALLING_WORKER, "test -e $T/calls", "KILL");
    assert_string_equal(expect(0, "ls -A $T/disk"), "run.h5\n");
    expect(0, "rm $T/disk/run.h5");
    stop("$LT gate --base '$LT run -o {}" STALLING_WORKER "' --new '$LT run -o {}" STALLING_WORKER "'",
         "test -e $T/calls", "KILL");
    expect(0, "until test -z \"$(ls -A $T/disk)\"; do sleep 0.05; ((++polls < 1000)) || exit; done");
}

TEST(a_killed_compare_leaves_only_a_verdict_that_does_not_pass) {
    install_stalling_gnuplot();
    expect(0, "sed -i '1a printf xx >$T/calls; exec sleep 200' $T/bin/gnuplot; cp " H200_RUN " $T/h200.h5");
    stop(WITH_STALLING_GNUPLOT "$LT compare $T/h200.h5 $T/h200.h5 -o v.md", GNUPLOT_STALLED, "KILL");
    assert_string_equal(expect(0, IN_DISK "ls -A; grep -c 'NO VERDICT' v.md"), "v.md\n1\n");
}

TEST(a_stopped_import_leaves_no_spool_and_no_part_of_a_profile) {
    expect(0, "$BUILD/generate-trace pytorch 1000 $T/trace.json");
    const char *command = "$BUILD/launchtax profile --from $T/trace.json -o p.h5";
    assert_stops_cleanly(command, "find . -type f -size +0 | grep -q .", "TERM");
    assert_stops_cleanly(command, IS_WRITING, "INT");
}

/* Runs the command in a file system of that size, which only it sees, and lists what is left there. */
static const char *on_small_disk(int status, int kib, const char *command) {
    if (shell("unshare -rm mount -t tmpfs none $T").status != 0)
        skip_because("no mount namespace");
    setenv("COMMAND", command, 1);
    return expect(status,
                  "mkdir -p $T/disk; unshare -rm bash -c 'mount -t tmpfs -o size=%dk none $T/disk && cd $T/disk && "
                  "eval \"$COMMAND\"; status=$?; echo \"left: [$(ls -A)]\"; exit $status'",
                  kib);
}

static const char *assert_full_disk_leaves_nothing(int kib, const char *command) {
    const char *text = on_small_disk(3, kib, command);
    assert_contains(text, strerror(ENOSPC));
    assert_contains(text, "left: []");
    return text;
}

TEST(a_full_disk_leaves_no_part_of_an_export_or_a_report) {
    assert_full_disk_leaves_nothing(64, "$LT export $OLDPWD/" H200_RUN " --format json -o new/out.json");
    static const int sizes_kib[] = {4, 16, 100};
    for (size_t i = 0; i < COUNT_OF(sizes_kib); i++)
        assert_lacks(assert_full_disk_leaves_nothing(sizes_kib[i], "$LT report $OLDPWD/" H200_RUN " -o page"),
                     "report.html");
    assert_full_disk_leaves_nothing(4, CPU_RUN "-o cpu.h5");
}

TEST(a_full_disk_under_encode_or_decode_leaves_nothing_to_refuse_a_retry) {
    expect(0, ENCODE "--generate 8 $T/pieces -o $T/sector");
    assert_full_disk_leaves_nothing(8, "$LT decode" KEY "$T/sector -o pieces");
    /* Of pages of 4 KiB, the pieces and the sector take five each, and the summary one. */
    assert_lacks(assert_full_disk_leaves_nothing(28, ENCODE "--generate 8 pieces -o sector"), "piece 1 of");
    assert_lacks(assert_full_disk_leaves_nothing(40, ENCODE "--generate 8 pieces -o sector"), "Encoded");
}

TEST(a_limit_on_file_size_is_an_error_and_cuts_off_no_picture) {
    expect(0, "cp " H200_RUN " $T/h200.h5");
    static const char *const commands[] = {"$LT export $T/h200.h5 --format json -o out.json",
                                           "$LT report $T/h200.h5 -o page",
                                           "trap '' XFSZ; $LT report $T/h200.h5 -o page"};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        assert_contains(expect(3, IN_DISK "ulimit -c 0 -f 12; %s", commands[i]),
                        i ? ".svg: File too large" : "File too large");
        assert_string_equal(expect(0, "ls -A $T/disk"), "");
    }
}

/* Standard output becomes a pipe whose reader has gone. */
#define PIPE_CLOSED "exec > >(:); wait $!; "

TEST(a_closed_pipe_keeps_no_file_from_being_written) {
    expect(0, "cp " H200_RUN " $T/h200.h5");
    assert_string_equal(expect(0, IN_DISK PIPE_CLOSED "$LT report $T/h200.h5 --cases -o page"), "");
    assert_string_equal(expect(0, IN_DISK PIPE_CLOSED "$LT compare $T/h200.h5 $T/h200.h5 -o verdicts.json"), "");
    assert_lacks(expect(0, IN_DISK PIPE_CLOSED CPU_RUN "-o cpu.h5 --reference $T/h200.h5"), "cannot write");
    expect(0, IN_DISK PIPE_CLOSED "exec 2>&1; " ENCODE "--generate 2 pieces -o sector");
    expect(0, IN_DISK "ls page/report.html verdicts.json cpu-reference-charts/report.html pieces sector");
    assert_string_equal(expect(141, IN_DISK PIPE_CLOSED "$LT export $T/h200.h5 --format json; exit $?"), "");
}

#define PROFILE_HERE "$LT profile -o p.h5 --costs $OLDPWD/" COSTS " -- " SCRIPTED

TEST(a_profile_leaves_no_partial_file_or_spool_however_it_ends) {
    skip_without_collector();
    expect(0, IN_DISK "TMPDIR=$PWD " PROFILE_HERE "'20000( " STEP " )' & "
                      "until " IS_WRITING "; do kill -0 $! || exit; done; kill $!; wait $!");
    assert_string_equal(expect(0, "ls -A $T/disk"), "");
    stop(PROFILE_HERE "'100000000( " STEP " )'", "find . -type f -size +0 | grep -q .", "KILL");
    assert_string_equal(expect(0, "ls -A $T/disk"), "");
    expect(0, IN_DISK PIPE_CLOSED "TMPDIR=$PWD " PROFILE_HERE "'20( " STEP " )' 2>&1");
    assert_string_equal(expect(0, "ls -A $T/disk"), "p.h5\n");
    const char *text = on_small_disk(0, 8, PROFILE_HERE "'2000( " STEP " )'");
    assert_contains(text, strerror(ENOSPC));
    assert_contains(text, "left: []");
}

TEST(output_that_was_lost_is_an_error_with_its_own_cause) {
    assert_contains(expect(3, "$LT report " H200_RUN " --cases -o $T/page >/dev/full"), strerror(ENOSPC));
}

TEST(charts_are_drawn_without_a_gpu_and_in_a_quiet_run) {
    assert_contains(expect(0, IN_DISK CPU_RUN "-o loud.h5"), "loud-charts/report.html");
    assert_string_equal(expect(0, IN_DISK CPU_RUN "-q -o quiet.h5 2>/dev/null"), "");
    expect(0, IN_DISK "grep encoder/cpu loud-charts/report.html && grep encoder/cpu quiet-charts/report.html");
}
