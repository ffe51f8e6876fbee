#include "profile/model/prediction.h"

#include "analysis/method.h"
#include "profile/model/inside_graphs.h"
#include "profile/model/tracer_cost.h"

#include <math.h>

/* The allowance around the model, for one stream and for several. */
static const double ONE_STREAM_ERROR = 0.07, STREAMS_ERROR = 0.12;

/* What a copy or fill may add where the graph changes engines; and how much more than usual the tracer may lengthen a
 * kernel of many blocks. */
static const double COPY_NODE_NS = 2000, WIDE_KERNEL_NS = 100;

/* A pass of a graph's `while` node on Hopper. */
static const double CONDITIONAL_NODE_NS = 4600;

/* A program's round trips may be this much cheaper than the one measured, on another core or at another moment. */
static const double CHEAPEST_TRIP = 0.8;

/* A graph that nothing waits for takes in enough steps for its own launch to be this small a part of it. */
static const double LAUNCH_SHARE = 0.05;

/* A pause is too long to be a framework preparing a launch if it is beyond both of the first two, or the third. */
static const double LONG_PAUSE_NS = 50000, LONG_PAUSE_RATIO = 10, CERTAIN_PAUSE_NS = 1000000;

/* A framework's way to its first launch takes up to so many of its mean pauses, and is captured with that launch. */
static const double LEAD_IN_PAUSES = 10;

/* Part of a pause at a step's edge prepares the next launch, and goes with that. This share is sure to stay. */
static const double LEAST_STAYING = 0.75;

/* What a node or a round trip may cost on an unknown machine, against the recorded one. These are allowances: a newer
 * GPU has little left to save, and an older one or a slower host may need much more. */
static const double LEAST_COST = 0.5, MOST_COST = 3;

/* No tracer's clock is coarser. */
static const double MOST_RESOLUTION_NS = 1000;

/* A trace from elsewhere may have only the recorded costs, and a coarse clock. */
static Estimate widen_for_import(Estimate graph_ns, const Results *results, const Costs *costs, double nodes,
                                 double trips_ns) {
    if (costs->recorded) {
        double costs_ns = nodes * costs->empty_node_ns + trips_ns;
        graph_ns.low = fmax(graph_ns.low - (1 - LEAST_COST) * costs_ns, LEAST_COST * graph_ns.low);
        graph_ns.high += (MOST_COST - 1) * costs_ns;
    }
    /* A duration that was rounded down lost half a tick on average. */
    double tick_ns = fmin(fmax(strtod(facts_get(&results->run, "resolution_ns"), NULL), 0), MOST_RESOLUTION_NS);
    graph_ns.centre += nodes * tick_ns / 2;
    graph_ns.high += nodes * tick_ns;
    return graph_ns;
}

/* Traced durations overstate the very shortest kernels, so the gap shrinks towards that of an empty one. */
double node_ns(const Costs *costs, const TypicalRow *operation) {
    double duration_ns = (double)operation->duration_ns, empty_gap_ns = costs->empty_node_ns - costs->empty_trace_ns;
    double work = (duration_ns - costs->empty_trace_ns) / fmax(costs->small_trace_ns - costs->empty_trace_ns, 1);
    return fmax(duration_ns + empty_gap_ns + fmin(fmax(work, 0), 1) * (costs->gap_ns - empty_gap_ns),
                costs->empty_node_ns);
}

typedef struct {
    int64_t stream;
    double ns;
} Node;

ORDER_BY(compare_streams, Node, stream)

typedef struct {
    double longest_ns, serial_ns; /* of one stream's nodes; of all in a line */
    double count, copies;
    size_t streams;
} Nodes;

static double durations_ns(Step step) {
    double ns = 0;
    FOR_EACH (row, step)
        ns += is_operation(row) ? (double)row->duration_ns : 0;
    return ns;
}

