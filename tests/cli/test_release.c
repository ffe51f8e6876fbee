/* What the releases promised: their files and sectors open, and the case keys, options and C sources of the latest keep
 * working. Nothing that these tests read is ever made again; tests/data/README.md says where it came from. */
#include "support/on_gpu.h"
#include "support/outside.h"
#include "support/verdicts.h"

#include "analysis/timing.h"

#define KEPT "tests/data/format-1/"
#define RELEASE "tests/data/release-1.1.0/"

/* Later releases may add tables, columns and attributes, but no rows. Gives the number of values compared. */
static size_t assert_holds(json_t *found, json_t *wanted, const char *where) { /* NOLINT(misc-no-recursion) */
    size_t values = 0, row = 0;
    const char *name = NULL;
    json_t *part = NULL;
    if (json_is_object(wanted)) {
        json_object_foreach (wanted, name, part)
            values += assert_holds(json_object_get(found, name), part, name);
    } else if (json_is_array(wanted) && json_array_size(found) == json_array_size(wanted)) {
        json_array_foreach (wanted, row, part)
            values += assert_holds(json_array_get(found, row), part, where);
    } else if (json_equal(found, wanted)) {
        values = 1;
    } else {
        fail_msg("'%s' is no longer read as it was written", where);
    }
    return values;
}

static void assert_opens_whole(const char *stem) {
    json_auto_t *wanted = json_loads(expect(0, "zcat %s.json.gz", stem), 0, NULL);
    json_auto_t *found = json_loads(expect(0, "$LT export --format json %s.h5", stem), 0, NULL);
    assert_int_equal(json_field_long(wanted, "format_version"), 1);
    json_object_del(wanted, "format_version");
    assert_true(assert_holds(found, wanted, stem) > 1000);
    expect(0, "$LT export --format perfetto %s.h5 -o $T/trace.json && $LT report %s.h5 -o $T/page", stem, stem);
}

TEST(a_run_of_1_0_0_opens_whole) {
    assert_opens_whole(KEPT "run");
    expect(0, "$LT compare " KEPT "run.h5 " KEPT "run.h5 toy -o $T/v.json");
    assert_int_equal(verdict_count("same"), 2);
    assert_contains(expect(0, "$LT report " KEPT "run.h5 --cases --no-charts"), WRONG_RESULT);
}

TEST(a_profile_of_1_0_0_opens_whole) {
    assert_opens_whole(KEPT "profile");
    expect(0, "$LT compare " KEPT "profile.h5 " KEPT "profile.h5");
}

TEST(a_run_of_1_1_0_opens_whole_and_so_does_the_baseline_that_was_exported_from_it) {
    assert_opens_whole(RELEASE "run");
    expect(0, "$LT compare " RELEASE "run.gbench.json " RELEASE "run.h5 -o $T/v.json");
    assert_int_equal(verdict_count("same"), 3);
}

TEST(a_profile_of_1_1_0_opens_whole) {
    assert_opens_whole(RELEASE "profile");
    expect(0, "$LT compare " RELEASE "profile.h5 " RELEASE "profile.h5");
}

TEST(a_sector_of_1_1_0_gives_back_its_pieces) {
    expect(0,
           "$LT decode " RELEASE "sector.bin -o $T/pieces --k 15 --public-key %064d && cmp $T/pieces " RELEASE
           "pieces.bin",
           7);
}

TEST(its_case_keys_are_accepted_and_spelt_as_they_were) {
    assert_string_equal(expect(0, "$LT list $(cat " RELEASE "keys.txt) | sort | diff - <(sort " RELEASE "keys.txt)"),
                        "");
}

/* Options are read in order, so the help shows only if the one before it was accepted. */
TEST(its_commands_and_options_are_accepted) {
    Strings lines = strings_split(expect(0, "cat " RELEASE "options.txt"), "\n");
    assert_int_equal(lines.count, 88);
    FOR_EACH (line, lines)
        assert_contains(expect(0, "cd $T; $BUILD/launchtax %s --help", *line), "\nExamples:\n");
    strings_free(&lines);
    assert_contains(expect(0, "$LT --version"), "launchtax ");
}

TEST(its_c_programs_compile_link_and_run) {
    install();
    expect(0, OUTSIDE "cc -std=c11 -Wall -Wextra -pedantic -Werror $S/api.c -o api " LINKED " && ./api");
    expect(0, OUTSIDE "cc $S/clashing.c -o seven " LINKED
                      " && CUDA_VISIBLE_DEVICES= launchtax run --worker seven --processes 1 -o seven.h5");
    const Results *results = load("seven.h5");
    assert_int_equal(results->cases.count, 1);
    assert_string_equal(results->cases.items[0].key, "seven/cpu/direct/n=1");
    assert_true(case_ok(results->cases.items));
}

static void assert_examples_run(const char *worker) {
    expect(0,
           "$BUILD/launchtax run --worker %s --set steps=10 --set side=32 --processes 1 --case-ms 1 --patience 0 -o "
           "$T/e.h5",
           worker);
    const Results *results = load("e.h5");
    assert_int_equal(results->workloads.count, 3);
    FOR_EACH (row, results->cases)
        assert_true(case_ok(row) || (row->traits & TRAIT_PDL && text_equal(row->status, "skipped")));
    const SummaryRow *stamped = observed_summary(results, case_row(results, "count/split/graph/"), "stamps");
    assert_true(stamped && stamped->found == stamped->planned && stamped->unfinished == 0);
}

TEST(its_example_workloads_run_under_every_strategy_on_the_stand_in) {
    skip_without_stand_in();
    assert_examples_run("$BUILD/tests/release-example-worker");
}

TEST(its_example_workloads_run_under_every_strategy_on_a_gpu) {
    skip_without_gpu();
    install();
    expect(0, WITH_NVCC OUTSIDE "nvcc $arch $OLDPWD/" RELEASE "*.cu -o examples " LINKED);
    assert_examples_run("$T/examples");
}

TEST(an_object_file_of_another_release_does_not_link) {
    install();
    assert_contains(expect(1, OUTSIDE "echo 'void lt_register(void *); int main(void) { lt_register(0); }' >old.c; "
                                      "cc old.c -o old " LINKED),
                    "lt_register");
}

TEST(a_worker_of_another_release_is_refused_with_the_advice_to_rebuild_it) {
    static const char *const edits[] = {"1d", "\"1s/[0-9]/&0/\""}, *const commands[] = {"list", "doctor",
                                                                                        "run -o $T/r.h5"};
    for (size_t i = 0; i < COUNT_OF(edits); i++) {
        expect(0, "printf '#!/bin/sh\n%%s\n' '$BUILD/tests/launchtax-worker \"$@\" | sed %s' >$T/old; chmod +x $T/old",
               edits[i]);
        for (size_t c = 0; c < COUNT_OF(commands); c++)
            assert_contains(expect(2, "$LT %s --worker $T/old", commands[c]), "rebuild");
    }
    expect(1, "test -e $T/r.h5");
}
