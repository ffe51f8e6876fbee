/* Reports and comparisons of fleets. Their files are generated, and say so. */
#include "support/words.h"

#include "store/writer.h"
#include "support/generated_run.h"
#include "support/verdicts.h"

#define STREAM "empty/kernel/stream/launches=100,lanes=1"
#define GRAPH "empty/kernel/graph/launches=100,lanes=1"
#define VERDICTS " -o $T/v.json"
#define OUTLIER "\n  node" /* starts its row in a report */
#define assert_remark(key, ...) assert_names(json_field_text(judged(key), "remark"), __VA_ARGS__)

/* Changes one GPU's results, and returns the factor on its times; 0 leaves it out. */
typedef double (*Plant)(Results *results, int node, int gpu);

typedef struct {
    int nodes, gpus;
    const char *workload; /* NULL keeps all cases */
    Plant plant;
    const char *planted_case; /* NULL plants in all */
} Fleet;

static void set_fact(Results *results, const char *name, char *value) {
    facts_set(&results->machine, name, value);
    free(value);
}

/* Only the summaries, of one workload or of all. */
static Results generate_pattern(const char *workload) {
    Results results = generate_run(10, 1);
    results.rounds.count = results.launches.count = results.calls.count = 0;
    FOR_EACH (sample, results.samples) {
        free(sample->metric);
        free(sample->unit);
    }
    results.samples.count = 0;
    size_t kept = 0;
    FOR_EACH (row, results.summary)
        if (!workload || text_equal(results.cases.items[row->case_row].workload, workload))
            results.summary.items[kept++] = *row;
    results.summary.count = kept;
    facts_set(&results.machine, "cpu", "no CPU");
    return results;
}

/* Nodes differ by 1%, a GPU's cases by another 1%, and its processes by 0.5%. The seed is the folder's name. */
static void generate(const char *folder, Fleet fleet) {
    unsigned short seed[3] = {1, (unsigned short)strlen(folder), (unsigned short)folder[0]};
    expect(0, "rm -rf $T/%s; mkdir $T/%s", folder, folder);
    Results pattern = generate_pattern(fleet.workload), *results = &pattern;
    size_t bytes = results->summary.count * sizeof(SummaryRow);
    SummaryRow *exact = memcpy(allocate(bytes, 1), results->summary.items, bytes);
    double *factors = allocate(results->cases.count, sizeof *factors), node_factor = 1;
    for (int i = 0; i < fleet.nodes * fleet.gpus; i++) {
        int node = i / fleet.gpus, gpu = i % fleet.gpus;
        node_factor = gpu ? node_factor : exp(0.01 * random_normal(seed));
        set_fact(results, "host", text_format("node%d", node));
        set_fact(results, "gpu_uuid", text_format("GPU-%d-%d", node, gpu));
        facts_set(&results->machine, "governor", "performance");
        FOR_EACH (row, results->cases) {
            bool wanted = !fleet.workload || text_equal(row->workload, fleet.workload);
            text_replace(&row->status, text_copy(wanted ? "ok" : "skipped"));
            text_replace(&row->reason, text_copy(""));
            factors[row - results->cases.items] = node_factor * exp(0.01 * random_normal(seed));
        }
        double planted = fleet.plant ? fleet.plant(results, node, gpu) : 1;
        memcpy(results->summary.items, exact, bytes);
        FOR_EACH (row, results->summary) {
            bool spared =
                fleet.planted_case && !text_equal(results->cases.items[row->case_row].key, fleet.planted_case);
            double factor = factors[row->case_row] * exp(0.005 * random_normal(seed)) * (spared ? 1 : planted);
            row->median_ns = llround((double)row->median_ns * factor);
            row->low_ns = llround((double)row->low_ns * factor);
        }
        char *name = text_format("%s/%d-%d.h5", folder, node, gpu);
        if (planted > 0)
            assert_true(results_save(results, scratch_path(name), FILE_SCRATCH, &(Error){0}));
        free(name);
    }
    free(factors);
    free(exact);
    results_free(results);
}

