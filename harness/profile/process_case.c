/* Turns the spool of one process into a case of the profile: finds its steps, writes every call and operation, and
 * sums them up. */
#include "profile/process_case.h"

#include "analysis/summary.h"
#include "profile/events/replay_cost.h"
#include "profile/hazards/changes.h"
#include "profile/loops/fallbacks.h"
#include "profile/loops/rebuilds.h"
#include "profile/loops/steady.h"
#include "profile/model/inside_graphs.h"
#include "profile/model/prediction.h"
#include "profile/model/untraced.h"
#include "profile/places/attribution.h"
#include "profile/places/graph_tables.h"
#include "profile/places/sightings.h"

#include <math.h>
#include <search.h>
#include <sys/param.h>

/* Sums over the whole trace, for one name. */
typedef struct {
    TypicalRow first;
    double count, duration_ns, call_ns;
} NameTotal;

/* The kernels that make a stream count as busy. */
enum { BUSY_STREAM = 100 };

enum { MOST_SPANS = 1000 };

typedef struct {
    uint32_t id;
    int64_t kernels;
} StreamUse;

typedef struct {
    Analysis *analysis;
    const Trace *trace;
    int32_t case_row;   /* and its process */
    int32_t *name_rows; /* for each of the spool's names: one more than its row, or 0 until it is used */
    NameTotal *totals;
    TypicalRows scratch;
    Attribution attribution;
    Sightings sightings;
    Changes changes;
    Rebuilds rebuilds;
    Fallbacks fallbacks;
    StepSample sample;
    SteadySteps steady;
    StepTerms terms; /* summed over the steps that are timed */
    ReplayCost replay_cost;
    double replay_cost_ns; /* that was taken out of the steps that count */
    void *streams;         /* a set of StreamUse */
    int64_t warm_up, all_steps;
    int64_t busy_streams, steps, found, in_steps, unfinished, orphans;
    Event last_wait, marked_wait; /* the latest that is numbered; and the latest at the end of the last span */
    StepMarks marks;
    double shares_ns[SHARE_COUNT], steps_ns, operations_ns;
} Process;

static int32_t name_row(const Process *process, uint32_t name) {
    if (!process->name_rows[name])
        process->name_rows[name] = analysis_name(process->analysis, process->trace->spool.names.items[name], true) + 1;
    return process->name_rows[name] - 1;
}

ORDER_BY(compare_streams, StreamUse, id)

/* Only what was measured is stored, so nodes that were laid out become their replay again. Gives the last of them. */
static const Event *join_nodes(Process *process, const Event *node, const Event *end, LaunchRow *launch) {
    strncpy(launch->kind, WHOLE_REPLAY_KIND, TAG_BYTES - 1);
    launch->node = UINT32_MAX;
    launch->name = analysis_name(process->analysis, SPOOL_WHOLE_GRAPH, true);
    for (; node + 1 < end && node[1].is_laid_out && node[1].correlation == node->correlation; node++) {
        launch->start_ns = MIN(launch->start_ns, node[1].start_ns);
        launch->end_ns = MAX(launch->end_ns, node[1].end_ns);
    }
    return node;
}

static void write_events(Process *process, const Piece *piece, int32_t round) {
    int32_t row = process->case_row, position = 0;
    const Event *written = NULL;
    for (const Event *event = piece->events; event != piece->events + piece->count; event++) {
        int32_t name = name_row(process, event->name);
        if (event->wait_number && event->own && event->drains)
            process->last_wait = *event;
        if (event->kind == SPOOL_CALL) {
            analysis_add_row(process->analysis, TABLE_CALLS,
                             &(CallRow){row, row, round, name, event->thread, event->correlation, event->start_ns,
                                        event->call_end_ns});
            continue;
        }
        bool orphan = event->call_start_ns == ABSENT;
        LaunchRow launch = {row, row, round, round == ABSENT ? ABSENT : position++, ABSENT, "", name, event->stream};
        launch.lane =
            graphs_find(&process->trace->graphs, graph_of(event->node)) ? (int32_t)graph_of(event->node) : ABSENT;
        launch.node = launch.lane == ABSENT ? 0 : (uint32_t)event->node;
        launch.thread = orphan ? ABSENT : (int64_t)event->thread;
        launch.correlation = event->correlation;
        launch.start_ns = event->start_ns;
        launch.end_ns = event->end_ns;
        launch.api_start_ns = event->call_start_ns;
        launch.api_end_ns = event->call_end_ns;
        strncpy(launch.kind, spool_operation_name(event->kind), TAG_BYTES - 1);
        if (!written || event > written) {
            written = event->is_laid_out ? join_nodes(process, event, piece->events + piece->count, &launch) : event;
            analysis_add_row(process->analysis, TABLE_LAUNCHES, &launch);
        }
        process->found++;
        process->operations_ns += (double)(event->end_ns - event->start_ns);
        process->in_steps += round != ABSENT;
        process->unfinished += event->start_ns == ABSENT && !event->is_spoiled;
        process->orphans += orphan;
        StreamUse *stream = set_add(&process->streams, &(StreamUse){event->stream}, sizeof *stream, compare_streams);
        process->busy_streams += event->kind == SPOOL_KERNEL && !event->in_graph && ++stream->kernels == BUSY_STREAM;
    }
}

