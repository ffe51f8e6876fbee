#include "profile/model/costs.h"

#include "analysis/method.h"
#include "analysis/timing.h"
#include "common/pattern.h"
#include "profile/model/tracer_cost.h"
#include "profile/stored.h"
#include "run/run.h"
#include "run/selection.h"
#include "store/reader.h"

#include <math.h>

/* The cases from which a profile takes its launch costs. Nothing else in profile/ names a workload. */
static const struct {
    const char *sync, *stream, *graph; /* of empty kernels */
    const char *chains;                /* small kernels that do real work: each match, with its twin as a graph */
    const char *measured_chains[3];    /* those that a profile runs, likewise */
    const char *one_stream;            /* a process that has used one stream, and then several; it may be missing */
    const char *workloads;             /* for a user to run */
} cost_cases = {
    .sync = "empty/kernel/sync/launches=500,lanes=1",
    .stream = "empty/kernel/stream/launches=500,lanes=1",
    .graph = "empty/kernel/graph/launches=500,lanes=1",
    .chains = "matmul-chain/split/stream/*,chains=1",
    .measured_chains = {"matmul-chain/split/stream/n=16,type=fp32,layers=256,chains=1",
                        "matmul-chain/split/stream/n=64,type=fp32,layers=256,chains=1",
                        "matmul-chain/split/stream/n=128,type=fp32,layers=256,chains=1"},
    .one_stream = "cold/native/direct/loading=lazy",
    .workloads = "empty matmul-chain",
};

enum { COST_PROCESSES = 3 };

/* A chain counts if its kernels are shorter than this. */
enum { LONGEST_SMALL_NS = 10000 };

static const struct {
    const char *metric;
    size_t offset;
} fields[] = {{"cost_launch", offsetof(Costs, launch_ns)},
              {"cost_round_trip", offsetof(Costs, round_trip_ns)},
              {"cost_empty_node", offsetof(Costs, empty_node_ns)},
              {"cost_empty_trace", offsetof(Costs, empty_trace_ns)},
              {"cost_small_trace", offsetof(Costs, small_trace_ns)},
              {"cost_gap", offsetof(Costs, gap_ns)},
              {"cost_setup", offsetof(Costs, setup_ns)},
              {"cost_one_stream", offsetof(Costs, one_stream_ns)}};

/* How much of cost_one_stream was not measured. Without it, a cost_one_stream of 0 is unknown, as in release 1.0.0. */
static const char ASSUMED[] = "cost_one_stream_assumed";

static const char RECORDED[] = "cost_recorded";

/* What costs_of gives for a default run on that GPU. */
const Costs recorded_costs = {.launch_ns = 3931,
                              .round_trip_ns = 8909,
                              .empty_node_ns = 705,
                              .empty_trace_ns = 621,
                              .small_trace_ns = 936,
                              .gap_ns = 255,
                              .setup_ns = 3305,
                              .one_stream_ns = 179,
                              .one_stream_measured = true,
                              .recorded = true};

#define FIELD(costs, index) (*(double *)((char *)(costs) + fields[index].offset))

static long find_case(const Results *results, const char *key) {
    FOR_EACH (row, results->cases)
        if (text_equal(row->key, key) && case_ok(row))
            return row - results->cases.items;
    return -1;
}

/* The key has the strategy `stream`. */
static char *key_as_graph(const char *key) {
    return text_format("%.*s/graph/%s", (int)(strcasestr(key, "/stream/") - key), key, basename(key));
}

static double launch_time(const Results *results, long row, double fixed_ns) {
    return row < 0 || results->cases.items[row].launches <= 0
               ? NAN
               : (round_time(results, row).centre - fixed_ns) / (double)results->cases.items[row].launches;
}

/* With the price of several streams, if the case went without it. The prediction takes that off again where it may. */
static double node_time(const Results *results, long row, Costs *costs) {
    double ns = launch_time(results, row, costs->round_trip_ns);
    if (!(ns > 0) || !is_one_stream_graph(&results->cases.items[row]))
        return ns;
    if (!costs->one_stream_measured)
        costs->one_stream_ns = USUAL_STREAMS_PRICE_NS;
    return ns + costs->one_stream_ns;
}

static double traced_duration(const Results *results, long row) {
    const SummaryRow *traced = row < 0 ? NULL : traced_summary(results, row);
    return traced && traced->kernel_ns > 0 && results->cases.items[row].launches > 0
               ? (double)traced->kernel_ns / (double)results->cases.items[row].launches
               : NAN;
}

/* A profile has the traced durations of a stream, and wants the untraced time of a graph. Chains of small products
 * have both. */
