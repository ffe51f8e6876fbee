/* Figures that are often quoted, held against a run. */
#include "report/topics/built_in.h"

#include <math.h>

#define COMMONPLACE "Nobody's in particular: a commonplace with no known source."
#define AUTONOMYS "Autonomys, in the guide GPU Plotter at docs.autonomys.xyz."

/* A claim fails only if the whole interval lies outside it. With no figure there is no verdict. */
static const char *judge(Estimate value, double least, double most) {
    return isnan(value.centre)  ? NULL
           : isnan(value.low)   ? "too few processes"
           : value.high < least ? "less here"
           : value.low > most   ? "more here"
                                : "consistent";
}

/* A figure that is quoted as a whole number stands for all that round to it. */
static const char *judge_whole(Estimate value, double quoted) {
    return judge(value, quoted - 0.5, quoted + 0.5);
}

static const char *agree(const char *one, const char *other) {
    return !one ? other : !other || text_equal(one, other) ? one : "depends";
}

static Claim launch_claim(const Report *report) {
    Estimate stream = item_time(report->results, empty_line(report->results, STRATEGY_STREAM, false));
    Estimate sync = item_time(report->results, empty_line(report->results, STRATEGY_SYNC, false));
    Strings parts = {0};
    add_time(&parts, stream, "in a stream");
    add_time(&parts, sync, "with a wait after each");
    return (Claim){"A launch costs 20 µs (said of the V100)",
                   "Groundy, in Every CUDA Kernel Pays a Launch Tax at groundy.com, which credits NVIDIA.",
                   phrase("%s.", joined_text(&parts, "; ")),
                   agree(judge_whole(in_microseconds(stream), 20), judge_whole(in_microseconds(sync), 20))};
}

/* The least and the most that one change gains, over the groups that have both cases. */
typedef struct {
    Estimate gains[2];
    const char *places[2];
} Extremes;

static void widen(Extremes *extremes, Estimate gain, const char *place) {
    for (int most = 0; most < 2 && !isnan(gain.centre); most++) {
        if (!extremes->places[most] || (gain.centre > extremes->gains[most].centre) == most) {
            extremes->gains[most] = gain;
            extremes->places[most] = place;
        }
    }
}

/* Over the better of one stream and several, so that a graph gets no credit for overlap that streams give too. */
static Estimate graph_gain(const Results *results, const Group *group) {
    long stream = group_baseline(results, group, STRATEGY_STREAM);
    long streams = group_baseline(results, group, STRATEGY_STREAMS);
    return speedup(results, item_time(results, streams).centre < item_time(results, stream).centre ? streams : stream,
                   group_baseline(results, group, STRATEGY_GRAPH));
}

/* Over the plain call under the same strategy, so that batching gets no credit for a graph. */
static Estimate batching_gain(const Results *results, const Group *group) {
    long fastest = group_fastest_with(results, group, TRAIT_BATCHED),
         plain = with_strategy(results, fastest, STRATEGY_STREAM);
    long batched = plain < 0 ? fastest : plain;
    return speedup(results, with_variant(results, batched, group->workload->baseline), batched);
}

static void widen_over(Extremes *extremes, const Report *report, const WorkloadRow *workload,
                       Estimate (*gain)(const Results *, const Group *)) {
    AUTO_GROUPS Groups groups = groups_of(report->results, workload);
    FOR_EACH (group, groups)
        widen(extremes, gain(report->results, group),
              phrase("%s at %s", workload->name, parameters_text(group->parameters)));
}

static Estimate percent_saved(Estimate gain) {
    return (Estimate){100 - 100 / gain.centre, 100 - 100 / gain.low, 100 - 100 / gain.high};
}

static Estimate percent_faster(Estimate gain) {
    return (Estimate){100 * gain.centre - 100, 100 * gain.low - 100, 100 * gain.high - 100};
}

static const char *extremes_text(const Extremes *extremes, Estimate (*percent)(Estimate)) {
    const char *ends[2];
    for (int most = 0; most < 2; most++)
        ends[most] = phrase("%s for %s", percent_text(percent(extremes->gains[most])), extremes->places[most]);
    return extremes->places[0] == extremes->places[1] ? ends[0] : phrase("from %s; up to %s", ends[0], ends[1]);
}

