/* A signal or a full disk leaves the folder as it was, and a closed pipe skips no work. */
#include "support/profiling.h"

#define RUN_FILE "$OLDPWD/tests/data/format-1/run.h5"
#define IN_DISK "mkdir -p $T/disk; cd $T/disk; "
#define KEY " --public-key 40864f782b1331c50db2a13c754b063e7bd05c2345096c06ca65b9d030a56193 --k 15 "
#define ENCODE "$LT encode" KEY "--sector-index 1 --history-size 1 --lg-record 6 "
#define CPU_RUN "CUDA_VISIBLE_DEVICES= $LT run encoder/cpu --quick --processes 1 --charts "

static const char *const stop_signals[] = {"INT", "TERM", "HUP"};

/* Every name under disk/, and a checksum of each file. */
static char *disk_contents(void) {
    return text_copy(expect(0, IN_DISK "{ find . -mindepth 1; find . -type f -exec cksum {} +; } | sort"));
}

/* Sends the signal once the shell's `condition` holds. Job control keeps the shell from ignoring SIGINT for it. */
static void assert_stops_cleanly(const char *command, const char *condition, const char *signal) {
    AUTO_FREE char *before = disk_contents();
    assert_contains(expect(3,
                           IN_DISK "set -m; rm -f $T/{log,calls}; %s >$T/log 2>&1 & "
                                   "until %s; do sleep 0.01; kill -0 $! || exit; done; "
                                   "kill -%s $!; wait $!; status=$?; cat $T/log; exit $status",
                           command, condition, signal),
                    "interrupted");
    AUTO_FREE char *after = disk_contents();
    assert_string_equal(after, before);
}

TEST(a_stopped_export_leaves_nothing_and_keeps_the_earlier_one) {
    expect(0, IN_DISK "$BUILD/generate-launches 800000 $T/big.h5; echo earlier >old.json; ln -s old.json link.json");
    static const char *const outputs[] = {"new/folder/out.json", "old.json", "link.json"};
    for (size_t i = 0; i < COUNT_OF(outputs); i++) {
        AUTO_FREE char *command = text_format("$LT export $T/big.h5 --format json -o %s", outputs[i]);
        assert_stops_cleanly(command, "find . -name '*.partial' -size +0 | grep -q .", stop_signals[i]);
    }
    expect(0, IN_DISK "$LT export " RUN_FILE " --format csv -o link.json && test -L link.json && grep toy old.json");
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

TEST(a_stopped_doctor_removes_its_spools) {
    skip_without_stand_in();
    expect(0, "printf '#!/bin/sh\\ntest $1 = measure && touch $T/calls && exec sleep 200\\nexec $WORKER \"$@\"' "
              ">$T/worker; chmod +x $T/worker");
    assert_stops_cleanly("TMPDIR=$T/disk $LT doctor --worker $T/worker", "test -e $T/calls", "INT");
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
    assert_contains(text, "No space left on device");
    assert_contains(text, "left: []");
    return text;
}

TEST(a_full_disk_leaves_no_part_of_an_export_or_a_report) {
    assert_full_disk_leaves_nothing(64, "$LT export $OLDPWD/" H200_RUN " --format json -o new/out.json");
    static const int sizes_kib[] = {4, 16, 100};
    for (size_t i = 0; i < COUNT_OF(sizes_kib); i++)
        assert_lacks(assert_full_disk_leaves_nothing(sizes_kib[i], "$LT report $OLDPWD/" H200_RUN " -o page"),
                     "Report:");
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
    assert_contains(expect(0, IN_DISK "TMPDIR=$PWD " PROFILE_HERE "'20000( " STEP " )' & "
                                      "until test -s p.h5.*.partial; do kill -0 $! || exit; done; kill $!; wait $!"),
                    "no profile: interrupted");
    assert_string_equal(expect(0, "ls -A $T/disk"), "");
    expect(0, IN_DISK PIPE_CLOSED "TMPDIR=$PWD " PROFILE_HERE "'20( " STEP " )' 2>&1");
    assert_string_equal(expect(0, "ls -A $T/disk"), "p.h5\n");
    const char *text = on_small_disk(0, 8, PROFILE_HERE "'2000( " STEP " )'");
    assert_contains(text, "No space left on device");
    assert_contains(text, "left: []");
}

TEST(output_that_was_lost_is_an_error_with_its_own_cause) {
    assert_contains(expect(3, "$LT report " H200_RUN " --cases -o $T/page >/dev/full"),
                    "cannot write the output: No space left");
}

TEST(charts_are_drawn_without_a_gpu_and_in_a_quiet_run) {
    assert_contains(expect(0, IN_DISK CPU_RUN "-o loud.h5"), "Report: loud-charts/report.html");
    assert_string_equal(expect(0, IN_DISK CPU_RUN "-q -o quiet.h5 2>/dev/null"), "");
    expect(0, IN_DISK "grep encoder/cpu loud-charts/report.html && grep encoder/cpu quiet-charts/report.html");
}