static void add_chain_costs(const Results *results, Costs *costs) {
    Numbers gaps = {0}, setups = {0};
    FOR_EACH (row, results->cases) {
        if (!key_matches(cost_cases.chains, row->key))
            continue;
        AUTO_FREE char *key = key_as_graph(row->key);
        long graph = find_case(results, key);
        double duration_ns = traced_duration(results, find_case(results, row->key));
        double node_ns = node_time(results, graph, costs);
        if (!(duration_ns < LONGEST_SMALL_NS && node_ns > 0))
            continue;
        costs->small_trace_ns = fmin(costs->small_trace_ns, duration_ns);
        PUSH(gaps, node_ns - duration_ns);
        PUSH(setups, graph_setup_ns(results, graph) / (double)results->cases.items[graph].launches);
    }
    costs->gap_ns = take_median(&gaps);
    costs->setup_ns = take_median(&setups);
}

Costs costs_of(const Results *results) {
    Costs costs = {.small_trace_ns = NAN};
    if (is_profile(results)) {
        for (size_t i = 0; i < COUNT_OF(fields); i++)
            FIELD(&costs, i) = sample_value(results, 0, fields[i].metric);
        costs.one_stream_ns = fmax(costs.one_stream_ns, 0);
        double assumed_ns = sample_value(results, 0, ASSUMED);
        costs.one_stream_measured = isnan(assumed_ns) ? costs.one_stream_ns > 0 : assumed_ns == 0;
        costs.recorded = sample_value(results, 0, RECORDED) > 0;
        return costs;
    }
    double price_ns = streams_price_ns(results, find_case(results, cost_cases.one_stream));
    costs.one_stream_measured = !isnan(price_ns);
    costs.one_stream_ns = fmax(price_ns, 0);
    long stream = find_case(results, cost_cases.stream);
    costs.launch_ns = launch_time(results, stream, 0);
    costs.empty_trace_ns = traced_duration(results, stream);
    costs.round_trip_ns = launch_time(results, find_case(results, cost_cases.sync), 0) - costs.empty_trace_ns;
    costs.empty_node_ns = node_time(results, find_case(results, cost_cases.graph), &costs);
    add_chain_costs(results, &costs);
    return costs;
}

bool costs_known(const Costs *costs) {
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        if (!isfinite(FIELD(costs, i)))
            return false;
    return costs->launch_ns > 0 && costs->round_trip_ns > 0 && costs->empty_node_ns > 0;
}

void costs_store(const Costs *costs, Results *profile) {
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        add_sample(profile, 0, fields[i].metric, FIELD(costs, i), "ns");
    if (costs->one_stream_measured || costs->one_stream_ns > 0)
        add_sample(profile, 0, ASSUMED, costs->one_stream_measured ? 0 : costs->one_stream_ns, "ns");
    if (costs->recorded)
        add_sample(profile, 0, RECORDED, 1, "");
}

bool costs_load(const char *path, GivenCosts *given, Error *error) {
    AUTO(results_free) Results results = {0};
    if (!path || !results_load(path, &results, error))
        return !path;
    *given =
        (GivenCosts){costs_of(&results), tracer_launch_ns(&results), phrase("%s", facts_get(&results.machine, "gpu"))};
    return (costs_known(&given->costs) && !given->costs.recorded) ||
           failure(error, STATUS_USAGE,
                   "%s holds no launch costs of its own; it takes an earlier profile, or a traced `launchtax run %s`",
                   path, cost_cases.workloads);
}

static Strings cost_case_keys(void) {
    Strings keys = {0};
    strings_add(&keys, cost_cases.sync);
    strings_add(&keys, cost_cases.stream);
    strings_add(&keys, cost_cases.graph);
    for (size_t i = 0; i < COUNT_OF(cost_cases.measured_chains); i++) {
        strings_add(&keys, cost_cases.measured_chains[i]);
        PUSH(keys, key_as_graph(cost_cases.measured_chains[i]));
    }
    strings_add(&keys, cost_cases.one_stream);
    return keys;
}

bool costs_measure(const Worker *worker, const Machine *machine, GivenCosts *given, Error *error) {
    if (machine->state != GPUS_READY || !machine->gpus.count)
        return failure(error, STATUS_UNMEASURED, "no GPU: %s", machine->reason);
    Selection selection = {SUITE_DEFAULT, .patterns = cost_case_keys()};
    json_auto_t *catalog = environment_is_sound(error) ? selection_resolve(worker, &selection, error) : NULL;
    strings_free(&selection.patterns);
    if (!catalog)
        return false;
    RunSettings settings = {.worker = *worker,
                            .processes = COST_PROCESSES,
                            .case_ms = QUICK_CASE_MS,
                            .patience_ms = QUICK_PATIENCE_MS,
                            .trace = true,
                            .quiet = true,
                            .command = ""};
    AUTO(results_free) Results run;
    run_cases(&settings, catalog, machine, 0, &run, error);
    *given = (GivenCosts){costs_of(&run), tracer_launch_ns(&run)};
    FOR_EACH (row, run.cases)
        if (!case_ok(row) && !text_equal(row->key, cost_cases.one_stream))
            error_set(error, STATUS_UNMEASURED, "%s: %s", row->key, row->reason);
    if (!costs_known(&given->costs))
        error_set(error, STATUS_UNMEASURED, "%s", run.notes.count ? *LAST(run.notes) : "the trace is incomplete");
    return error->status == STATUS_OK;
}