static void generate_before_and_after(Plant plant) {
    generate("before", (Fleet){12, 2, "empty"});
    generate("after", (Fleet){12, 2, "empty", plant});
}

static void fail_case(Results *results, const char *status, const char *reason) {
    CaseRow *row = &results->cases.items[case_row(results, STREAM)];
    text_replace(&row->status, text_copy(status));
    text_replace(&row->reason, text_copy(reason));
}

static double slow_nodes(Results *results, int node, int gpu) {
    if (node == 17)
        facts_set(&results->machine, "governor", "powersave");
    return node == 17 ? 1.3 : node == 42 ? 1.15 : node == 5 && gpu == 3 ? 1.2 : 1;
}

/* The ordinary build reads these, since the sanitizers would take minutes. */
TEST(the_planted_nodes_among_512_gpus_are_named_and_no_others) {
    generate("large", (Fleet){64, 8, NULL, slow_nodes});
    const char *text = expect(0, "$BUILD/launchtax report $T/large -o $T/charts");
    assert_line(text, "512", "64", GENERATED_GPU);
    assert_line(text, STREAM, "512");
    assert_line(text, "node17", "8", "8", "governor", "powersave", "performance");
    assert_line(text, "node42", "8", "8");
    assert_line(text, "node5", "GPU-5-3");
    assert_int_equal(count_of(text, OUTLIER), 3);
    assert_contains(expect(0, "cat $T/charts/fleet.svg"), ">node42<");

    generate("sound", (Fleet){64, 8, NULL});
    expect(3, "$BUILD/launchtax compare $T/sound $T/large" VERDICTS);
    assert_verdict("node17, 8 of 8 GPUs", "inconclusive");
    assert_verdict("node42, 8 of 8 GPUs", "inconclusive");
    assert_verdict("node5 GPU-5-3", "inconclusive");
    assert_int_equal(verdict_count("inconclusive"), 3);
}

static double a_node_and_a_gpu(Results *results, int node, int gpu) {
    (void)results;
    return node == 3 || (node == 5 && gpu == 1) ? 1.15 : node == 8 && gpu == 2 ? 1.3 : 1;
}

TEST(one_slow_case_among_many_is_enough) {
    generate("one-case", (Fleet){24, 4, NULL, a_node_and_a_gpu, .planted_case = GRAPH});
    const char *text = expect(0, "$BUILD/launchtax report --no-charts $T/one-case");
    assert_line(text, "node3", "4", "4", "1", GRAPH);
    assert_line(text, "node5", "GPU-5-1", "1", GRAPH);
    assert_line(text, "node8", "GPU-8-2", "1", GRAPH);
    assert_int_equal(count_of(text, OUTLIER), 3);
}

static double a_slow_and_a_middling_node(Results *results, int node, int gpu) {
    (void)results, (void)gpu;
    return node == 2 ? 1.2 : node == 1 ? 1.02 : 1;
}

TEST(a_slow_node_among_too_few_is_inconclusive_and_not_passed_over) {
    generate("three", (Fleet){3, 4, "empty", a_slow_and_a_middling_node});
    const char *text = expect(0, "$LT report --no-charts $T/three");
    assert_lacks(assert_line(text, "inconclusive", "5%", "4", "node2"), "node1");
}

TEST(one_usual_process_clears_a_gpu) {
    generate_before_and_after(NULL);
    for (int32_t first_slow = 0; first_slow < 2; first_slow++) {
        Results results;
        assert_true(results_load(scratch_path("before/7-0.h5"), &results, &(Error){0}));
        FOR_EACH (row, results.summary) {
            row->median_ns += row->process >= first_slow ? row->median_ns / 2 : 0;
            row->low_ns += row->process >= first_slow ? row->low_ns / 2 : 0;
        }
        save(&results, "after/7-0.h5");
        results_free(&results);
        const char *text =
            expect(first_slow ? 0 : 3, "$LT report --no-charts $T/after && $LT compare $T/before $T/after");
        assert_int_equal(count_of(text, "node7 GPU-7-0"), first_slow ? 0 : 2);
    }
}

