/* Release 1.0.0 stored no roles, traits or parameters. This is the one place that
 * works them out from names. */
#include "store/results.h"

/* A user's workload may share a name with one of these, so the item and the baseline must match too. */
static const struct {
    const char *name, *item, *baseline, *role, *size_axis;
} released_workloads[] = {
    {"busy", "launch", "kernel", WORKLOAD_PROBE, "nanoseconds in a kernel"},
    {"call", "launch", "runtime", WORKLOAD_PROBE, ""},
    {"cnn", "step", "split", WORKLOAD_WORK, "images in a step"},
    {"cold", "start", "native", WORKLOAD_PROBE, ""},
    {"empty", "launch", "kernel", WORKLOAD_BARE, "kernels in a round"},
    {"encoder", "record", "split", WORKLOAD_WORK, "log2 of a table's entries"},
    {"graph-setup", "node", "build", WORKLOAD_PROBE, ""},
    {"lone", "launch", "spin", WORKLOAD_PROBE, ""},
    {"matmul-batch", "product", "cublas", WORKLOAD_WORK, "rows of a matrix"},
    {"matmul-chain", "layer", "cublas", WORKLOAD_WORK, "rows of a matrix"},
    {"queue", "call", "held", WORKLOAD_PROBE, ""},
    {"solver", "iteration", "split", WORKLOAD_WORK, "cells along a side"},
    {"transfer", "round trip", "pinned", WORKLOAD_PROBE, "KiB each way"},
};

static const struct {
    const char *name;
    StrategyTraits traits;
} released_strategies[] = {{"sync", STRATEGY_SYNC},    {"stream", STRATEGY_STREAM}, {"streams", STRATEGY_STREAMS},
                           {"graph", STRATEGY_GRAPH},  {"pdl", STRATEGY_PDL},       {"graph-pdl", STRATEGY_GRAPH_PDL},
                           {"direct", STRATEGY_DIRECT}};

static void backfill_workload(WorkloadRow *workload) {
    const char *role = WORKLOAD_WORK, *topic = "", *size_axis = "";
    for (size_t i = 0; i < COUNT_OF(released_workloads); i++) {
        if (text_equal(workload->name, released_workloads[i].name) &&
            text_equal(workload->item, released_workloads[i].item) &&
            text_equal(workload->baseline, released_workloads[i].baseline)) {
            role = released_workloads[i].role;
            topic = released_workloads[i].name;
            size_axis = released_workloads[i].size_axis;
        }
    }
    text_replace(&workload->role, text_copy(role));
    text_replace(&workload->topic, text_copy(topic));
    text_replace(&workload->size_axis, text_copy(size_axis));
}

static void backfill_case(CaseRow *row, const char *baseline) {
    row->traits = STRATEGY_UNKNOWN;
    for (size_t i = 0; i < COUNT_OF(released_strategies); i++)
        if (text_equal(row->strategy, released_strategies[i].name))
            row->traits = released_strategies[i].traits;
    AUTO_FREE char *batched = text_format("%s-batched", baseline);
    bool fused = text_equal(row->variant, "fused") ||
                 (text_equal(row->workload, "matmul-chain") && text_equal(row->variant, "cooperative"));
    row->traits |= (fused ? TRAIT_FUSED : 0) | (text_equal(row->variant, batched) ? TRAIT_BATCHED : 0);
    text_replace(&row->parameters, text_copy(key_parameters(row->key)));
    row->wrong = row->reason && strncmp(row->reason, WRONG_RESULT, strlen(WRONG_RESULT)) == 0;
}

static bool has_role(const WorkloadRow *workload) {
    return workload && workload->role && *workload->role;
}

void results_backfill(Results *results) {
    FOR_EACH (row, results->cases) {
        const WorkloadRow *workload = workload_named(results, row->workload);
        if (!has_role(workload) || !row->parameters)
            backfill_case(row, workload ? workload->baseline : "");
    }
    FOR_EACH (workload, results->workloads)
        if (!has_role(workload))
            backfill_workload(workload);
}
