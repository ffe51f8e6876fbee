/* Graphs that are timed before a process has used several streams, against those of release 1.0.0, which were timed
 * after. A recorded run of that release is changed into what the other method would have given. */
#include "support/profiling.h"
#include "support/verdicts.h"
#include "support/words.h"

#include "analysis/method.h"
#include "analysis/statistics.h"
#include "profile/model/costs.h"
#include "worker/case.h"

#define GRAPH "empty/kernel/graph/launches=500,lanes=1"
#define PDL_GRAPH "empty/kernel/graph-pdl/launches=500,lanes=1"
#define STREAM "empty/kernel/stream/launches=500,lanes=1"
#define FOUR_LANES "empty/kernel/graph/launches=500,lanes=4"
#define LONG_KERNELS "encoder/split/graph/k=20,lg_record=15,records=1"
#define UPDATE "graph-setup/update/direct/nodes=500,shape=line"
#define COLD "cold/native/direct/loading=lazy"
#define SQUEEZED " | tr -s ' '; exit ${PIPESTATUS[0]}"

enum { PRICE_NS = 178 }; /* as the recorded run measured it */

static void add_to_rounds(Results *results, long changed, double ns) {
    FOR_EACH (row, results->summary) {
        row->median_ns += row->case_row == changed ? llround(ns) : 0;
        row->low_ns += row->case_row == changed ? llround(ns) : 0;
    }
}

static void add_to_items(Results *results, const char *key, double ns) {
    long changed = case_row(results, key);
    add_to_rounds(results, changed, ns * (double)results->cases.items[changed].items);
}

/* To the method of one stream, or with a negative price back again. */
static void change_method(Results *results, double price_ns) {
    FOR_EACH (row, results->cases) {
        Case c;
        assert_true(case_parse(row->key, &c, &(Error){0}));
        row->traits = (int32_t)case_traits(&c);
        if (case_lanes(&c) > 1)
            continue;
        row->traits |= price_ns >= 0 ? TRAIT_ONE_STREAM_SO_FAR : 0;
        int64_t nodes = row->traits & TRAIT_GRAPH ? row->launches : row->traits & TRAIT_GRAPH_NODES ? row->items : 0;
        long changed = row - results->cases.items;
        add_to_rounds(results, changed, -price_ns * (double)nodes);
        FOR_EACH (sample, results->samples)
            if (sample->case_row == changed && text_equal(sample->metric, "graph_first_launch"))
                sample->value -= price_ns * (double)nodes;
    }
    results->first_columns_only = false;
}

static Results *load_light_run(void) {
    Results *results = load_h200_run();
    results->launches.count = results->calls.count = results->rounds.count = 0;
    return results;
}

/* Of $T/new.h5, beside $T/h200.h5. */
static Results *save_new_run(void) {
    Results *results = load_light_run();
    change_method(results, PRICE_NS);
    save(results, "new.h5");
    return results;
}

static void set_price(Results *results, double ns) {
    FOR_EACH (sample, results->samples) {
        sample->value = text_equal(sample->metric, "node_one_stream") ? 500 : sample->value;
        sample->value = text_equal(sample->metric, "node_several_streams") ? 500 + ns : sample->value;
    }
}

static void skip_cold(Results *results) {
    FOR_EACH (row, results->cases)
        if (text_equal(row->workload, "cold"))
            text_replace(&row->status, text_copy("skipped"));
}

static void compare(int status, const char *arguments) {
    expect(status, "cd $T; $LT compare %s -o v.json", arguments);
}

static void assert_other_method(const char *key) {
    assert_verdict(key, "not comparable");
    assert_true(judged_as(key, "method_changed"));
    assert_contains(json_field_text(judged(key), "remark"), "measure the base again");
}