static double new_driver(Results *results, int node, int gpu) {
    (void)node, (void)gpu;
    facts_set(&results->machine, "driver", "999");
    return 1.1;
}

TEST(a_fleet_is_judged_node_by_node) {
    generate_before_and_after(NULL);
    expect(0, "$LT compare $T/before/ $T/after/" VERDICTS);
    assert_near(judged_figure_of(STREAM, "new_samples"), 12, 0);
    generate("after", (Fleet){12, 2, "empty", new_driver});
    assert_line(expect(1, "$LT compare $T/before $T/after " STREAM VERDICTS), "driver", "999", "24", "12");
    assert_verdict(STREAM, "slower");
    assert_int_equal(verdict_count("slower"), 1);
}

TEST(many_gpus_on_few_nodes_are_few_samples) {
    generate("few", (Fleet){2, 8, "empty"});
    generate("few-after", (Fleet){2, 8, "empty", new_driver});
    expect(3, "$LT compare $T/few $T/few-after" VERDICTS);
    assert_near(judged_figure_of(STREAM, "new_samples"), 2, 0);
    assert_int_equal(verdict_count("slower"), 0);
}

static double one_slow_node(Results *results, int node, int gpu) {
    (void)results, (void)gpu;
    return node == 7 ? 1.25 : 1;
}

TEST(a_node_that_alone_got_slower_is_named) {
    generate_before_and_after(one_slow_node);
    expect(3, "$LT compare $T/before $T/after" VERDICTS);
    assert_verdict("node7, 2 of 2 GPUs", "inconclusive");
    assert_int_equal(verdict_count("inconclusive"), 1);
}

static double two_models(Results *results, int node, int gpu) {
    (void)gpu;
    facts_set(&results->machine, "gpu", node % 4 ? "GENERATED common" : "GENERATED rare");
    return 1;
}

static double the_rare_one_slower(Results *results, int node, int gpu) {
    return two_models(results, node, gpu) * (node % 4 ? 1 : 1.2);
}

TEST(a_regression_on_one_model_of_a_mixed_fleet_is_not_outvoted) {
    generate("mixed", (Fleet){28, 1, "empty", two_models});
    generate("mixed-after", (Fleet){28, 1, "empty", the_rare_one_slower});
    const char *text = expect(1, "$LT compare $T/mixed $T/mixed-after " STREAM VERDICTS);
    assert_line(text, "slower", STREAM "/GENERATED rare");
    assert_line(text, "same", STREAM "/GENERATED common");
    text = expect(0, "$LT report --no-charts $T/mixed-after");
    assert_line(text, "21", "GENERATED common");
    assert_line(text, "7", "GENERATED rare");
    assert_lacks(text, OUTLIER);
}

static double one_missing(Results *results, int node, int gpu) {
    (void)results;
    return node == 3 && gpu == 1 ? 0 : 1;
}

static void assert_only_these_are_not_comparable(long count) {
    assert_int_equal(verdict_count("not comparable"), count);
    assert_verdict(STREAM, "same");
}

TEST(a_missing_gpu_and_a_damaged_file_are_named_and_the_rest_is_judged) {
    generate_before_and_after(one_missing);
    expect(0, "$LT compare $T/after $T/before" VERDICTS);
    assert_verdict("node3 GPU-3-1", "not comparable");
    expect(3, "$LT compare $T/before $T/after " STREAM " -o $T/junit.xml" VERDICTS);
    assert_verdict("node3 GPU-3-1", "not comparable");
    assert_only_these_are_not_comparable(1);
    assert_contains(expect(0, "cat $T/junit.xml"), "name=\"node3 GPU-3-1\"><error");

    expect(0, "truncate -s 5000 $T/after/9-0.h5");
    expect(3, "$LT compare $T/before $T/after " STREAM VERDICTS);
    assert_remark("a file", "after/9-0.h5", "truncated");
    assert_only_these_are_not_comparable(3);
    const char *text = expect(2, "$LT report --no-charts $T/after");
    assert_line(text, "22", "12", GENERATED_GPU);
    assert_lacks(text, OUTLIER);
    assert_line(text, "SHORT", "node3", "1", "2");
    assert_line(text, "after/9-0.h5", "truncated");
}