static Claim saving_claim(const Report *report) {
    Extremes graphs = {0}, batches = {0}, both = {0};
    FOR_EACH (workload, report->results->workloads) {
        if (is_real_work(workload)) {
            widen_over(&graphs, report, workload, graph_gain);
            widen_over(&batches, report, workload, batching_gain);
        }
    }
    Claim claim = {"Graphs or batching save up to 30%", COMMONPLACE};
    Strings parts = {0};
    if (graphs.places[1]) {
        widen(&both, graphs.gains[1], "");
        PUSH(parts, text_format("Time saved by a graph, against the better of stream and streams: %s.",
                                extremes_text(&graphs, percent_saved)));
    }
    if (batches.places[1]) {
        widen(&both, batches.gains[1], "");
        PUSH(parts, text_format("Time saved by a batched call, against plain ones under the same strategy: %s.",
                                extremes_text(&batches, percent_saved)));
    }
    if (!both.places[1])
        return claim;
    claim.measured = joined_text(&parts, " ");
    claim.verdict = judge_whole(percent_saved(both.gains[1]), 30);
    return claim;
}

static Claim cnn_claim(const Report *report) {
    Claim claim = {"CNN training gets 18% faster", COMMONPLACE};
    Extremes graphs = {0};
    widen_over(&graphs, report, workload_about(report->results, "cnn"), graph_gain);
    if (!graphs.places[0])
        return claim;
    claim.measured = phrase("More LeNet-5 steps a second, as a graph: %s.", extremes_text(&graphs, percent_faster));
    claim.verdict =
        agree(judge_whole(percent_faster(graphs.gains[0]), 18), judge_whole(percent_faster(graphs.gains[1]), 18));
    return claim;
}

static Claim architecture_claim(const Report *report) {
    const Results *results = report->results;
    long native = first_case(results, workload_about(results, "cold"), "native"),
         ptx = with_variant(results, native, "ptx-warm");
    Estimate gain =
        sample_ratio(results, ptx < 0 ? with_variant(results, native, "ptx-cold") : ptx, "kernel", native, "kernel");
    return (Claim){"Naming the architecture gives 10 to 15%", COMMONPLACE,
                   phrase("For one kernel, native code %s PTX that the driver compiled.", comparison_text(gain)),
                   gain.low <= 1 && gain.high >= 1.1 ? "too noisy to say" : judge(percent_faster(gain), 10, 15)};
}

static Claim gpu_sector_claim(const Report *report) {
    Estimate sector = sector_time(report->results, false);
    const char *verdict = judge(sector, 0, 5e9);
    return (Claim){
        "An Autonomys sector takes under 5 s on a GPU", AUTONOMYS,
        phrase("%s for 1,000 records at the best rate, without assembly and checksums.", time_range_text(sector)),
        sector.high < 5e9 ? "holds for the records" : verdict};
}

/* One core is measured. That all cores together are as many times as fast is only a bound. */
static Claim cpu_sector_claim(const Report *report) {
    static const double limit_ns = 120e9;
    Estimate sector = sector_time(report->results, true);
    double cores = fmax(1, strtod(facts_get(&report->results->machine, "cpu_count"), NULL));
    return (Claim){"An Autonomys sector takes under 2 minutes on a CPU", AUTONOMYS,
                   phrase("%s for 1,000 records on one core, so at best %s on this machine's %.0f.",
                          time_range_text(sector), time_text(sector.centre / cores), cores),
                   sector.high < limit_ns           ? "holds for the records"
                   : sector.low / cores <= limit_ns ? "possible; not timed on all cores"
                                                    : judge(sector, 0, limit_ns)};
}

Claims claims_of(const Report *report) {
    static Claim (*const makers[])(const Report *) = {launch_claim,       saving_claim,     cnn_claim,
                                                      architecture_claim, gpu_sector_claim, cpu_sector_claim};
    Claims claims = {0};
    for (size_t i = 0; i < COUNT_OF(makers); i++)
        PUSH(claims, makers[i](report));
    return claims;
}
