/* Result files, and what is made of them. */
#include "support/support.h"

#include "store/writer.h"

#include <hdf5.h>

#define REFERENCE "results/reference/h100.h5"

static Results *load_reference(void) {
    expect(0, "cp " REFERENCE " $T/reference.h5");
    return (Results *)load("reference.h5");
}

static void save(const Results *results, const char *name) {
    assert_true(results_save(results, scratch_path(name), FILE_REPLACE, &(Error){0}));
}

TEST(the_reference_run_is_whole_and_within_its_limits) {
    const Results *results = load_reference();
    assert_string_equal(facts_get(&results->run, "outcome"), "complete");
    assert_lacks(facts_get(&results->machine, "gpu"), "stand-in");
    FOR_EACH (row, results->cases)
        assert_true(case_ok(row) && !*row->reason);
    FOR_EACH (row, results->summary)
        assert_true(row->found == row->planned && row->planned <= 2000);
    expect(0, "test $(cat results/reference/* | wc -c) -le 4000000");
}

TEST(the_table_fits_a_screen_and_all_three_kinds_of_chart_are_drawn) {
    const char *text = expect(0, "$LT report " REFERENCE " --no-charts");
    assert_between(count_of(text, "\n"), 20, 40);
    expect(1, "$LT report " REFERENCE " --no-charts | grep -E '.{111}'");
    assert_contains(expect(0, "$LT report " REFERENCE " --cases -o $T/charts"), "break-even");
    expect(
        0,
        "cd $T/charts; for kind in strategies size latency; do grep -q microseconds encoder-$kind-*.svg || exit; done");
    expect(0, "cd $T/charts; for f in *.svg; do mv $f old; gnuplot ${f%%.svg}.gp && cmp -s $f old || exit; done");
}

TEST(outside_text_stays_text) {
    static const char hostile[] = "x'`touch pwned`\"; system('touch pwned') #@a_{1} <b>&%s\n\033[2J\\";
    Results *results = load_reference();
    facts_set(&results->machine, "gpu", hostile);
    FOR_EACH (row, results->cases) {
        if (text_equal(row->variant, "split"))
            text_replace(&row->variant, text_copy(hostile));
        if (text_equal(row->workload, "empty"))
            text_replace(&row->workload, text_copy("../up"));
    }
    text_replace(&results->workloads.items[0].name, text_copy("../up"));
    save(results, "hostile.h5");
    assert_lacks(expect(0, "cd $T; $LT report hostile.h5 --cases -o \"it's \\$here\""), "\033");
    assert_string_equal(expect(0, "cd $T; find . -name pwned; ls | grep svg || true"), "");
    assert_contains(expect(0, "cat $T/it*/matmul-chain-strategies*.svg"),
                    "x'`touch pwned`\"; system('touch pwned') #@a_{1} &lt;b>&amp;%s");
}

static void set_version(const char *name, int version) {
    hid_t file = H5Fopen(scratch_path(name), H5F_ACC_RDWR, H5P_DEFAULT),
          attribute = H5Aopen(file, "format_version", H5P_DEFAULT);
    assert_true(H5Awrite(attribute, H5T_NATIVE_INT, &version) >= 0);
    H5Aclose(attribute);
    H5Fclose(file);
}

TEST(a_bad_file_is_told_by_its_cause) {
    Results *results = load_reference();
    save(results, "newer.h5");
    set_version("newer.h5", FORMAT_VERSION + 1);
    results->summary.items[0].case_row = 100000;
    save(results, "dangling.h5");
    H5Fclose(H5Fcreate(scratch_path("foreign.h5"), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT));
    expect(0, "cd $T; : >empty.h5; seq 1000 >text.h5; head -c 100000 reference.h5 >cut.h5; cp reference.h5 flipped.h5; "
              "printf XXXX | dd of=flipped.h5 bs=1 seek=700000 conv=notrunc");
    static const char *const causes[][2] = {
        {"absent", "No such file"},
        {"empty", "is empty"},
        {"text", "not HDF5"},
        {"cut", "is truncated"},
        {"foreign", "no format_version"},
        {"newer", "update launchtax"},
        {"dangling", "refers to row 100000"},
        {"flipped", "fails its checksum"},
    };
    for (size_t i = 0; i < COUNT_OF(causes); i++)
        assert_contains(expect(2, "$LT report $T/%s.h5", causes[i][0]), causes[i][1]);
    assert_contains(expect(2, "$LT report --no-charts $T/cut.h5 $T/reference.h5"), "matmul-chain");
}

TEST(pandas_reads_the_tables_as_they_are) {
    if (shell("python3 -c 'import h5py, pandas'").status != 0)
        skip();
    const Results *results = load_reference();
    char *counts =
        text_format("%zu %zu %s\n", results->rounds.count, results->launches.count, results->cases.items[0].key);
    assert_string_equal(expect(0, "python3 -c 'import h5py, pandas; f = h5py.File(\"" REFERENCE "\"); "
                                  "t = {n: pandas.DataFrame(f[n][:]) for n in f if n != \"machine\"}; "
                                  "print(len(t[\"rounds\"]), len(t[\"launches\"]), t[\"cases\"].key[0].decode())'"),
                        counts);
    free(counts);
}

TEST(the_command_links_nothing_of_cuda_and_the_worker_nothing_of_cupti) {
    assert_lacks(expect(0, "ldd $BUILD/launchtax"), "libcuda");
    assert_lacks(expect(0, "ldd $BUILD/launchtax $BUILD/launchtax-worker"), "cupti");
}
