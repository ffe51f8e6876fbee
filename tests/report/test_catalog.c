/* What a workload declares is stored, and reports go by that and never by its name. */
#include "support/generated_run.h"
#include "support/words.h"

#include "analysis/lookup.h"
#include "worker/sweep.h"

#define RUN_TOY "$LT run --worker $WORKER --case-ms 1 --patience 0 --processes 1 --no-trace -q "

TEST(a_run_stores_roles_traits_and_parameters) {
    skip_without_stand_in();
    expect(0, RUN_TOY "-o $T/toy.h5 toy/split/graph/size=2,lanes=2 odd/probe/direct/size=3");
    const Results *results = load("toy.h5");
    assert_false(results->first_columns_only);
    assert_string_equal(workload_named(results, "toy")->role, "work");
    const CaseRow *graph = &results->cases.items[case_row(results, "toy/")];
    assert_int_equal(case_strategy(graph), TRAIT_GRAPH | TRAIT_LANE_STREAMS);
    assert_false(graph->traits & (TRAIT_ONE_LANE | TRAIT_NO_PDL));
    assert_string_equal(graph->parameters, "size=2,lanes=2");
    assert_false(graph->wrong);
    assert_int_equal(results->cases.items[case_row(results, "odd/")].traits,
                     TRAIT_DIRECT | TRAIT_ONE_LANE | TRAIT_NO_PDL | TRAIT_NO_FUSED_FORM);
}

TEST(an_optional_parameter_is_stored_though_its_key_leaves_it_out) {
    expect(0, "CUDA_VISIBLE_DEVICES= $LT run --processes 1 --case-ms 1 -q --worker $BUILD/tests/launchtax-worker -o "
              "$T/cpu.h5 "
              "encoder/cpu/direct/k=15,lg_record=10,records=1");
    const Results *results = load("cpu.h5");
    assert_lacks(results->cases.items[0].key, "seed");
    assert_near(case_parameter(results, 0, "seed"), 0, 0);
}

/* Else a file of release 1.0.0 would be reported on differently from the same run made today. */
TEST(old_files_get_the_traits_that_the_worker_gives_the_same_cases) {
    Results old = generate_suite(LT_DEFAULT);
    FOR_EACH (workload, old.workloads)
        text_replace(&workload->role, text_copy(""));
    results_backfill(&old);
    size_t released = 0;
    FOR_EACH (row, old.cases) {
        Case c;
        assert_true(case_parse(row->key, &c, &(Error){0}));
        const WorkloadRow *workload = workload_named(&old, row->workload);
        if (!*workload->topic || (row->traits & TRAIT_WAITS && row->traits & TRAIT_GRAPH))
            continue; /* a workload or strategy that came later */
        assert_int_equal(case_strategy(row), c.strategy->traits);
        assert_int_equal(is_real_work(workload), c.workload->role == LT_REAL_WORK);
        assert_string_equal(workload->size_axis, c.workload->size_axis ? c.workload->size_axis : "");
        released++;
    }
    assert_true(released > 100);
    results_free(&old);
}

static const char *page_of(const Results *results) {
    save(results, "run.h5");
    expect(0, "$LT report $T/run.h5 -o $T/page");
    return expect(0, "cat $T/page/report.md");
}

TEST(a_users_workload_with_a_built_in_name_is_real_work_and_gets_no_section_about_ours) {
    Results results = generate_run(6, 1);
    results_backfill(&results);
    FOR_EACH (workload, results.workloads) {
        text_replace(&workload->role, text_copy(WORKLOAD_WORK));
        text_replace(&workload->topic, text_copy(""));
    }
    const char *page = page_of(&results);
    assert_lacks(page, "**Copies.**");
    assert_lacks(page, "(parts.svg)");
    assert_contains(page, "**transfer (");
    results_free(&results);
}

static void rename_text(char **text, const char *from, const char *to) {
    if (text_equal(*text, from))
        text_replace(text, text_copy(to));
}

TEST(sections_follow_the_topic_and_the_traits_whatever_the_names) {
    Results results = generate_run(6, 1);
    results_backfill(&results);
    FOR_EACH (workload, results.workloads)
        rename_text(&workload->name, "empty", "nothing");
    FOR_EACH (row, results.cases) {
        rename_text(&row->workload, "empty", "nothing");
        rename_text(&row->strategy, "graph", "replayed");
        rename_text(&row->variant, "cublas-batched", "together");
    }
    const char *page = page_of(&results);
    assert_line(page, "**One more launch.**", "5.00 µs", "1.00 µs");
    assert_line(page, "**matmul-batch.**", "fused/replayed", "2.00×", "together/replayed");
    results_free(&results);
}

TEST(a_wrong_result_is_known_by_its_column_and_not_by_its_wording) {
    Results results = generate_run(6, 1);
    results_backfill(&results);
    save(&results, "right.h5");
    CaseRow *row = results.cases.items;
    text_replace(&row->status, text_copy("failed"));
    text_replace(&row->reason, text_copy("the sums differ"));
    row->wrong = true;
    save(&results, "wrong.h5");
    expect(1, "$LT compare $T/right.h5 $T/wrong.h5");
    text_replace(&row->reason, text_copy(WRONG_RESULT "said a library, which could not start"));
    row->wrong = false;
    save(&results, "failed.h5");
    expect(3, "$LT compare $T/right.h5 $T/failed.h5");
    results_free(&results);
}

TEST(an_include_against_the_direction_of_the_folders_fails_the_lint) {
    expect(0, "scripts/check-layers && mkdir $T/tree && cp -r harness bench kernels sector $T/tree");
    static const char *const faults[][2] = {{"harness/render/page.c", "store/results.h"},
                                            {"harness/report/report.c", "fleet/folder.h"},
                                            {"harness/report/report.c", "report/topics/built_in.h"},
                                            {"harness/profile/model/costs.c", "profile/advice/actions.h"},
                                            {"harness/profile/show/page.c", "profile/from.h"},
                                            {"harness/profile/stored.c", "profile/source/file.h"},
                                            {"bench/empty.c", "common/text.h"},
                                            {"sector/main.c", "../harness/worker/gpu.h"}};
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        const char *file = faults[i][0];
        expect(0, "echo '#include \"%s\"' >>$T/tree/%s", faults[i][1], file);
        assert_contains(expect(1, "scripts/check-layers $T/tree"), file);
        expect(0, "cp %s $T/tree/%s", file, file);
    }
}
