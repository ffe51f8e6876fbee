/* What release 1.0.0 promised: its files, case keys, options, C API and workers keep working. Nothing that these tests
 * read is ever made again; tests/data/README.md says where it came from. */
#include "support/on_gpu.h"
#include "support/outside.h"

#include "analysis/timing.h"
#include "common/json.h"

#define KEPT "tests/data/format-1/"
#define RELEASE "tests/data/release-1.0.0/"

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

static size_t assert_opens_whole(const char *name) {
    json_t *wanted = json_loads(expect(0, "zcat " KEPT "%s.json.gz", name), 0, NULL);
    json_t *found = json_loads(expect(0, "$LT export --format json " KEPT "%s.h5", name), 0, NULL);
    assert_int_equal(json_field_long(wanted, "format_version"), 1);
    json_object_del(wanted, "format_version");
    size_t values = assert_holds(found, wanted, name);
    json_decref(found);
    json_decref(wanted);
    expect(0, "$LT export --format perfetto " KEPT "%s.h5 -o $T/%s.json", name, name);
    return values;
}

TEST(a_run_of_version_1_opens_whole) {
    assert_true(assert_opens_whole("run") > 1000);
    const char *text = expect(0, "$LT report " KEPT "run.h5 --cases -o $T/run");
    assert_contains(text, "toy/split/graph/size=2,lanes=2 ");
    assert_contains(text, "wrong result");
    assert_contains(expect(0, "$LT compare " KEPT "run.h5 " KEPT "run.h5 toy"), "Passed: 2 same");
}

TEST(a_profile_of_version_1_opens_whole) {
    assert_true(assert_opens_whole("profile") > 1000);
    expect(0, "$LT report " KEPT "profile.h5 -o $T/profile");
    assert_contains(expect(0, "$LT compare " KEPT "profile.h5 " KEPT "profile.h5"), "Passed");
}

TEST(its_case_keys_are_accepted_and_spelt_as_they_were) {
    assert_string_equal(expect(0, "$LT list $(cat " RELEASE "keys.txt) | sort | diff - <(sort " RELEASE "keys.txt)"),
                        "");
}

/* Options are read in order, so the help shows only if the one before it was accepted. */
TEST(its_commands_and_options_are_accepted) {
    Strings lines = strings_split(expect(0, "cat " RELEASE "options.txt"), "\n");
    assert_int_equal(lines.count, 83);
    FOR_EACH (line, lines)
        assert_contains(expect(0, "cd $T; $BUILD/launchtax %s --help", *line), "\nExamples:\n");
    strings_free(&lines);
    assert_contains(expect(0, "$LT --version"), "launchtax ");
}

/* api_1.c holds each public size, offset, constant and signature. With the release's headers it stands for an object
 * file of that time, and with today's for its source. */
TEST(programs_for_its_c_api_compile_link_and_run_with_either_header) {
    install();
    static const char *const headers[] = {"$OLDPWD/" RELEASE "include", "prefix/include"};
    for (size_t i = 0; i < COUNT_OF(headers); i++) {
        expect(0,
               OUTSIDE "cc -std=c11 -Wall -Wextra -pedantic -Werror -I%s -c $S/api_1.c && cc api_1.o -o api " LINKED
                       " && ./api",
               headers[i]);
        expect(0,
               OUTSIDE "rm -f seven.h5; cc -I%s -c $S/clashing.c && cc clashing.o -o seven " LINKED
                       " && CUDA_VISIBLE_DEVICES= launchtax run --worker seven --processes 1 -o seven.h5",
               headers[i]);
        const Results *results = load("seven.h5");
        assert_int_equal(results->cases.count, 1);
        assert_string_equal(results->cases.items[0].key, "seven/cpu/direct/n=1");
        assert_true(case_ok(results->cases.items));
    }
}

/* Its kernel has that release's signature and stamps. */
static void assert_counts_and_is_stamped(const char *worker) {
    expect(0, "$BUILD/launchtax run --worker %s --set steps=10 --processes 1 --case-ms 1 --patience 0 -o $T/count.h5",
           worker);
    const Results *results = load("count.h5");
    assert_int_equal(results->cases.count, 7);
    for (long i = 0; i < (long)results->cases.count; i++) {
        const CaseRow *row = &results->cases.items[i];
        if (!case_ok(row)) {
            assert_contains(row->reason, "PDL");
            assert_string_equal(row->status, "skipped");
            continue;
        }
        const SummaryRow *stamped = observed_summary(results, i, "stamps");
        assert_true(stamped && stamped->found == stamped->planned && stamped->unfinished == 0);
    }
}

TEST(an_object_with_kernels_runs_under_every_strategy_on_the_stand_in) {
    skip_without_stand_in();
    assert_counts_and_is_stamped("$BUILD/tests/release-object-worker");
}

static void link_object_from_nvcc(void) {
    install();
    expect(0, WITH_NVCC OUTSIDE "nvcc $arch -I$OLDPWD/" RELEASE
                                "include -c $S/count_1.cu && c++ count_1.o -o count " LINKED);
}

TEST(an_object_from_nvcc_links_and_lists_its_cases) {
    skip_without_stand_in();
    link_object_from_nvcc();
    assert_contains(expect(0, "$LT list --worker $T/count"), "count/split/graph-pdl/steps=100,lanes=2");
}

TEST(an_object_from_nvcc_runs_under_every_strategy_on_a_gpu) {
    skip_without_gpu();
    link_object_from_nvcc();
    assert_counts_and_is_stamped("$T/count");
}

/* A user's worker stays as it was linked. This one has every strategy, a loop, a probe, a wrong result and both
 * observers. The snapshot is what the release itself made of it, less the date. */
TEST(a_worker_of_that_release_is_driven_and_understood) {
    expect(1, "REPLAY=" RELEASE "worker $LT run --worker tests/stand_in/replay-worker --processes 1 -o $T/old.h5");
    assert_snapshot(shell("$LT report $T/old.h5 --cases --no-charts | sed -E '1s/, [-0-9]{10};/;/'").text,
                    "worker-of-1.0.0.txt");
    assert_contains(expect(1, "$LT compare $T/old.h5 $T/old.h5"), "WRONG RESULT");
}