static Nodes add_up_nodes(Step step, const Costs *costs, double busy_ns) {
    AUTO_FREE ARRAY(Node) nodes = {0};
    Nodes sum = {0};
    double stream_ns = 0;
    FOR_EACH (row, step) {
        if (!is_operation(row))
            continue;
        PUSH(nodes, (Node){row->stream, node_ns(costs, row)});
        sum.count++;
        sum.copies += !is_kernel(row);
    }
    SORT(nodes, compare_streams);
    FOR_EACH (node, nodes) {
        bool new_stream = node == nodes.items || node->stream != node[-1].stream;
        sum.streams += new_stream;
        stream_ns = (new_stream ? 0 : stream_ns) + node->ns;
        sum.longest_ns = fmax(sum.longest_ns, stream_ns);
        sum.serial_ns += node->ns;
    }
    /* What overlapped in the trace, across streams or under PDL, does so in the graph too. */
    sum.serial_ns -= fmax(durations_ns(step) - busy_ns, 0);
    sum.longest_ns = fmin(sum.longest_ns, sum.serial_ns);
    return sum;
}

/* Waits between kernels must go. Those before the first and after the last stay, as a round trip each. */
static int round_trips(Step step) {
    KernelSpan span = kernel_span(step);
    bool before = false, after = false, between = false;
    for (size_t i = 0; i < step.count; i++)
        *(i < span.first ? &before : i > span.last ? &after : &between) |= is_wait(&step.items[i]);
    return before + after + (between && !before && !after);
}

/* Where the host waits between two kernels, it may be deciding something that a graph needs a conditional node for. */
static double possible_conditions(Step step) {
    double count = 0;
    bool started = false, waited = false;
    FOR_EACH (row, step) {
        waited |= started && is_wait(row);
        if (is_kernel(row)) {
            count += waited;
            started = true;
            waited = false;
        }
    }
    return count;
}

/* What a node saves against the costs, which are those after several streams. The low end
 * does without the gain of one stream, since warming up in a second is enough to lose it. Where that gain was not
 * measured, the kind of node that the costs' run did not time may differ from the other by any likely price. */
static Estimate node_saving(const Costs *costs, bool one_stream) {
    double likely_ns = one_stream ? costs->one_stream_ns : 0;
    if (costs->one_stream_measured)
        return (Estimate){likely_ns, 0, likely_ns};
    if (costs->one_stream_ns > 0)
        return (Estimate){likely_ns, costs->one_stream_ns - MOST_STREAMS_PRICE_NS, costs->one_stream_ns};
    return (Estimate){0, 0, one_stream ? MOST_STREAMS_PRICE_NS : 0};
}

/* So many nodes in a line. */
static double work_ns(double durations, double operations, const Costs *costs) {
    return fmax(durations + operations * fmax(costs->gap_ns, 0), 1);
}

typedef ARRAY(TypicalRow) Rows;

/* A replay whose true time is known needs no model, and stands as one kernel. Adds its gaps to the busy time. */
static Rows with_replays_joined(const Results *results, long case_row, double *busy_ns) {
    AUTO(inside_graphs_free) InsideGraphs inside = inside_graphs(results, case_row);
    Rows rows = {0};
    for (size_t first = 0, end; first < inside.step.count; first = end) {
        PUSH(rows, inside.step.items[first]);
        end = first + 1;
        if (!inside.is_true || !LAST(rows)->in_graph)
            continue;
        end = replay_end(inside.step, first);
        LAST(rows)->duration_ns = llround(replay_ns(inside.step, first, end));
    }
    *busy_ns += inside.is_true ? inside.gaps_ns : 0;
    return rows;
}

/* A graph lies between its longest stream and all streams in a line. The busier the GPU was in the trace, the less
 * overlap is left to gain. Streams that do more than fork and join may hold each other up. */