static void add_to_totals(Process *process, const Piece *piece) {
    process->scratch.count = 0;
    typical_rows(piece->events, piece->count, &process->scratch);
    FOR_EACH (row, process->scratch) {
        NameTotal *total = &process->totals[row->name];
        *total = (NameTotal){total->count ? total->first : *row, total->count + 1,
                             total->duration_ns + (double)row->duration_ns, total->call_ns + (double)row->call_ns};
    }
}

static void mark_span(Process *process) {
    const Event *from = &process->marked_wait, *to = &process->last_wait;
    WaitSpans *spans = &process->marks.spans;
    if (spans->count == MOST_SPANS) {
        spans->count = MOST_SPANS / 2;
        memcpy(spans->items, spans->items + spans->count, spans->count * sizeof(WaitSpan));
    }
    if (from->wait_number && to->end_ns > from->end_ns)
        PUSH(*spans, (WaitSpan){from->wait_number, to->wait_number, to->end_ns - from->end_ns});
    process->marked_wait = *to;
}

/* Of a step in which stacks were taken. Attribution takes the gap for a part that was not traced. */
static void leave_out_of_times(Process *process, const Piece *piece) {
    int64_t found = process->found;
    write_events(process, piece, ABSENT);
    process->in_steps += process->found - found;
    process->marked_wait = process->last_wait = (Event){0};
}

static void time_step(Process *process, const SampledStep *step) {
    steady_time(&process->steady, step->stretch);
    terms_add(&process->terms, (Step){step->rows.items, step->rows.count}, process->trace->spool.names.items);
}

static void take_step(Process *process, const Piece *piece, bool has_stacks) {
    SampledStep step = step_describe(piece->events, piece->count, piece->stretch);
    steady_count(&process->steady, &step);
    rebuilds_add(&process->rebuilds, piece, !has_stacks);
    if (has_stacks) {
        free(step.rows.items);
        return;
    }
    if (!step.lost && !step.unfinished)
        time_step(process, &step);
    sample_offer(&process->sample, step, process->steps);
}

static void take_piece(const Piece *piece, void *context) {
    Process *process = context;
    bool counts = piece->is_step && process->all_steps++ >= process->warm_up && process->steps < INT32_MAX;
    bool has_stacks = sightings_add(&process->sightings, piece, counts);
    if (piece->is_step)
        changes_add(&process->changes, piece, counts);
    else
        changes_add_rest(&process->changes, piece);
    Piece corrected = *piece;
    corrected.stretch = without_replay_cost(&process->replay_cost, piece->events, piece->count, piece->stretch);
    fallbacks_add(&process->fallbacks, &corrected, counts);
    if (counts)
        take_step(process, &corrected, has_stacks);
    if (has_stacks) {
        leave_out_of_times(process, piece);
        return;
    }
    Stretch stretch = corrected.stretch;
    for (Share share = 0; share < SHARE_COUNT; share++)
        process->shares_ns[share] += (double)stretch.shares_ns[share];
    attribution_add(&process->attribution, piece, counts);
    if (!piece->count)
        return;
    int32_t round = counts ? (int32_t)process->steps++ : ABSENT;
    if (counts) {
        analysis_add_row(process->analysis, TABLE_ROUNDS,
                         &(RoundRow){process->case_row, process->case_row, round, stretch.host_ns, stretch.total_ns});
        process->steps_ns += (double)stretch.total_ns;
        process->replay_cost_ns += (double)(piece->stretch.total_ns - stretch.total_ns);
    }
    if (!process->sample.steps.count)
        add_to_totals(process, piece);
    write_events(process, piece, round);
    if (piece->is_step)
        mark_span(process);
}

