/* The names and layout of what a profile keeps in /samples and /typical. */
#include "profile/stored.h"

#include "analysis/sites.h"

#include <math.h>

const char *const step_metrics[SHARE_COUNT] = {"step_busy", "step_launching", "step_waiting",
                                               "step_host", "step_cuda",      "step_unexplained"};
const char *const trace_metrics[SHARE_COUNT] = {"trace_busy", "trace_launching", "trace_waiting",
                                                "trace_host", "trace_cuda",      "trace_unexplained"};

const char *const frame_kinds[SPOOL_FRAME_KINDS] = {USERS_FRAME, LIBRARYS_FRAME, MODULE_FRAME};

void add_sample(Results *results, long case_row, const char *metric, double value, const char *unit) {
    if (isfinite(value))
        PUSH(results->samples,
             (SampleRow){(int32_t)case_row, (int32_t)case_row, text_copy(metric), value, text_copy(unit)});
}

void add_mean(Results *results, long case_row, const char *metric, double value, const char *unit) {
    add_sample(results, case_row, phrase("mean_%s", metric), value, unit);
}

double mean_value(const Results *results, long case_row, const char *metric) {
    return sample_value(results, case_row, phrase("mean_%s", metric));
}

const SummaryRow *summary_of(const Results *results, long case_row) {
    static const SummaryRow none;
    FOR_EACH (row, results->summary)
        if (row->case_row == case_row)
            return row;
    return &none;
}

const PlaceRow *whole_place(const Results *results, long case_row) {
    FOR_EACH (row, results->places)
        if (row->case_row == case_row && row->depth == 0)
            return row;
    return NULL;
}

const ReasonName reasons[REASON_COUNT] = {
    [REASON_TRACER] = {"tracer"},
    [REASON_LOST] = {"lost-records", "the step has launches whose work is missing from the trace"},
    [REASON_STACKS] =
        {"stacks", "the run is so short that taking stacks slowed its steps; run more of them, or give --no-stacks"},
    [REASON_NO_STEP] = {"no-step", "no repeating step explains the trace"},
    [REASON_NO_COSTS] = {"no-costs", "the launch costs are unknown"},
    [REASON_CONDITIONALS] = {"conditional-nodes", "the work of a graph's conditional nodes is not in the step"},
    [REASON_UNEXPLAINED] = {"unexplained"}};

Reason stored_reason(const Results *results, long case_row) {
    double code = sample_value(results, case_row, "no_verdict");
    return code >= REASON_TRACER && code <= REASON_STACKS ? (Reason)code : REASON_NONE;
}

void withhold_verdict(Results *results, long case_row, Reason reason) {
    if (stored_reason(results, case_row) != REASON_NONE)
        return;
    add_sample(results, case_row, "no_verdict", reason, "");
    if (reasons[reason].words)
        text_replace(&results->cases.items[case_row].reason, text_copy(reasons[reason].words));
}

const SignName hazard_signs[SIGN_COUNT] = {[SIGN_REAL] = {"real", HAZARD_VALUE},
                                           [SIGN_WHOLE] = {"whole", HAZARD_VALUE},
                                           [SIGN_SIZES] = {"sizes", HAZARD_SHAPE},
                                           [SIGN_GROWS] = {"grows", HAZARD_SHAPE},
                                           [SIGN_SIZES_FROM_DATA] = {"sizes-from-data", HAZARD_SHAPE},
                                           [SIGN_LAST_SIZES] = {"last-sizes", HAZARD_SHAPE},
                                           [SIGN_FORMS] = {"forms", HAZARD_SHAPE},
                                           [SIGN_WALKS] = {"walks", HAZARD_ADDRESS},
                                           [SIGN_FRESH] = {"fresh", HAZARD_ADDRESS},
                                           [SIGN_ALTERNATES] = {"alternates", HAZARD_ADDRESS},
                                           [SIGN_UPLOAD] = {"upload", HAZARD_ADDRESS},
                                           [SIGN_SEQUENCE] = {"sequence", HAZARD_SEQUENCE},
                                           [SIGN_THREADS] = {"threads", HAZARD_THREADS}};

HazardSign sign_of_row(const HazardRow *row) {
    HazardSign sign = 0;
    while (sign < SIGN_COUNT && !text_equal(row->sign, hazard_signs[sign].id))
        sign++;
    return sign;
}

