#include "run/trace_join.h"

#include "analysis/summary.h"

#include <stdio.h>
#include <sys/param.h>

/* A range encloses its round closely, so a large difference means that the tracer's wall clock was set meanwhile. */
enum { CLOCK_STEP_NS = 100000000 };

typedef struct {
    const WorkerTrace *trace;
    Results *results;
    int32_t process;
    uint64_t epoch_ns;
    int32_t *name_rows; /* for each of the spool's names, or -1 until it is used */
} Join;

typedef struct {
    const SpoolRecord *operation, *call;
} Match;

typedef ARRAY(Match) Matches;

static int compare_starts(const void *a, const void *b) {
    const SpoolRecord *x = a, *y = b;
    return x->start_ns != y->start_ns ? ORDER(x->start_ns, y->start_ns) : ORDER(y->end_ns, x->end_ns);
}

/* The order of issue. Nodes of a graph share a correlation ID, and are numbered as they were captured. */
static int compare_issue_order(const void *a, const void *b) {
    const SpoolRecord *x = a, *y = b;
    if (x->correlation != y->correlation)
        return ORDER(x->correlation, y->correlation);
    return x->id != y->id ? ORDER(x->id, y->id) : compare_starts(a, b);
}

static int compare_matches(const void *a, const void *b) {
    return ORDER(((const Match *)a)->operation, ((const Match *)b)->operation);
}

static int compare_match_starts(const void *a, const void *b) {
    return compare_starts(((const Match *)a)->operation, ((const Match *)b)->operation);
}

/* The calls of several threads mix in no fixed order. Their lanes' streams are numbered in the order of the lanes. */
static int compare_match_streams(const void *a, const void *b) {
    const SpoolRecord *x = ((const Match *)a)->operation, *y = ((const Match *)b)->operation;
    return x->place != y->place ? ORDER(x->place, y->place) : compare_matches(a, b);
}

/* A loop in a graph runs the same node again, so only time can order its records. Such a plan has one lane. */
static bool has_loop(const Match *matches, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const SpoolRecord *a = matches[i].operation, *b = matches[i ? i - 1 : 0].operation;
        if (!a->correlation || (i && a->id && a->id == b->id && a->correlation == b->correlation))
            return true;
    }
    return false;
}

static int compare_rounds(const void *a, const void *b) {
    const RoundRange *x = a, *y = b;
    return x->case_index != y->case_index ? ORDER(x->case_index, y->case_index) : ORDER(x->round, y->round);
}