static void add_typical_row(const Process *process, TypicalRow row) {
    row.case_row = row.process = process->case_row;
    row.name = name_row(process, (uint32_t)row.name);
    PUSH(process->analysis->results.typical, row);
}

ORDER_BY(compare_names, TypicalRow, name)

/* In the order of first use, which does not depend on how the spool numbers its names. */
static void store_totals(const Process *process) {
    Results *results = &process->analysis->results;
    size_t first = results->typical.count;
    for (size_t i = 0; i < process->trace->spool.names.count; i++) {
        const NameTotal *total = &process->totals[i];
        TypicalRow row = total->first;
        if (total->count == 0)
            continue;
        row.count = llround(total->count);
        row.duration_ns = llround(total->duration_ns / total->count);
        row.call_ns = llround(total->call_ns / total->count);
        row.pause_ns = ABSENT;
        row.graph = row.node = row.start_ns = 0;
        add_typical_row(process, row);
    }
    if (results->typical.count > first)
        qsort(results->typical.items + first, results->typical.count - first, sizeof(TypicalRow), compare_names);
}

static void store_step(Process *process, SummaryRow *summary) {
    Results *results = &process->analysis->results;
    SampledStep step = sample_reduce(&process->sample);
    summary->host_ns = step.stretch.host_ns;
    FOR_EACH (row, step.rows)
        add_typical_row(process, *row);
    CaseRow *row = LAST(results->cases);
    row->steps = row->launches = step.operations;
    if (step.lost)
        withhold_verdict(results, process->case_row, REASON_LOST);
    add_sample(results, process->case_row, "launches", (double)step.launches, "a step");
    add_sample(results, process->case_row, "operations", (double)row->steps, "a step");
    add_sample(results, process->case_row, "waits", (double)step.waits, "a step");
    add_sample(results, process->case_row, "stream_waits", (double)step.joins, "a step");
    add_sample(results, process->case_row, "step_issuing", (double)step.stretch.host_ns, "ns");
    add_sample(results, process->case_row, "step", (double)step.stretch.total_ns, "ns");
    for (Share share = 0; share < SHARE_COUNT; share++)
        add_sample(results, process->case_row, step_metrics[share], (double)step.stretch.shares_ns[share], "ns");
    add_sample(results, process->case_row, "trace_in_steps", process->steps_ns, "ns");
    if (process->replay_cost_ns > 0)
        add_mean(results, process->case_row, REPLAY_COST_METRIC, process->replay_cost_ns / (double)process->steps,
                 "ns");
    add_sample(results, process->case_row, "operations_in_steps", (double)process->in_steps, "");
    if (!process->steady.times_ns.count)
        time_step(process, &step);
    terms_store(&process->terms, results, process->case_row);
    steady_store(&process->steady, results, summary);
    rebuilds_store(&process->rebuilds, results, process->case_row);
    fallbacks_store(&process->fallbacks, results, process->case_row);
    add_sample(results, process->case_row, "steps", (double)process->all_steps, "");
    if (process->trace->ranges.count) {
        facts_set(&results->run, STEP_RANGE_FACT, process->analysis->step_name);
        add_sample(results, process->case_row, "by_ranges", 1, "");
    }
    process->marks.by_ranges = process->trace->ranges.count && step.ends_with_wait;
    add_sample(results, process->case_row, "calls", (double)step.calls, "a step");
    add_sample(results, process->case_row, "can_rerun", marks_can_time(&process->marks), "");
    free(step.rows.items);
}

static void store_graph_gaps(Results *results, long case_row) {
    AUTO(inside_graphs_free) InsideGraphs inside = inside_graphs(results, case_row);
    if (inside.gaps_ns > 0)
        add_sample(results, case_row, GRAPH_GAPS_METRIC, inside.gaps_ns, "ns");
}

/* Keys stay the same from run to run, so that profiles can be compared: no name of a program, no process ID. */
static char *choose_key(const Analysis *analysis, int64_t rank) {
    size_t earlier = 0;
    FOR_EACH (other, analysis->marks)
        earlier += other->rank == rank;
    const char *start = PROFILE_WORKLOAD "/program/traced/";
    return rank == ABSENT ? text_format("%sprocess=%zu", start, earlier)
           : earlier      ? text_format("%srank=%lld,process=%zu", start, (long long)rank, earlier)
                          : text_format("%srank=%lld", start, (long long)rank);
}

