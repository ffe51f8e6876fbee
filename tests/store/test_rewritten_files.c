/* Result files that have been through other HDF5 programs. tests/data/rewrite_with_h5py.py made most of them. */
#include "support/words.h"

#include <hdf5.h>

#define ORIGINAL "tests/data/format-1/"
#define REWRITTEN "tests/data/rewritten/"

static void assert_same_contents(const char *original, const char *rewritten) {
    expect(0, "$LT export %s --format json >$T/original && $LT export %s --format json | cmp - $T/original", original,
           rewritten);
}

TEST(columns_are_read_in_any_order_width_and_byte_order) {
    assert_same_contents(ORIGINAL "run.h5", REWRITTEN "ascii.h5");
}

TEST(text_of_variable_length_and_booleans_are_read) {
    assert_same_contents(ORIGINAL "profile.h5", REWRITTEN "variable.h5");
}

TEST(reals_are_rounded_and_nan_is_absent) {
    assert_same_contents(ORIGINAL "run.h5", REWRITTEN "reals.h5");
}

TEST(attributes_of_every_usual_type_are_read_as_text) {
    expect(0, "cp " REWRITTEN "attributes.h5 $T");
    const Results *results = load("attributes.h5");
    static const char *const facts[][2] = {
        {"gpu", "NVIDIA A100"}, {"host", "nœud-7"},  {"cpu", "EPYC"},
        {"sm_count", "108"},    {"numa_node", "-1"}, {"serial", "18446744073709551615"},
        {"toolkit", "12.4"},    {"cores", "2,3"},    {"compute_capability", "8.0"},
        {"shared", "TRUE"},     {"blank", ""},       {"labels", "rack 4,new"},
    };
    for (size_t i = 0; i < COUNT_OF(facts); i++)
        assert_string_equal(facts_get(&results->machine, facts[i][0]), facts[i][1]);
    assert_string_equal(facts_get(&results->run, "outcome"), "complete");
    assert_string_equal(facts_get(&results->run, "format_version"), "");
    assert_int_equal(results->notes.count, 1);
    assert_contains(results->notes.items[0], "'phase'");
}

TEST(a_gpu_that_was_named_in_h5py_is_not_taken_for_another) {
    assert_contains(expect(3, "$LT compare " REWRITTEN "ascii.h5 " REWRITTEN "attributes.h5 toy"), "NVIDIA A100");
    expect(0, "$LT compare " REWRITTEN "ascii.h5 " ORIGINAL "run.h5 toy");
}

TEST(what_cannot_be_read_is_told_by_its_cause) {
    static const Mistake files[] = {
        {"lzf.h5", {"/workloads", "32000", "lzf"}},
        {"odd-gpu.h5", {"'gpu'"}},
        {"unwritten.h5", {"/summary"}},
        {"matrix.h5", {"/summary"}},
        {"to-hdf.h5", {"/summary", "to_hdf"}},
        {"no-column.h5", {"/summary", "'low_ns'"}},
        {"text-column.h5", {"'low_ns'", "/summary"}},
        {"half-a-row.h5", {"/summary", "case", "0.5"}},
        {"endless.h5", {"/summary", "low_ns", "inf"}},
        {"too-wide.h5", {"/summary", "case", "4294967296"}},
    };
    for (size_t i = 0; i < COUNT_OF(files); i++) /* with no plug-ins, of which lzf may be one */
        assert_told(&files[i],
                    expect(2, "cd " REWRITTEN "; HDF5_PLUGIN_PRELOAD=:: $LT report --no-charts %s", files[i].input));
}

static hid_t open_a_copy(void) {
    expect(0, "install -m 644 " ORIGINAL "run.h5 $T");
    return H5Fopen(scratch_path("run.h5"), H5F_ACC_RDWR, H5P_DEFAULT);
}

TEST(what_was_deleted_is_named) {
    static const char *const parts[] = {"/machine", "/launches"};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        hid_t file = open_a_copy();
        assert_true(H5Ldelete(file, parts[i], H5P_DEFAULT) >= 0 && H5Fclose(file) >= 0);
        assert_contains(expect(2, "$LT export $T/run.h5 --format json -o $T/out"), parts[i]);
    }
    hid_t file = open_a_copy();
    assert_true(H5Adelete_by_name(file, "machine", "gpu", H5P_DEFAULT) >= 0 && H5Fclose(file) >= 0);
    assert_contains(expect(0, "$LT compare " ORIGINAL "run.h5 $T/run.h5 toy"), "'gpu'");
}

TEST(a_file_that_is_still_open_for_writing_is_not_called_damaged) {
    hid_t file = open_a_copy();
    assert_worded("a file that is open for writing", expect(2, "$LT report --no-charts $T/run.h5"));
    H5Fclose(file);
    expect(0, "$LT report --no-charts $T/run.h5");
}

TEST(h5repack_can_store_a_run_with_empty_tables_in_any_way) {
    skip_without_program("h5repack");
    expect(0, "cp " ORIGINAL "run.h5 $T");
    const Results *results = load("run.h5");
    assert_int_equal(results->notes.count, 0);
    save(results, "saved.h5");
    static const char *const ways[] = {"-f GZIP=9", "-f NONE", "-f SHUF -f FLET", "-l CONTI", "-l CHUNK=7"};
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        expect(0, "h5repack %s $T/saved.h5 $T/repacked.h5", ways[i]);
        assert_same_contents("$T/run.h5", "$T/repacked.h5");
    }
}

TEST(results_behind_a_user_block_are_read_and_never_overwritten) {
    skip_without_program("h5jam");
    expect(0, "echo remark >$T/block; h5jam -i " ORIGINAL "run.h5 -u $T/block -o $T/jammed.h5");
    assert_contains(expect(2, "$LT export " ORIGINAL "run.h5 --format csv -o $T/jammed.h5"), "jammed.h5");
    assert_same_contents(ORIGINAL "run.h5", "$T/jammed.h5");
}