TEST(graphs_that_were_timed_by_different_methods_are_not_comparable) {
    static const char *const orders[] = {"h200.h5 new.h5", "new.h5 h200.h5", "h200.h5 new.h5 --paired"};
    static const char *const graphs[] = {GRAPH, PDL_GRAPH, UPDATE, LONG_KERNELS};
    save_new_run();
    for (size_t i = 0; i < COUNT_OF(orders); i++) {
        compare(3, orders[i]);
        for (size_t g = 0; g < COUNT_OF(graphs); g++)
            assert_other_method(graphs[g]);
        assert_int_equal(json_field_long(verdicts(), "method_changes"), verdict_count("not comparable"));
        assert_verdict(FOUR_LANES, "same");
        assert_verdict(STREAM, "same");
    }
}

TEST(a_regression_that_the_method_hides_does_not_pass) {
    Results *results = save_new_run();
    add_to_items(results, GRAPH, PRICE_NS);
    save(results, "level.h5");
    compare(3, "h200.h5 level.h5 " GRAPH " " STREAM);
    compare(1, "new.h5 level.h5 " GRAPH " " STREAM);
    assert_verdict(GRAPH, "slower");
}

TEST(runs_side_by_side_count_no_graph_as_faster_by_the_method_alone) {
    save_new_run();
    const char *page = expect(0, "cd $T; $LT report h200.h5 new.h5 -o both >/dev/null; cat both/report.md");
    assert_line(page, "Against run 1", " 0 faster, 0 slower");
    assert_line(page, UPDATE, "method");
    assert_lacks(expect(0, "grep -F '" FOUR_LANES "' $T/both/report.md"), "method");
}

TEST(the_method_survives_exports_and_the_samples_that_a_gate_keeps) {
    save_new_run();
    expect(0, "cd $T; for run in h200 new; do $LT export --format gbench $run.h5 >$run.json; done");
    compare(3, "h200.json new.json");
    assert_other_method(GRAPH);
    compare(0, "new.json new.h5");

    expect(3, "cd $T; $LT gate -q --pairs 6 --keep kept --base 'cp new.h5 {}' --new 'cp h200.h5 {}' " GRAPH " " STREAM);
    compare(3, "--paired kept/base.json kept/new.json " GRAPH " " STREAM);
    assert_other_method(GRAPH);

    assert_int_equal(
        count_of(expect(0, "$LT export --format github $T/new.h5 " GRAPH " " STREAM " " FOUR_LANES), "method"), 1);
    assert_lacks(expect(0, "$LT export --format github $T/h200.h5"), "method");
}

TEST(new_cases_and_those_of_fewer_processes_pass_against_an_old_baseline) {
    Results *results = save_new_run();
    size_t kept = 0;
    FOR_EACH (row, results->summary)
        if (!text_equal(results->cases.items[row->case_row].workload, "cold") ||
            results->processes.items[row->process].pair < 10)
            results->summary.items[kept++] = *row;
    results->summary.count = kept;
    save(results, "new.h5");
    Results *old = load_light_run();
    change_method(old, PRICE_NS);
    text_replace(&old->cases.items[case_row(old, STREAM)].key, text_copy("unselected"));
    text_replace(&old->cases.items[case_row(old, "unselected")].status, text_copy("skipped"));
    save(old, "old.h5");
    compare(0, "old.h5 new.h5");
    assert_verdict(STREAM, "not comparable");
    compare(0, "old.h5 new.h5 --paired");
    compare(0, "old.h5 new.h5 --strict --margin 50");

    results = (Results *)load("new.h5");
    add_to_items(results, COLD, 1e10);
    save(results, "slow.h5");
    compare(1, "old.h5 slow.h5 --paired");
    assert_verdict(COLD, "slower");
}

TEST(the_latest_release_knows_every_case_of_the_default_gate) {
    expect(1, "grep -v '^#' scripts/gate-cases.txt | grep -vxFf tests/data/release-1.1.0/keys.txt");
}

static Results *load_empty_cases(void) {
    Results *results = load_light_run();
    FOR_EACH (row, results->cases)
        if (!text_equal(row->key, GRAPH) && !text_equal(row->key, STREAM))
            text_replace(&row->status, text_copy("skipped"));
    return results;
}