static void add_case(Process *process, const StepPlan *plan, StepCounts counts) {
    Analysis *analysis = process->analysis;
    Results *results = &analysis->results;
    const Trace *trace = process->trace;
    char *how = !process->sample.steps.count ? text_copy("")
                : trace->ranges.count        ? text_format("the NVTX range '%s'", analysis->step_name)
                : plan->one_thread           ? text_copy("the repeating launches of the busiest thread")
                                             : text_copy("its repeating launches");
    char *key = choose_key(analysis, trace->spool.rank);
    PUSH(results->cases, (CaseRow){key, text_copy(PROFILE_WORKLOAD), text_copy("program"), text_copy("traced"),
                                   text_copy("ok"), text_copy(trace->spool.no_verdict ? trace->spool.no_verdict : ""),
                                   ABSENT, 1, ABSENT, how, text_copy(key_parameters(key)), STRATEGY_UNKNOWN});
    if (trace->spool.no_verdict)
        withhold_verdict(results, process->case_row, REASON_TRACER);
    PUSH(results->processes,
         (ProcessRow){text_copy("cupti"), 0, ABSENT, trace->spool.complete ? trace->spool.dropped : ABSENT,
                      (int64_t)trace->epoch_ns, text_copy(trace_is_whole(trace) ? "ok" : "cut short")});
    SummaryRow summary = summary_without_figures(process->case_row, process->case_row, (int32_t)process->steps);
    summary.planned = process->found + counts.missing + trace->in_conditionals;
    summary.found = process->found;
    summary.unfinished = process->unfinished;
    process->marks.waits = counts.waits;
    if (process->sample.steps.count)
        store_step(process, &summary);
    else
        store_totals(process);
    for (size_t i = 0; i < plan->loops.count; i++)
        loop_store(results, process->case_row, i, plan->loops.items[i]);
    if (plan->edges)
        add_sample(results, process->case_row, "step_loop", plan->step, "");
    for (Share share = 0; share < SHARE_COUNT; share++)
        add_sample(results, process->case_row, trace_metrics[share], process->shares_ns[share], "ns");
    add_sample(results, process->case_row, "trace_operations", process->operations_ns, "ns");
    add_sample(results, process->case_row, "busy_streams", (double)process->busy_streams, "");
    if (trace->in_conditionals)
        add_sample(results, process->case_row, "in_conditionals", (double)trace->in_conditionals, "");
    PUSH(results->summary, summary);
    PUSH(analysis->marks, process->marks);
}

static void list_trace_notes(const Process *process, Strings *notes) {
    const Trace *trace = process->trace;
    FOR_EACH (note, trace->spool.notes)
        strings_add(notes, *note);
    if (trace->spool.full)
        strings_add(notes, "the trace ends where it reached --spool-limit; choose a part with --delay and --duration");
    else if (!trace->spool.complete)
        strings_add(notes, "the end of the trace is lost: the process was killed, called exec or is still "
                           "running, or the disk under TMPDIR is full");
    if (trace->spool.dropped > 0)
        PUSH(*notes, text_format("CUPTI dropped %lld records", (long long)trace->spool.dropped));
    if (trace->in_conditionals)
        PUSH(*notes, text_format("%lld operations ran in a graph's conditional nodes, and CUPTI ties them to no call; "
                                 "they are left out, so the GPU was busier than shown and nothing is predicted",
                                 (long long)trace->in_conditionals));
    if (process->orphans)
        PUSH(*notes, text_format("%lld operations have no record of their call", (long long)process->orphans));
}

static void list_step_notes(const Process *process, const StepPlan *plan, Strings *notes) {
    const Trace *trace = process->trace;
    if (plan->one_thread)
        strings_add(notes, "several threads launch in no fixed order; the other threads count towards busy time, but "
                           "not in the step's counts or its graph");
    if ((size_t)process->analysis->loop_number > plan->loops.count && process->found)
        PUSH(*notes,
             text_format("it has no loop %ld, so the step was chosen as usual", process->analysis->loop_number));
    if (plan->edges && plan->tokens == MOST_PLANNED_TOKENS)
        PUSH(*notes, text_format("only its first %d launches and waits are cut into steps", MOST_PLANNED_TOKENS));
    if (process->analysis->step_name && !process->analysis->step_from_file && !trace->ranges.count && process->found) {
        const char *seen = phrase_of(strings_join(&trace->other_ranges, "', '"));
        PUSH(*notes, text_format("no NVTX range matches '%s', so the step was looked for without; %s%s%s",
                                 process->analysis->step_name, *seen ? "there are '" : "it has no other ranges", seen,
                                 *seen ? "'" : ""));
    }
}