static double faults(Results *results, int node, int gpu) {
    if (node == 2 && gpu == 0)
        fail_case(results, "failed", WRONG_RESULT "a bit flipped");
    if (node == 4 && gpu == 1)
        fail_case(results, "skipped", "no memory");
    return 1;
}

static double failing_everywhere(Results *results, int node, int gpu) {
    (void)node, (void)gpu;
    fail_case(results, "failed", "it hangs");
    return 1;
}

TEST(a_fault_is_put_down_to_its_gpu_unless_all_have_it) {
    generate_before_and_after(faults);
    expect(1, "$LT compare $T/before $T/after " STREAM VERDICTS);
    assert_remark("node2 GPU-2-0", STREAM, "a bit flipped");
    assert_remark("node4 GPU-4-1", STREAM, "no memory");
    assert_only_these_are_not_comparable(2);
    assert_line(expect(0, "$LT report --no-charts $T/after"), "WRONG", "node2 GPU-2-0", STREAM);
    generate("after", (Fleet){12, 2, "empty", failing_everywhere});
    expect(3, "$LT compare $T/before $T/after " STREAM VERDICTS);
    assert_remark(STREAM, "it hangs");
    assert_int_equal(verdict_count("not comparable"), 1);
}

TEST(nodes_beyond_the_most_samples_are_pooled_and_not_dropped) {
    generate("wide", (Fleet){202, 1, "empty"});
    expect(0, "$BUILD/launchtax compare $T/wide $T/wide " STREAM VERDICTS);
    assert_near(judged_figure_of(STREAM, "new_samples"), 101, 0);
}

static double another_runner_each_night(Results *results, int node, int gpu) {
    char *started = text_format("2030-01-%02dT03:00:00Z", node + gpu + 1);
    facts_set(&results->run, "started", started);
    free(started);
    return 1;
}

static double one_machine_each_night(Results *results, int node, int gpu) {
    facts_set(&results->machine, "host", "node0");
    set_fact(results, "gpu_uuid", text_format("GPU-%d", gpu));
    return another_runner_each_night(results, node, 0);
}

TEST(runs_over_time_are_a_history_and_a_fleet_keeps_its_latest) {
    generate("nightly", (Fleet){6, 1, "empty", another_runner_each_night});
    assert_line(expect(0, "$LT report --no-charts $T/nightly"), "6", "2030-01-01", "2030-01-06");
    generate("nightly", (Fleet){2, 4, "empty", one_machine_each_night});
    assert_line(expect(0, "$LT report --no-charts $T/nightly"), "8", "2030-01-01", "2030-01-02");

    generate("after", (Fleet){12, 2, "empty", one_slow_node});
    generate("again", (Fleet){8, 2, "empty", another_runner_each_night});
    const char *text = expect(0, "cd $T; cp again/7-0.h5 after/a.h5; cp again/7-1.h5 after/b.h5; $LT report after");
    assert_lacks(text, OUTLIER);
    assert_line(text, "left out", "2");
}

TEST(folders_that_cannot_be_compared_say_why) {
    static const Mistake mistakes[] = {{"compare before before/0-0.h5"},
                                       {"compare before aftr", {"aftr"}},
                                       {"compare none before", {"none"}},
                                       {"report profiles", {"profiles"}}};
    generate("before", (Fleet){2, 1, "empty"});
    expect(0, "mkdir $T/{none,profiles}; cp tests/data/format-1/profile.h5 $T/profiles");
    for (size_t i = 0; i < COUNT_OF(mistakes); i++)
        assert_told(&mistakes[i], expect(2, "cd $T; $LT %s", mistakes[i].input));
    expect(3, "cd $T; mv before/1-0.h5 none; $LT compare before none" VERDICTS);
    assert_verdict("node0 GPU-0-0", "not comparable");
    assert_verdict("node1 GPU-1-0", "not comparable");
    assert_int_equal(verdict_count("same"), 0);
}