static void predict_graph(const Results *results, long case_row, const Costs *costs, Prediction *prediction) {
    Step step = step_of_case(results, case_row);
    double busy_ns = sample_value(results, case_row, "step_busy");
    AUTO_FREE Rows joined = with_replays_joined(results, case_row, &busy_ns);
    Nodes nodes = add_up_nodes((Step){joined.items, joined.count}, costs, busy_ns);
    double weight = busy_ns / sample_value(results, case_row, "step");
    if (sample_value(results, case_row, "stream_waits") > 2 * (double)nodes.streams)
        weight = fmax(weight, 0.5);
    /* Once all was launched, the GPU set its own pace. */
    double least_ns =
        fmin(fmax(nodes.longest_ns, busy_ns - sample_value(results, case_row, "step_issuing")), nodes.serial_ns);
    double likely_ns = fmax(pow(nodes.longest_ns, 1 - weight) * pow(nodes.serial_ns, weight), least_ns);
    bool one_stream = nodes.streams == 1 && sample_value(results, case_row, "busy_streams") <= 1;
    Estimate saving_ns = scaled(node_saving(costs, one_stream), nodes.count);
    double most_ns = nodes.serial_ns - saving_ns.low, error = nodes.streams == 1 ? ONE_STREAM_ERROR : STREAMS_ERROR;
    likely_ns -= fmin(saving_ns.centre, least_ns / 2);
    least_ns -= fmin(saving_ns.high, least_ns / 2);
    double in_line = nodes.count / (double)nodes.streams;
    double if_empty_ns = fmin(in_line * costs->empty_node_ns - saving_ns.high, least_ns);
    least_ns = fmax(fmax(least_ns * (1 - error) - in_line * WIDE_KERNEL_NS, if_empty_ns * (1 - error)), 0);
    /* What the mean step has beyond the typical one may overlap nothing. */
    double typical_ns = work_ns(durations_ns(step), sample_value(results, case_row, "operations"), costs),
           operations = mean_value(results, case_row, "operations"),
           mean_ns = work_ns(mean_value(results, case_row, "durations"), operations, costs),
           scale = mean_ns / typical_ns;
    least_ns *= scale;
    likely_ns = fmax(likely_ns * scale, likely_ns + mean_ns - typical_ns);
    most_ns = fmax(most_ns * scale, most_ns + mean_ns - typical_ns);
    double trips_ns = mean_value(results, case_row, "round_trips") * costs->round_trip_ns;
    prediction->streams = nodes.streams;
    prediction->steps_a_graph = round_trips(step) ? 1 : ceil(costs->launch_ns / LAUNCH_SHARE / fmax(likely_ns, 1));
    double launch_ns = round_trips(step) ? 0 : costs->launch_ns / prediction->steps_a_graph;
    prediction->graph_ns = (Estimate){likely_ns + trips_ns, least_ns + trips_ns * CHEAPEST_TRIP,
                                      (most_ns + trips_ns + launch_ns) * (1 + error) + nodes.copies * COPY_NODE_NS +
                                          mean_value(results, case_row, "conditions") * CONDITIONAL_NODE_NS};
    prediction->graph_ns = widen_for_import(prediction->graph_ns, results, costs, operations, trips_ns);
}

static bool starts_with_upload(Step step, char *const *names) {
    for (const TypicalRow *row = step.items; row < step.items + step.count && !is_kernel(row); row++)
        if (spool_is_upload(names[row->name]))
            return true;
    return false;
}

static double lead_in_ns(Step step) {
    double sum_ns = 0, count = 0;
    for (const TypicalRow *row = step.items + 1; row < step.items + step.count; row++) {
        if (row->call_ns > 0 && !is_wait(row - 1) && !is_wait(row) && (double)row->pause_ns <= CERTAIN_PAUSE_NS) {
            sum_ns += (double)row->pause_ns;
            count++;
        }
    }
    return count > LEAD_IN_PAUSES ? LEAD_IN_PAUSES * sum_ns / count : 0;
}

static double usual_pause_ns(Step step) {
    Numbers pauses = {0};
    for (size_t i = 1; i < step.count; i++)
        if (step.items[i].call_ns > 0 && !is_wait(&step.items[i - 1]))
            PUSH(pauses, (double)step.items[i].pause_ns);
    return fmax(take_median(&pauses), 0);
}