/* A letter for each run: `o` by the old method and `n` by the new. A `+` before it makes the graph's code slower by
 * `added_ns` from there on. The runs are of one GPU on successive days, or of a node each. */
static void save_runs(const char *folder, const char *runs, double added_ns, bool fleet) {
    expect(0, "rm -rf $T/%s; mkdir $T/%s", folder, folder);
    Results *results = load_empty_cases();
    char method = 'o';
    for (int number = 1; *runs; runs++) {
        if (*runs == '+' || *runs == '-') {
            add_to_items(results, GRAPH, *runs == '+' ? added_ns : -added_ns);
            continue;
        }
        if (*runs != method)
            change_method(results, *runs == 'n' ? PRICE_NS : -PRICE_NS);
        method = *runs;
        AUTO_FREE char *date = text_format("2030-01-%02dT03:00:00Z", fleet ? 1 : number),
                       *host = text_format("node%d", fleet ? number : 1),
                       *name = text_format("%s/%d.h5", folder, number);
        facts_set(&results->run, "started", date);
        facts_set(&results->machine, "host", host);
        facts_set(&results->machine, "gpu_uuid", host);
        save(results, name);
        number++;
    }
}

static const char *history(const char *runs, double added_ns) {
    save_runs("nightly", runs, added_ns, false);
    return expect(0, "$LT report $T/nightly" SQUEEZED);
}

/* The rows of a history's table have a kind, a change, a case and a date. */
TEST(a_history_starts_a_new_series_where_the_method_changes) {
    static const struct {
        const char *runs;
        size_t changes;
    } histories[] = {{"ooooon", 1},    {"ooooonnnnn", 1}, {"onnnnnn", 1},
                     {"ooonnnooo", 2}, {"oooo+nnn", 1},   {"nnnnnn", 0}};
    for (size_t i = 0; i < COUNT_OF(histories); i++) {
        const char *text = history(histories[i].runs, PRICE_NS + 72);
        assert_int_equal(count_of(text, " method - " GRAPH " 2030-01-"), histories[i].changes);
        assert_int_equal(count_of(text, "empty/"), histories[i].changes);
        assert_int_equal(count_of(text, "No case stepped"), !histories[i].changes);
        assert_int_equal(count_of(expect(0, "cat $T/nightly/charts/*graph-launches*.svg"), "method"),
                         histories[i].changes);
    }
}

TEST(a_history_finds_the_changes_within_each_series) {
    const char *text = history("oo+oooonn+nnn", 100);
    assert_contains(text, " step +13.8% " GRAPH " 2030-01-03");
    assert_contains(text, " step +15.5% " GRAPH " 2030-01-09");
    assert_int_equal(count_of(text, GRAPH), 3);
    assert_contains(history("oonnnn+n", 100), " jump +18.4% " GRAPH " 2030-01-07");
    assert_contains(history("oon+n+n+n+n+n+n+n+n", 12), " creep +");
}

TEST(a_fleet_in_which_any_gpu_changed_its_method_is_not_comparable) {
    static const char *const orders[] = {"old new", "new old", "old most", "most old", "new most", "most new"};
    save_runs("old", "oooooooo", 0, true);
    save_runs("new", "nnnnnnnn", 0, true);
    save_runs("most", "nnnnnnno", 0, true);
    for (size_t i = 0; i < COUNT_OF(orders); i++) {
        compare(3, orders[i]);
        assert_other_method(GRAPH);
        assert_int_equal(verdict_count("same"), 1);
        assert_int_equal(verdict_count("inconclusive"), 0);
    }
    compare(0, "most most");
    assert_verdict(GRAPH, "same");
    const char *text = expect(0, "$LT report --no-charts $T/most" SQUEEZED);
    assert_int_equal(count_of(text, GRAPH), 2);
    assert_contains(text, GRAPH " 7 ");
    assert_lacks(text, "node8");
}