/* Ranges name the step if there are any, and the tree then only shows what is inside it and around it. */
static StepPlan plan_steps(const Analysis *analysis, Trace *trace) {
    StepPlan plan = step_plan_find(trace, analysis->loop_number);
    if (analysis->step_from_file && trace->ranges.count == 1 && plan.edges && !plan.may_be_layer)
        trace->ranges.count = 0;
    if (trace->ranges.count) {
        free(plan.edges);
        plan = (StepPlan){plan.loops, NO_LOOP, .uses_gpu = plan.uses_gpu};
    }
    return plan;
}

static void add_process(Analysis *analysis, Trace *trace, Strings *notes, Strings *step_notes) {
    AUTO(step_plan_free) StepPlan plan = plan_steps(analysis, trace);
    AUTO_FREE int32_t *name_rows = allocate(trace->spool.names.count, sizeof *name_rows);
    AUTO_FREE NameTotal *totals = allocate(trace->spool.names.count, sizeof *totals);
    int32_t case_row = (int32_t)analysis->results.cases.count;
    Process process = {analysis, trace, case_row, name_rows, totals, .sightings = {analysis, trace, case_row}};
    process.marks = (StepMarks){trace->spool.rank, analysis->spools};
    process.sample = (StepSample){.seed = {0x330e, 0xabcd, 0x1234}};
    process.changes = (Changes){trace};
    process.rebuilds = (Rebuilds){trace};
    process.fallbacks = (Fallbacks){trace};
    if (plan.uses_gpu) { /* or its calls must not reach the file */
        /* The first step loads the kernels, unless it is the only one that the user named. */
        bool first_counts = trace->ranges.count && (analysis->warmed_up || trace->ranges.count == 1);
        process.warm_up = warm_up_steps(trace, &plan, !first_counts, &process.sightings.are_timed);
        attribution_start(&process.attribution, analysis, trace, process.case_row, notes);
        add_case(&process, &plan, steps_walk(trace, &plan, take_piece, &process));
        attribution_store(&process.attribution, process.sample.steps.count > 0, notes);
        size_t frames = analysis->results.frames.count;
        sightings_store(&process.sightings);
        int32_t first_frame = frames < analysis->results.frames.count ? (int32_t)frames : ABSENT;
        graphs_store(trace, &analysis->results, case_row, first_frame);
        if (process.sample.steps.count) {
            store_graph_gaps(&analysis->results, case_row);
            changes_store(&process.changes, &analysis->results, first_frame);
        }
        attribution_free(&process.attribution);
        analysis_time_untraced_part(analysis, trace);
        if (analysis->loop_number)
            facts_set(&analysis->results.run, LOOP_FACT, phrase("%ld", analysis->loop_number));
        if (trace->spool.lean)
            facts_set(&analysis->results.run, LEAN_FACT, "chosen");
        if (trace->spool.cupti_version)
            facts_set(&analysis->results.machine, "cupti", phrase("%u", trace->spool.cupti_version));
    }
    list_trace_notes(&process, notes);
    list_step_notes(&process, &plan, step_notes);
    sightings_free(&process.sightings);
    changes_free(&process.changes);
    fallbacks_free(&process.fallbacks);
    sample_free(&process.sample);
    free(process.steady.times_ns.items);
    tdestroy(process.streams, free);
    free(process.scratch.items);
}

void analysis_add_spool(Analysis *analysis, const char *path) {
    Results *results = &analysis->results;
    size_t cases = results->cases.count;
    AUTO(trace_close) Trace trace;
    Error error = {0};
    AUTO_STRINGS Strings notes = {0}, step_notes = {0};
    if (trace_open(&trace, path, analysis->step_name, &error))
        add_process(analysis, &trace, &notes, &step_notes);
    else
        strings_add(&notes, error.message);
    const char *who = results->cases.count > cases ? basename(LAST(results->cases)->key) : "a process that is left out";
    FOR_EACH (note, notes)
        strings_intern(&results->notes, phrase("%s: %s", who, *note));
    FOR_EACH (note, step_notes)
        add_analysis_note(results, text_format("%s: %s", who, *note));
    analysis->spools++;
}