bool is_at_edge(Step step, const TypicalRow *row, char *const *names) {
    return row == step.items || is_wait(row - 1) || is_wait(row) || spool_is_upload(names[row->name]);
}

double long_pause_ns(Step step) {
    return fmax(LONG_PAUSE_NS, LONG_PAUSE_RATIO * usual_pause_ns(step));
}

/* Host code between launches goes with them. Code that follows a wait, prepares an upload or runs for long is the
 * program's work. A thread that loads data may hold up the host anywhere in a step, and a faster step may come to wait
 * for it. */
static void add_host_code(StepTerms *sums, Step step, char *const *names) {
    double usual_ns = usual_pause_ns(step), long_ns = long_pause_ns(step);
    bool uploads = starts_with_upload(step, names);
    double leading_ns = uploads ? usual_ns : fmax(lead_in_ns(step), usual_ns);
    Estimate *stays = &sums->host_ns;
    FOR_EACH (row, step) {
        double pause_ns = (double)row->pause_ns;
        bool at_edge = is_at_edge(step, row, names), is_long = pause_ns > long_ns;
        bool certain = pause_ns > CERTAIN_PAUSE_NS,
             likely = certain || (at_edge && is_long && pause_ns > 2 * leading_ns);
        stays->low += certain ? pause_ns : likely ? LEAST_STAYING * pause_ns : 0;
        stays->centre += likely ? pause_ns : 0;
        stays->high += likely || (uploads && is_long) ? pause_ns : at_edge ? fmax(pause_ns - leading_ns, 0) : 0;
    }
}

void terms_add(StepTerms *sums, Step step, char *const *names) {
    sums->steps++;
    if (!step.count)
        return;
    sums->durations_ns += durations_ns(step);
    sums->round_trips += round_trips(step);
    sums->conditions += possible_conditions(step);
    add_host_code(sums, step, names);
}

static void store_estimate(Results *results, long case_row, const char *metric, Estimate estimate, const char *unit) {
    add_sample(results, case_row, metric, estimate.centre, unit);
    add_sample(results, case_row, phrase("%s_low", metric), estimate.low, unit);
    add_sample(results, case_row, phrase("%s_high", metric), estimate.high, unit);
}

void terms_store(const StepTerms *sums, Results *results, long case_row) {
    store_estimate(results, case_row, "mean_staying", scaled(sums->host_ns, 1 / sums->steps), "ns");
    add_mean(results, case_row, "durations", sums->durations_ns / sums->steps, "ns");
    add_mean(results, case_row, "round_trips", sums->round_trips / sums->steps, "a step");
    add_mean(results, case_row, "conditions", sums->conditions / sums->steps, "a step");
}

/* Unless it waits for the last kernel before it prepares an upload, the host does its own work while the graph runs. */
static Estimate add_host(Step step, char *const *names, Estimate graph, Estimate host) {
    size_t i = kernel_span(step).last;
    while (i < step.count && !is_wait(&step.items[i]) && !spool_is_upload(names[step.items[i].name]))
        i++;
    double low_ns = i < step.count && is_wait(&step.items[i]) ? graph.low + host.low : fmax(graph.low, host.low);
    return (Estimate){graph.centre + host.centre, low_ns, graph.high + host.high};
}

/* Errors with unrelated causes add as the sides of a right triangle do. Bounds add in full. */
Estimate speedup_to(const Prediction *prediction, Estimate step_ns) {
    Estimate above = prediction->eager_ns, below = step_ns;
    double likely = above.centre / below.centre;
    if (prediction->is_bounded)
        return (Estimate){likely, above.low / below.high, above.high / below.low};
    return (Estimate){likely, likely / exp(hypot(log(above.centre / above.low), log(below.high / below.centre))),
                      likely * exp(hypot(log(above.high / above.centre), log(below.centre / below.low)))};
}

/* Capture runs the step's host code once more, with nothing to show for it. */
static double break_even(double setup_ns, double steps, double eager_ns, double replay_ns) {
    return eager_ns <= replay_ns ? INFINITY : ceil(steps * (setup_ns + eager_ns) / (eager_ns - replay_ns));
}