#define ONE_STREAM "20( " STEP " )"
#define TWO_STREAMS "20( 8( stream:1 gemm=3000 stream:2 relu=1000 ) wait )"

static Estimate predicted(const char *costs, const char *script) {
    skip_without_collector();
    expect(0, "rm -f $T/p.h5; $LT profile -o $T/p.h5 --costs $T/%s -- " SCRIPTED "'%s'", costs, script);
    return (Estimate){figure("predicted_graph"), figure("predicted_graph_low"), figure("predicted_graph_high")};
}

static void assert_same_prediction(Estimate a, Estimate b) {
    assert_near(a.centre, b.centre, 10);
    assert_near(a.low, b.low, 10);
    assert_near(a.high, b.high, 10);
}

/* As old.h5 and new.h5, and without the probe as old-blind.h5 and new-blind.h5. */
static void save_costs(double price_ns) {
    static const char *const names[][2] = {{"old.h5", "old-blind.h5"}, {"new.h5", "new-blind.h5"}};
    for (size_t is_new = 0; is_new < 2; is_new++) {
        Results *results = load_light_run();
        set_price(results, price_ns);
        if (is_new)
            change_method(results, price_ns);
        save(results, names[is_new][0]);
        skip_cold(results);
        save(results, names[is_new][1]);
    }
}

TEST(costs_by_either_method_give_one_prediction_with_the_price_taken_off_once) {
    save_costs(PRICE_NS);
    Costs old = costs_of(load("old.h5")), new = costs_of(load("new.h5"));
    assert_near(new.empty_node_ns, old.empty_node_ns, 0.5);
    assert_near(new.gap_ns, old.gap_ns, 0.5);
    assert_near(new.setup_ns, old.setup_ns, 0.5);
    assert_near(new.one_stream_ns, PRICE_NS, 0);
    static const char *const scripts[] = {ONE_STREAM, TWO_STREAMS};
    for (size_t i = 0; i < COUNT_OF(scripts); i++) {
        Estimate wanted = predicted("old.h5", scripts[i]);
        assert_same_prediction(predicted("new.h5", scripts[i]), wanted);
        expect(0, "cp $T/p.h5 $T/lent.h5");
        assert_same_prediction(predicted("lent.h5", scripts[i]), wanted);

        const Results *released = load("lent.h5");
        FOR_EACH (sample, released->samples)
            if (text_equal(sample->metric, "cost_one_stream_assumed"))
                text_replace(&sample->metric, text_copy("unknown to release 1.0.0"));
        save(released, "released.h5");
        assert_same_prediction(predicted("released.h5", scripts[i]), wanted);
    }
    assert_near(predicted("new.h5", ONE_STREAM).centre, predicted("old-blind.h5", ONE_STREAM).centre - 16 * PRICE_NS,
                10);
}

TEST(without_the_probe_the_range_holds_whatever_the_price_would_have_been) {
    static const double prices_ns[] = {0, PRICE_NS, MOST_STREAMS_PRICE_NS};
    static const char *const scripts[] = {ONE_STREAM, TWO_STREAMS};
    for (size_t price = 0; price < COUNT_OF(prices_ns); price++) {
        save_costs(prices_ns[price]);
        for (size_t i = 0; i < COUNT_OF(scripts); i++) {
            Estimate known = predicted("old.h5", scripts[i]), old = predicted("old-blind.h5", scripts[i]),
                     new = predicted("new-blind.h5", scripts[i]);
            assert_true(old.low < known.low + 10 && old.high > known.high - 10);
            assert_true(new.low < known.low + 10 && new.high > known.high - 10);
            assert_near(i ? old.centre : new.centre, known.centre, 10); /* it timed this kind of node itself */
            expect(0, "cp $T/p.h5 $T/lent.h5");
            assert_same_prediction(predicted("lent.h5", scripts[i]), new);
        }
    }
}