void push_hazard(Results *results, HazardRow row) {
    row.sign = text_copy(row.sign);
    row.operation = text_copy(row.operation);
    PUSH(results->hazards, row);
}

void mark_analysis_note(Results *results, size_t row) {
    AUTO_FREE char *rows = text_format("%s[%zu]", facts_get(&results->run, ANALYSIS_NOTES_FACT), row);
    facts_set(&results->run, ANALYSIS_NOTES_FACT, rows);
}

void add_analysis_note(Results *results, char *text) {
    mark_analysis_note(results, strings_intern(&results->notes, text));
    free(text);
}

bool is_analysis_note(const Results *results, size_t row) {
    return strstr(facts_get(&results->run, ANALYSIS_NOTES_FACT), phrase("[%zu]", row));
}

Step step_of_case(const Results *results, long case_row) {
    Step step = {0};
    FOR_EACH (row, results->typical) {
        if (row->case_row == case_row && !step.count)
            step.items = row;
        step.count += row->case_row == case_row;
    }
    return step;
}

KernelSpan kernel_span(Step step) {
    KernelSpan span = {step.count, 0};
    for (size_t i = 0; i < step.count; i++) {
        if (is_kernel(&step.items[i]))
            span = (KernelSpan){span.first < i ? span.first : i, i};
    }
    return span;
}

OutsideGraphs outside_graphs(Step step) {
    OutsideGraphs outside = {0};
    FOR_EACH (row, step) {
        if (row->in_graph) {
            outside.graphs += row->call_ns > 0 || row == step.items || !row[-1].in_graph;
            outside.nodes++;
        } else if (is_operation(row)) {
            outside.operations++;
            outside.ns += (double)row->duration_ns;
        }
    }
    return outside;
}

double graph_gaps_ns(const Results *results, long case_row) {
    return fmin(fmax(sample_value(results, case_row, GRAPH_GAPS_METRIC), 0),
                mean_value(results, case_row, "step_launching"));
}

/* Sets `index` to the first of a table's rows that is not before that graph of that case. */
#define FIND_GRAPH(index, table, node)                                       \
    for (size_t end = (table).count; (index) < end;) {                       \
        size_t middle = ((index) + end) / 2;                                 \
        int order = ORDER((table).items[middle].case_row, (node)->case_row); \
        if (order ? order < 0 : (table).items[middle].graph < (node)->graph) \
            (index) = middle + 1;                                            \
        else                                                                 \
            end = middle;                                                    \
    }
#define IS_OF_GRAPH(index, table, node)                                              \
    ((index) < (table).count && (table).items[index].case_row == (node)->case_row && \
     (table).items[index].graph == (node)->graph)

const GraphRow *graph_of_row(const Results *results, const TypicalRow *node) {
    size_t index = 0;
    FIND_GRAPH(index, results->graphs, node)
    return IS_OF_GRAPH(index, results->graphs, node) ? &results->graphs.items[index] : NULL;
}

const EdgeRow *edges_of_row(const Results *results, const TypicalRow *node, size_t *count) {
    size_t first = 0;
    FIND_GRAPH(first, results->edges, node)
    for (*count = 0; IS_OF_GRAPH(first + *count, results->edges, node);)
        ++*count;
    return *count ? &results->edges.items[first] : NULL;
}

static const char *loop_metric(size_t index, const char *field) {
    return phrase("loop_%zu_%s", index + 1, field);
}

void loop_store(Results *results, long case_row, size_t index, LoopFigures loop) {
    add_sample(results, case_row, loop_metric(index, "operations"), loop.operations, "");
    add_sample(results, case_row, loop_metric(index, "repeats"), loop.repeats, "");
    add_sample(results, case_row, loop_metric(index, "share"), loop.share, "");
    add_sample(results, case_row, loop_metric(index, "parent"), loop.parent, "");
}

bool loop_read(const Results *results, long case_row, size_t index, LoopFigures *loop) {
    double parent = sample_value(results, case_row, loop_metric(index, "parent"));
    *loop = (LoopFigures){sample_value(results, case_row, loop_metric(index, "operations")),
                          sample_value(results, case_row, loop_metric(index, "repeats")),
                          sample_value(results, case_row, loop_metric(index, "share")),
                          (int)fmin(fmax(parent, -1), (double)index - 1)};
    return loop->repeats > 0;
}
