/* The later passes over a spool, which give its calls in the order of issue, each with its operations.
 *
 * Correlation IDs count a process's calls, and a spool is nearly in their order. So a heap sorts it, into which each
 * block is read just before its lowest ID is due. */
#include "profile/events/trace.h"

#include "common/interrupt.h"
#include "profile/events/fitting.h"
#include "store/results.h"

#include <math.h>
#include <search.h>
#include <sys/param.h>

/* Past these, memory comes before order: operations are then parted from their call, and counted as such. */
enum { MAX_HEAP = 1000000, MAX_OPERATIONS_OF_A_CALL = 200000 };

/* A call comes before the driver call inside it, and then its operations: a graph's nodes as they were captured. */
static bool precedes(const SpoolRecord *a, const SpoolRecord *b) {
    if (a->correlation != b->correlation)
        return a->correlation < b->correlation;
    if ((a->kind == SPOOL_CALL) != (b->kind == SPOOL_CALL))
        return a->kind == SPOOL_CALL;
    if (a->kind == SPOOL_CALL)
        return a->end_ns != b->end_ns ? a->end_ns > b->end_ns : a->start_ns < b->start_ns;
    return a->id != b->id ? a->id < b->id : a->start_ns < b->start_ns;
}

static void push(TraceCursor *cursor, SpoolRecord record) {
    PUSH(cursor->heap, record);
    SpoolRecord *heap = cursor->heap.items;
    size_t at = cursor->heap.count - 1;
    for (; at > 0 && precedes(&record, &heap[(at - 1) / 2]); at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = record;
}

static SpoolRecord pop(TraceCursor *cursor) {
    SpoolRecord *heap = cursor->heap.items, first = heap[0], last = heap[--cursor->heap.count];
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < cursor->heap.count; at = child) {
        child += child + 1 < cursor->heap.count && precedes(&heap[child + 1], &heap[child]);
        if (!precedes(&heap[child], &last))
            break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    cursor->taken++;
    return first;
}

static const SpoolRecord *peek(TraceCursor *cursor) {
    const Trace *trace = cursor->trace;
    for (; cursor->next_block < trace->blocks.count && cursor->heap.count < MAX_HEAP; cursor->next_block++) {
        const TraceBlock *block = &trace->blocks.items[cursor->next_block];
        if (cursor->heap.count && block->first_correlation > cursor->heap.items[0].correlation)
            break;
        fseek(trace->spool.file, block->offset, SEEK_SET);
        SpoolRecord record;
        for (size_t i = 0; i < BLOCK_RECORDS && spool_reader_again(&trace->spool, &record); i++) {
            graphs_tie_body(&trace->graphs, &record);
            if (is_event(&record) && record.name < trace->spool.names.count) /* a live process may have added names */
                push(cursor, record);
        }
    }
    return cursor->heap.count ? cursor->heap.items : NULL;
}

TraceCursor cursor_start(const Trace *trace) {
    return (TraceCursor){trace, .outside = trace->spool.from_ns != 0, .paused = trace->waits_for_start};
}

static Event timed_event(const Trace *trace, const SpoolRecord *record) {
    Event event = {(uint8_t)record->kind,
                   .name = record->name,
                   .correlation = record->correlation,
                   .start_ns = trace_time(trace, record->start_ns),
                   .end_ns = trace_time(trace, record->end_ns),
                   .call_start_ns = ABSENT,
                   .call_end_ns = ABSENT};
    if (event.start_ns == ABSENT || event.end_ns < event.start_ns)
        event.start_ns = event.end_ns = ABSENT;
    return event;
}

static Role role_of(NameFacts facts) {
    switch (facts.call) {
    case CALL_LAUNCH:
    case CALL_GRAPH_LAUNCH:
        return ROLE_LAUNCH;
    case CALL_COPY:
        return facts.waits ? ROLE_WAIT : ROLE_COPY;
    case CALL_SYNCHRONIZE:
    case CALL_JAX_WAIT:
    case CALL_ALLOCATE:
        return ROLE_WAIT;
    default:
        return ROLE_OTHER;
    }
}

static Event follow_call(TraceCursor *cursor, const SpoolRecord *record) {
    const Trace *trace = cursor->trace;
    NameFacts facts = trace->facts.items[record->name];
    if (record->start_ns)
        cursor->outside = record->start_ns < trace->spool.from_ns ||
                          (trace->spool.until_ns && record->start_ns > trace->spool.until_ns);
    if (facts.call == CALL_START_PROFILER || facts.call == CALL_STOP_PROFILER)
        cursor->paused = facts.call == CALL_STOP_PROFILER;
    cursor->captures += facts.call == CALL_BEGIN_CAPTURE && record->id == 0;
    cursor->captures -= facts.call == CALL_END_CAPTURE && cursor->captures > 0;
    Event call = timed_event(trace, record);
    call.role = (uint8_t)role_of(facts);
    call.loads = facts.call == CALL_LOAD;
    call.pools = facts.call == CALL_POOL;
    call.joins = facts.call == CALL_JOIN_STREAMS;
    call.thread = record->place;
    call.call_start_ns = call.start_ns;
    call.call_end_ns = call.end_ns;
    call.wait_number = facts.waits ? ++cursor->waits : 0;
    return call;
}

ORDER_BY(compare_threads, ThreadState, thread)

static ThreadState *state_of(TraceCursor *cursor, uint32_t thread) {
    return set_add(&cursor->threads, &(ThreadState){thread}, sizeof(ThreadState), compare_threads);
}

/* Makes the poll at `first` last until the end of its run, past any idle calls. Gives how many polls are kept. */
static size_t take_polls(TraceCursor *cursor, Events *events, size_t first) {
    size_t polls = 1, last = first;
    for (const SpoolRecord *next; (next = peek(cursor)) && next->kind == SPOOL_CALL;) {
        CallKind kind = cursor->trace->facts.items[next->name].call;
        bool goes_on = call_polls(kind) && next->place == events->items[first].thread;
        if (!goes_on && (kind != CALL_OTHER || events->count - first >= MAX_OPERATIONS_OF_A_CALL))
            break;
        SpoolRecord record = pop(cursor);
        Event call = follow_call(cursor, &record);
        if (polls < KEPT_POLLS)
            PUSH(*events, call);
        if (!goes_on || call.end_ns < events->items[first].end_ns || events->items[first].start_ns == ABSENT)
            continue;
        last = polls < KEPT_POLLS ? events->count - 1 : last;
        polls += polls < KEPT_POLLS;
        events->items[first].end_ns = events->items[last].end_ns = events->items[last].call_end_ns = call.end_ns;
    }
    return polls;
}

/* An allocator glances at a few events and goes on, whatever they say. A thread that spins asks about a stream again,
 * or about an event many times, from before the GPU gets there until after. */
static bool spins(TraceCursor *cursor, const Event *run, size_t polls) {
    const ThreadState *state = state_of(cursor, run->thread);
    if (cursor->trace->facts.items[run->name].call == CALL_POLL_STREAM)
        return state->has_launched && polls > 1;
    bool sees_end = run->start_ns < state->work_ends_ns && state->work_ends_ns <= run->end_ns;
    for (size_t i = 0; i < KEPT_MARKS; i++)
        sees_end |= run->start_ns < state->marks_ns[i] && state->marks_ns[i] <= run->end_ns;
    return sees_end && polls == KEPT_POLLS;
}

/* What the call did, now that its operations are known. */
static Role final_role(TraceCursor *cursor, const Event *call, size_t operations, bool succeeded) {
    bool ran = succeeded && !cursor->captures;
    if (!operations) {
        cursor->missing += call->role == ROLE_LAUNCH && ran;
        return call->role == ROLE_WAIT || (ran && call->role != ROLE_COPY) ? call->role : ROLE_OTHER;
    }
    NameFacts first = cursor->trace->facts.items[call[1].name];
    if (call[1].kind == SPOOL_KERNEL || call[1].in_graph)
        return ROLE_LAUNCH;
    return first.is_pageable_download || (call->role == ROLE_WAIT && !first.stays_on_gpus) ? ROLE_WAIT : ROLE_COPY;
}

static void set_token(const Trace *trace, Event *call, size_t operations) {
    const Graph *graph = operations ? graphs_find(&trace->graphs, graph_of(call[1].node)) : NULL;
    size_t usual = graph && graph->traced.count ? graph->traced.count
                                                : operations; /* a loop's passes vary, and the launch is the same */
    call->token = (Token)usual << TOKEN_OPERATIONS_SHIFT | call[operations > 0].name << TOKEN_NAME_SHIFT | TOKEN_ANY |
                  (call->role == ROLE_WAIT ? TOKEN_WAITS : 0);
    for (Event *operation = call + 1; operation <= call + operations; operation++) {
        NameFacts facts = trace->facts.items[operation->name];
        operation->role = call->role;
        operation->is_read = facts.downloads && call->role == ROLE_WAIT;
        call->token |= (operation->kind == SPOOL_KERNEL ? TOKEN_HAS_KERNEL : 0) |
                       (operation->in_graph ? TOKEN_GRAPH : 0) | (facts.uploads ? TOKEN_UPLOADS : 0) |
                       (facts.downloads ? TOKEN_DOWNLOADS : 0);
    }
}

static bool prepares(CallKind kind) {
    return kind == CALL_ALLOCATE || kind == CALL_POOL || kind == CALL_LOAD || kind == CALL_BUILD ||
           kind == CALL_SET_NODE || kind == CALL_BEGIN_CAPTURE || kind == CALL_END_CAPTURE;
}

static void classify(TraceCursor *cursor, Events *events, size_t first, bool succeeded) {
    size_t operations = events->count - first - 1;
    NameFacts facts = cursor->trace->facts.items[events->items[first].name];
    size_t polls = call_polls(facts.call) && !operations ? take_polls(cursor, events, first) : 0;
    Event *call = &events->items[first];
    if (polls && !cursor->captures && spins(cursor, call, polls))
        call->role = ROLE_WAIT;
    call->prepares = !operations && (prepares(facts.call) || (cursor->captures && call->role == ROLE_LAUNCH));
    call->sets_node = facts.call == CALL_SET_NODE;
    call->role = (uint8_t)final_role(cursor, call, operations, succeeded);
    if (facts.call == CALL_RECORD_EVENT) {
        ThreadState *state = state_of(cursor, call->thread);
        state->marks_ns[state->marks++ % KEPT_MARKS] = state->work_ends_ns;
    }
    if (call->role == ROLE_OTHER)
        return;
    call->blocks = facts.streamless && call->role == ROLE_COPY;
    call->drains = call->role == ROLE_WAIT && (facts.waits || polls || facts.call == CALL_JAX_WAIT);
    ThreadState *state = state_of(cursor, call->thread);
    if (facts.call == CALL_JAX_WAIT) /* whose end was not seen */
        call->end_ns = MAX(call->end_ns, state->work_ends_ns);
    state->has_launched = !call->drains && (state->has_launched || operations);
    for (size_t i = 1; i <= operations; i++)
        state->work_ends_ns = i > 1 ? MAX(state->work_ends_ns, call[i].end_ns) : call[i].end_ns;
    set_token(cursor->trace, call, operations);
}

static void add_operation(const Trace *trace, const SpoolRecord *record, const Event *call, Events *events) {
    Event operation = timed_event(trace, record);
    operation.in_graph = record->id != 0 || /* not every tracer numbers the nodes */
                         (call->kind && trace->facts.items[call->name].call == CALL_GRAPH_LAUNCH);
    operation.size = record->size;
    operation.node = record->id;
    operation.stream = record->place;
    operation.thread = call->thread;
    operation.call_start_ns = call->call_start_ns;
    operation.call_end_ns = call->call_end_ns;
    PUSH(*events, operation);
}

static void add_work(const Trace *trace, const SpoolRecord *record, const Event *call, Events *events) {
    const Graph *graph = is_whole_graph(record->id) ? graphs_find(&trace->graphs, graph_of(record->id)) : NULL;
    if (!graph || !graph->traced.count)
        add_operation(trace, record, call, events);
    for (size_t i = 0; graph && i < graph->traced.count; i++) {
        SpoolRecord node = laid_out_node(graph, record, i);
        add_operation(trace, &node, call, events);
        LAST(*events)->is_laid_out = true;
    }
}

/* Of the operations of one call. A replay by node truly takes as much longer than the whole ones as it does more work
 * than those next to them. */
static void mark_replay(const Trace *trace, Event *nodes, size_t count) {
    const Graph *graph = count && !nodes->is_laid_out ? graphs_find(&trace->graphs, graph_of(nodes->node)) : NULL;
    for (size_t i = 0; graph && is_spoiled(graph, nodes->correlation) && i < count; i++) {
        nodes[i].is_spoiled = true;
        nodes[i].start_ns = nodes[i].end_ns = ABSENT;
    }
    if (!graph || !(graph->whole_ns > 0))
        return;
    int64_t start_ns = INT64_MAX, end_ns = 0;
    AUTO_FREE NodeSpan *spans = allocate(count, sizeof *spans);
    for (size_t i = 0; i < count; i++) {
        start_ns = MIN(start_ns, nodes[i].start_ns);
        end_ns = MAX(end_ns, nodes[i].end_ns);
        spans[i] = (NodeSpan){nodes[i].start_ns, nodes[i].end_ns - nodes[i].start_ns};
    }
    double true_ns = graph->whole_ns * covered_ns(spans, count) / graph->work_ns;
    for (size_t i = 0; start_ns != ABSENT && i < count; i++)
        nodes[i].tracers_share = (float)fmax(1 - true_ns / (double)(end_ns - start_ns), 0);
}

bool cursor_next(TraceCursor *cursor, Events *events) {
    size_t first = events->count;
    cursor->left_ns = 0;
    for (const SpoolRecord *next; (next = peek(cursor)) && !interrupted();) {
        SpoolRecord head = *next;
        Event call = {.call_start_ns = ABSENT, .call_end_ns = ABSENT};
        if (head.kind == SPOOL_CALL) {
            call = follow_call(cursor, &head);
            PUSH(*events, call);
        }
        size_t first_operation = events->count;
        while ((next = peek(cursor)) && next->correlation == head.correlation &&
               events->count - first < MAX_OPERATIONS_OF_A_CALL) {
            SpoolRecord record = pop(cursor);
            if (record.kind != SPOOL_CALL && !cursor->outside && !cursor->paused)
                add_work(cursor->trace, &record, &call, events);
        }
        if (!cursor->outside && !cursor->paused) {
            mark_replay(cursor->trace, events->items + first_operation, events->count - first_operation);
            if (head.kind == SPOOL_CALL)
                classify(cursor, events, first, head.id == 0);
            return true;
        }
        events->count = first;
        cursor->left_ns = cursor->left_ns ? cursor->left_ns : call.call_start_ns;
    }
    return false;
}

void cursor_free(TraceCursor *cursor) {
    free(cursor->heap.items);
    tdestroy(cursor->threads, free);
}