/* The first of the sorted records that does not come before `key`. */
static size_t lower_bound(const SpoolRecords *records, SpoolRecord key, int (*compare)(const void *, const void *)) {
    size_t low = 0, high = records->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (compare(&records->items[middle], &key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static int32_t name_row(const Join *join, const SpoolRecord *record) {
    int32_t *row = &join->name_rows[record->name];
    if (*row < 0)
        *row = (int32_t)strings_intern(&join->results->names, join->trace->spool.names.items[record->name]);
    return *row;
}

/* No process is traced for a day and a half, so a later time is as wrong as an earlier one. */
static int64_t since_epoch(const Join *join, uint64_t ns) {
    return ns - join->epoch_ns < 1ULL << 47 ? (int64_t)(ns - join->epoch_ns) : ABSENT;
}

static void add_launch(const Join *join, LaunchRow row, Match match) {
    const SpoolRecord *operation = match.operation;
    bool finished = since_epoch(join, operation->start_ns) != ABSENT &&
                    since_epoch(join, operation->end_ns) >= since_epoch(join, operation->start_ns);
    snprintf(row.kind, sizeof row.kind, "%s", spool_operation_name(operation->kind));
    row.name = name_row(join, operation);
    row.stream = operation->place;
    row.thread = match.call->place;
    row.correlation = match.call->correlation;
    row.start_ns = finished ? since_epoch(join, operation->start_ns) : ABSENT;
    row.end_ns = finished ? since_epoch(join, operation->end_ns) : ABSENT;
    row.api_start_ns = since_epoch(join, match.call->start_ns);
    row.api_end_ns = since_epoch(join, match.call->end_ns);
    PUSH(join->results->launches, row);
}

/* CUPTI gives the nodes in a loop's body no correlation ID. They belong to the graph launch of their round. */
static void match_loop_bodies(const SpoolRecords *operations, const RoundRange *range, const SpoolRecord *launch,
                              Matches *matches) {
    for (const SpoolRecord *r = operations->items; r < operations->items + operations->count && !r->correlation; r++)
        if (r->start_ns >= launch->start_ns && r->start_ns <= range->end_ns)
            PUSH(*matches, (Match){r, launch});
}

static int compare_calls(const void *a, const void *b) {
    const SpoolRecord *x = a, *y = b;
    return x->correlation != y->correlation ? ORDER(x->correlation, y->correlation) : compare_starts(a, b);
}

/* In the order of issue, with each driver call right after the runtime call that made it. */
static SpoolRecords calls_within(const SpoolRecords *all, const RoundRange *range) {
    SpoolRecords calls = {0};
    size_t at = lower_bound(all, (SpoolRecord){.start_ns = range->start_ns, .end_ns = UINT64_MAX}, compare_starts);
    for (; at < all->count && all->items[at].start_ns <= range->end_ns; at++)
        PUSH(calls, all->items[at]);
    SORT(calls, compare_calls);
    return calls;
}

/* Either sign alone may be harmless: a call may launch a graph of its own, or fork streams and join them again. */
static bool has_strays(Matches *matches, const TracedCase *traced) {
    if (matches->count <= traced->planned.count)
        return false;
    int32_t streams = 1, lanes = 1;
    SORT(*matches, compare_match_streams);
    for (size_t i = 1; i < matches->count; i++)
        streams += matches->items[i].operation->place != matches->items[i - 1].operation->place;
    FOR_EACH (launch, traced->planned)
        lanes = launch->lane < lanes ? lanes : launch->lane + 1;
    return streams > lanes;
}

static bool is_inside_runtime_call(const SpoolRecords *calls, const SpoolRecord *call) {
    return call > calls->items && call->correlation == call[-1].correlation;
}

/* They point into `calls`. */
static Matches matches_of(const Join *join, const SpoolRecords *calls, const RoundRange *range) {
    const SpoolRecords *operations = &join->trace->operations;
    Matches matches = {0};
    FOR_EACH (call, *calls) {
        if (is_inside_runtime_call(calls, call))
            continue;
        SpoolRecord key = {.correlation = call->correlation, .end_ns = UINT64_MAX};
        for (size_t at = lower_bound(operations, key, compare_issue_order);
             at < operations->count && operations->items[at].correlation == call->correlation; at++)
            PUSH(matches, (Match){&operations->items[at], call});
        if (strstr(join->trace->spool.names.items[call->name], "GraphLaunch"))
            match_loop_bodies(operations, range, call, &matches);
    }
    return matches;
}

static void join_round(const Join *join, const RoundRange *range, TracedCase *traced) {
    AUTO_FREE SpoolRecords calls = calls_within(&join->trace->calls, range);
    FOR_EACH (call, calls)
        if (!is_inside_runtime_call(&calls, call))
            PUSH(join->results->calls,
                 (CallRow){traced->case_row, join->process, (int32_t)range->round, name_row(join, call), call->place,
                           call->correlation, since_epoch(join, call->start_ns), since_epoch(join, call->end_ns)});
    AUTO_FREE Matches matches = matches_of(join, &calls, range);
    traced->strays = traced->strays || has_strays(&matches, traced);
    bool threads = join->results->cases.items[traced->case_row].traits & TRAIT_THREADS;
    SORT(matches, threads ? compare_match_streams : compare_matches);
    if (has_loop(matches.items, matches.count))
        SORT(matches, compare_match_starts);
    /* With a record missing, which step the others belong to is unknown. */
    bool whole = matches.count == traced->planned.count;
    for (size_t i = 0; i < matches.count; i++) {
        PlannedLaunch planned = whole ? traced->planned.items[i] : (PlannedLaunch){ABSENT, ABSENT};
        add_launch(join,
                   (LaunchRow){traced->case_row, join->process, (int32_t)range->round, planned.step, planned.lane},
                   matches.items[i]);
    }
}

static void check_clock(const Join *join, const RoundRange *range, const TracedCase *traced) {
    int64_t round_ns = join->results->rounds.items[traced->first_round + range->round].total_ns;
    int64_t range_ns = (int64_t)(range->end_ns - range->start_ns);
    if (range_ns < round_ns - round_ns / 100 || range_ns > round_ns + CLOCK_STEP_NS)
        strings_intern(&join->results->notes,
                       "the tracer's clock stepped during a round, so per-launch times may be wrong");
}

/* Python code has no plan, so its fullest round stands for one. Its steps are calls, which share the launches evenly if
 * they can. */
static void plan_from_trace(const Join *join, size_t index, TracedCase *traced) {
    CaseRow *row = &join->results->cases.items[traced->case_row];
    row->launches = 0;
    FOR_EACH (range, join->trace->rounds) {
        if (range->case_index != index || !range->end_ns)
            continue;
        AUTO_FREE SpoolRecords calls = calls_within(&join->trace->calls, range);
        AUTO_FREE Matches matches = matches_of(join, &calls, range);
        row->launches = MAX(row->launches, (int64_t)matches.count);
    }
    bool even = row->steps > 0 && row->launches % row->steps == 0;
    for (int64_t i = 0; i < row->launches; i++)
        PUSH(traced->planned, (PlannedLaunch){even ? (int32_t)(i * row->steps / row->launches) : ABSENT, 0});
}

static void join_case(const Join *join, size_t index, TracedCase *traced) {
    Results *results = join->results;
    if (results->cases.items[traced->case_row].launches == ABSENT)
        plan_from_trace(join, index, traced);
    SummaryRow *summary = &results->summary.items[traced->summary_row];
    size_t first_launch = results->launches.count;
    FOR_EACH (range, join->trace->rounds) {
        if (range->case_index == index && range->round < (size_t)summary->rounds && range->end_ns) {
            check_clock(join, range, traced);
            join_round(join, range, traced);
        }
    }
    size_t count = results->launches.count - first_launch;
    summarise_launches(summary, count ? results->launches.items + first_launch : NULL, count,
                       (int64_t)traced->planned.count,
                       text_equal(results->processes.items[join->process].observer, "stamps"));
}

void trace_join(WorkerTrace *trace, TracedCase *cases, size_t case_count, int32_t process, Results *results) {
    SORT(trace->calls, compare_starts);
    SORT(trace->operations, compare_issue_order);
    SORT(trace->rounds, compare_rounds);
    Join join = {trace, results, process, UINT64_MAX, allocate(trace->spool.names.count, sizeof(int32_t))};
    memset(join.name_rows, -1, trace->spool.names.count * sizeof(int32_t));
    /* A second early, so that a GPU time mapped to just before its call is kept and still not negative. */
    FOR_EACH (range, trace->rounds)
        join.epoch_ns = range->start_ns < join.epoch_ns ? range->start_ns : join.epoch_ns;
    join.epoch_ns = trace->rounds.count && join.epoch_ns > 1000000000 ? join.epoch_ns - 1000000000 : 1;
    for (size_t i = 0; i < case_count; i++)
        if (cases[i].summary_row >= 0)
            join_case(&join, i, &cases[i]);
    results->processes.items[process].epoch_ns = (int64_t)join.epoch_ns;
    results->processes.items[process].dropped = trace->spool.complete ? trace->spool.dropped : ABSENT;
    free(join.name_rows);
}
