/* Every command that reads a file takes it gzipped, through a pipe, or on standard input. */
#include "support/importing.h"

#define RUN "tests/data/format-1/run.h5"
#define TRACE FOREIGN "new.json"
#define BENCHMARKS "tests/data/formats/hyperfine.json"
#define OWN_TMPDIR "mkdir -p $T/tmp; export TMPDIR=$T/tmp; "

/* The command reads $IN, and prints the same however the file comes. */
static void assert_read_in_every_way(const char *file, const char *command) {
    static const char *const ways[] = {"IN=/dev/fd/9; exec 9< <(cat $FILE)", "IN=-; exec < <(gzip <$FILE)",
                                       "IN=$T/packed; gzip <$FILE >$IN"};
    AUTO_FREE char *wanted = text_copy(expect(0, "IN=%s; %s", file, command));
    for (size_t i = 0; i < COUNT_OF(ways); i++)
        assert_string_equal(expect(0, OWN_TMPDIR "FILE=%s; %s; %s && ls -A $T/tmp", file, ways[i], command), wanted);
}

#define SAMPLES " >/dev/null && $LT export $T/p.h5 --format csv --table samples"

TEST(result_files_are_read_in_every_way) {
    assert_read_in_every_way(RUN, "$LT export $IN --format json");
    assert_read_in_every_way(RUN, "$LT report --no-charts $IN");
    assert_read_in_every_way(COSTS, "$LT compare $IN " COSTS " --format json");
    assert_read_in_every_way(COSTS, IMPORT "$IN" SAMPLES);
    assert_read_in_every_way(COSTS, IMPORT TRACE " --costs $IN" SAMPLES);
}

TEST(the_files_of_other_programs_are_read_in_every_way) {
    assert_read_in_every_way(BENCHMARKS, "$LT compare $IN " BENCHMARKS " --format json");
    assert_read_in_every_way(TRACE, IMPORT "$IN" SAMPLES);
    expect(0, "$BUILD/generate-trace nsight 20 $T/export");
    assert_read_in_every_way("$T/export", IMPORT "$IN" SAMPLES);
}

TEST(the_reference_of_a_run_may_be_a_pipe) {
    assert_contains(
        expect(0, "CUDA_VISIBLE_DEVICES= $LT run --quick --processes 1 -o $T/cpu.h5 --reference <(gzip <" H200_RUN ")"),
        "H200");
}

TEST(standard_input_may_be_a_file) {
    expect(0, "$LT export " RUN " --format json >$T/wanted; for name in - /dev/stdin; do "
              "$LT export $name --format json <" RUN " | cmp - $T/wanted || exit; done");
}

TEST(the_page_of_a_pipe_lies_in_the_working_folder) {
    skip_without_program("gnuplot");
    expect(0, "cp " COSTS " $T/p.h5; cd $T; $LT report p.h5 - /dev/fd/9 < <(cat p.h5) 9< <(cat p.h5) && "
              "cmp {p,stdin}-charts/report.md && cmp {p,pipe-9}-charts/report.md");
}

TEST(the_gate_and_folders_take_gzipped_files) {
    expect(1, "bench=$PWD/tests/stand_in/benchmark; cd $T; $bench a.json x:100; $bench b.json x:120; "
              "$LT gate -q --pairs 6 --base 'gzip <a.json >{}' --new 'gzip <b.json >{}'");
    const char *text = expect(1, "cd $T; mkdir a b; for i in 1 2 3 4 5; do cp a.json a/$i.json; cp b.json b/$i.json; "
                                 "done; gzip a/[12].json; gzip -k b/*; $LT compare a b --format json");
    assert_contains(text, "\"base_samples\": 5,");
    assert_contains(text, "\"new_samples\": 5,");
}

TEST(a_byte_order_mark_is_passed_over) {
    expect(0, "$LT compare <(printf '\\xef\\xbb\\xbf'; cat " BENCHMARKS ") " BENCHMARKS);
    expect(0, IMPORT "<(printf '\\xef\\xbb\\xbf'; cat " TRACE ")");
    assert_near(figure("launches"), 4, 0);
}

TEST(what_another_program_packed_gets_a_command_that_works) {
    static const char *const packers[] = {"iconv -t UTF-16", "bzip2 -c", "xz -c", "zstd -qc", "zip -q -"};
    for (size_t i = 0; i < COUNT_OF(packers); i++) {
        if (shell("%s " TRACE " >\"$T/it's packed\"", packers[i]).status != 0)
            continue; /* a user who has such a file has its program */
        expect(2, "$LT compare $T/it* " BENCHMARKS " 2>$T/advice");
        expect(0, "eval \"$(cut -d'`' -f2 $T/advice)\" | cmp - " TRACE);
    }
}

/* Each is cut off after 48 MiB, which a reader that went so far would name as the cause. */
TEST(a_gzip_file_of_nothing_is_refused_at_its_limit) {
    static const char *const files[][2] = {{"echo [; yes 0,", IMPORT "$T/in"},
                                           {"echo [; yes ''", "$LT compare $T/in $T/in"},
                                           {"printf 'SQLite format 3'; cat /dev/zero", IMPORT "$T/in"},
                                           {"cat " RUN " /dev/zero", "$LT report $T/in"}};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        expect(0, "{ %s; } | head -c 48M | gzip -1 | head -c -8 >$T/in", files[i][0]);
        assert_contains(expect(2, "%s", files[i][1]), " 150 ");
    }
}

TEST(a_long_trace_is_within_that_limit) {
    expect(0, "$BUILD/generate-trace pytorch 400 $T/in; [ $(stat -c %%s $T/in) -gt 40000000 ] && gzip $T/in && "
              "$BUILD/launchtax profile -o $T/p.h5 --from $T/in.gz");
    assert_int_equal(load("p.h5")->launches.count, 400 * 98);
}

TEST(what_has_no_end_or_is_too_large_is_refused) {
    expect(2, "ulimit -S -f 50000; yes 2>/dev/null | $LT report -");
    expect(2, "$LT report /dev/zero");
    assert_contains(expect(2, "echo { >$T/in; truncate -s 1025M $T/in; $LT compare $T/in $T/in"), " 1024 ");
}

TEST(a_file_that_is_cut_off_has_one_cause_however_it_comes) {
    assert_read_in_every_way("$(head -c 9000 " RUN " >$T/cut; echo $T/cut)", "$LT report $IN 2>&1 | cut -d' ' -f3-");
}

TEST(a_pipe_that_cannot_be_copied_is_not_taken_for_a_damaged_file) {
    assert_contains(expect(3, "ulimit -S -f 8; $LT report - < <(cat " RUN " 2>/dev/null)"), "TMPDIR");
    assert_contains(expect(3, "TMPDIR=$T/missing $LT report - <" RUN), "TMPDIR");
}

/* A pipe holds less than is written to it here, so the copy has begun once that write ends. */
#define STALLED(command) \
    OWN_TMPDIR "rm -f $T/pipe; mkfifo $T/pipe; " command " $T/pipe & exec >$T/pipe; head -c 2M /dev/zero; "

TEST(a_stalled_pipe_can_be_interrupted_and_its_copy_has_no_name) {
    expect(3, STALLED("$LT profile -o $T/p.h5 --from") "kill $!; wait $!");
    expect(137, STALLED("$LT report") "kill -9 $!; wait $!");
    assert_string_equal(expect(0, "ls -A $T/tmp"), "");
}