Reason predict(const Results *results, long case_row, Prediction *prediction) {
    Costs costs = costs_of(results);
    Step step = step_of_case(results, case_row);
    if (stored_reason(results, case_row) != REASON_NONE)
        return stored_reason(results, case_row);
    if (!(mean_value(results, case_row, "step") > 0) || !step.count)
        return REASON_NO_STEP;
    if (sample_value(results, case_row, "in_conditionals") > 0)
        return REASON_CONDITIONALS;
    if (!costs_known(&costs))
        return REASON_NO_COSTS;
    *prediction =
        (Prediction){.host_ns = {mean_value(results, case_row, "staying"), mean_value(results, case_row, "staying_low"),
                                 mean_value(results, case_row, "staying_high")}};
    predict_graph(results, case_row, &costs, prediction);
    double unexplained_ns = fmax(mean_value(results, case_row, "step_unexplained"), 0);
    /* The work of other threads shares the GPU, and may or may not overlap. */
    double others_ns = fmax(mean_value(results, case_row, "step_busy") - mean_value(results, case_row, "durations"), 0);
    Estimate graph = prediction->graph_ns;
    graph = (Estimate){graph.centre + others_ns, graph.low, graph.high * (1 + others_ns / fmax(durations_ns(step), 1))};
    Estimate best = add_host(step, results->names.items, graph, prediction->host_ns);
    prediction->replay_ns =
        (Estimate){best.centre + unexplained_ns, best.low + unexplained_ns, best.high + unexplained_ns};
    KernelSpan span = kernel_span(step);
    prediction->is_graph = span.first < step.count;
    for (size_t i = span.first; i <= span.last; i++)
        prediction->is_graph =
            prediction->is_graph && step.items[i].in_graph && (i == span.first || !step.items[i].call_ns);
    Estimate replay = prediction->replay_ns;
    double known_ns = sample_value(results, case_row, "step_untraced");
    Estimate eager = known_ns > 0
                         ? (Estimate){known_ns, known_ns, known_ns}
                         : estimate_untraced(results, case_row, &costs, replay.centre, prediction->host_ns.centre);
    prediction->eager_ns = eager;
    prediction->is_bounded = !(known_ns > 0) && !tracer_was_lean(results);
    prediction->speedup = speedup_to(prediction, replay);
    Estimate at_best = speedup_to(prediction, best);
    bool withheld = !prediction->is_graph && gains_nothing(prediction->speedup) && at_best.low >= WORTHWHILE;
    double setup_ns = costs.setup_ns * sample_value(results, case_row, "operations"), steps = prediction->steps_a_graph;
    prediction->break_even = (Estimate){break_even(setup_ns, steps, eager.centre, replay.centre),
                                        break_even(setup_ns, steps, eager.high, replay.low),
                                        break_even(setup_ns, steps, eager.low, replay.high)};
    return withheld ? REASON_UNEXPLAINED : REASON_NONE;
}

void prediction_store(Results *results, const Costs *costs, const char *gpu) {
    if (*gpu && !text_equal(facts_get(&results->machine, "gpu"), gpu)) {
        facts_set(&results->run, COSTS_GPU_FACT, gpu);
        add_analysis_note(results, text_format("the costs are from another GPU, %s", gpu));
    }
    costs_store(costs, results);
    for (long i = 0; i < (long)results->cases.count; i++) {
        Prediction p = {0};
        if (predict(results, i, &p) != REASON_NONE || p.is_graph)
            continue;
        store_estimate(results, i, "predicted_graph", p.graph_ns, "ns");
        store_estimate(results, i, "predicted_replay", p.replay_ns, "ns");
        store_estimate(results, i, "predicted_untraced", p.eager_ns, "ns");
        store_estimate(results, i, "predicted_speedup", p.speedup, "");
        store_estimate(results, i, "predicted_break_even", p.break_even, "steps");
    }
}
