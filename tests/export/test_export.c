/* `export`, and the pandas example. tests/export/check_exports.py reads the formats as their users would. */
#include "support/support.h"

TEST(every_format_holds_what_the_file_does) {
    Results *results = load_h200_run();
    FOR_EACH (name, results->names)
        text_replace(name, text_format("=cmd|'%s\",\n\\ é", *name));
    save(results, "run.h5");
    expect(
        0,
        "cd $T; for format in csv gbench github; do $LT export run.h5 --format $format -o out/$format || exit; done; "
        "cases='encoder/*/*/k=15* empty/kernel/graph-pdl'; set -f; $LT export run.h5 $cases --format json >out/json && "
        "$LT export run.h5 $cases --format perfetto -o out/perfetto && $LT export run.h5 $cases --format CSV --table "
        "launches -o out/launches");
    assert_string_equal(expect_python("h5py, pandas", "tests/export/check_exports.py $T/run.h5 $T/out"), "checked\n");
}

TEST(a_benchmark_export_compares_as_the_file_itself_does) {
    load_h200_run();
    char *direct = text_copy(expect(0, "$LT compare $T/h200.h5 $T/h200.h5 | cut -c1-95 | sort"));
    assert_string_equal(expect(0, "$LT export $T/h200.h5 --format gbench -o $T/g.json; $LT compare $T/g.json "
                                  "$T/g.json | cut -c1-95 | sort"),
                        direct);
    assert_lacks(expect(0, "$LT compare $T/h200.h5 $T/g.json"), "differs");
    free(direct);
}

TEST(the_pandas_example_rebuilds_the_headline_table) {
    load_h200_run();
    assert_string_equal(expect_python("h5py, pandas", "tests/export/check_headline.py $LT $T/h200.h5"),
                        "128 cases agree\n");
}

TEST(memory_does_not_grow_with_the_launches) {
    expect(0, "cd $T; $BUILD/generate-launches 800000 big.h5"); /* 70 MB of launches and 40 MB of calls */
    assert_string_equal(
        expect(0, "cd $T; ulimit -d 50000; $BUILD/launchtax export big.h5 --format csv --table launches | wc -l"),
        "800001\n");
}

TEST(a_mistake_costs_nothing) {
    expect(0, "cp " H200_RUN " $T/h200.h5");
    assert_contains(expect(2, "cd $T; $LT export h200.h5 --format perfeto"), "did you mean 'perfetto'?");
    assert_contains(expect(2, "cd $T; $LT export h200.h5 --format csv --table launch"), "did you mean 'launches'?");
    assert_contains(expect(2, "cd $T; $LT export h200.h5"), "needs --format");
    assert_contains(expect(2, "cd $T; $LT export h200.h5 --format csv -o ./h200.h5"), "never overwritten");
    assert_contains(expect(2, "cd $T; $LT export h200.h5 encoder/cpu --format perfetto"), "no traced launches");
    assert_contains(expect(3, "cd $T; $LT export h200.h5 --format csv >/dev/full"), "No space left");
    expect(0, "cmp " H200_RUN " $T/h200.h5");
}
