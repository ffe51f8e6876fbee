/* Reads a spool of any length in the order of issue, holding only a few blocks of it in memory. */
#pragma once

#include "profile/events/graphs.h"
#include "profile/events/stacks.h"
#include "profile/events/tokens.h"
#include "trace/calls.h"
#include "trace/spool_reader.h"

/* What a call is for. An operation has the role of its call. */
typedef enum { ROLE_OTHER, ROLE_LAUNCH, ROLE_COPY, ROLE_WAIT } Role;

/* What its name says of a call or a copy. */
typedef struct {
    uint8_t call;    /* a CallKind */
    bool waits;      /* spool_call_waits holds */
    bool streamless; /* a copy or fill that takes no stream, which no capture allows */
    bool uploads, downloads, is_pageable_download, stays_on_gpus;
} NameFacts;

/* A call, or an operation on the GPU. Times count from the trace's epoch, and are ABSENT where unknown. */
typedef struct {
    uint8_t kind; /* SPOOL_CALL, SPOOL_KERNEL, SPOOL_COPY or SPOOL_FILL */
    uint8_t role;
    bool in_graph;
    bool is_laid_out; /* a node within a replay that was timed as a whole */
    bool is_spoiled;  /* a node whose times such a replay overwrote */
    bool joins;       /* a call that makes one stream wait for another */
    bool blocks;      /* a call that does not wait, but cannot be captured */
    bool drains;      /* a wait for the GPU, and not one that only allocates */
    bool prepares;    /* a call in which CUDA allocates, loads code or builds a graph */
    bool loads, pools, sets_node;
    bool trims_pool; /* a wait after a memory pool grew, in which CUDA gives that back; set by timeline_measure */
    bool is_carried; /* an operation of an earlier stretch */
    bool is_read;    /* a download that its call waits for */
    bool own;        /* from the thread whose steps are followed */
    Token token;     /* on a call that launches or waits. Else 0 */
    uint32_t name, correlation, thread, stream;
    int64_t start_ns, end_ns, call_start_ns, call_end_ns;
    float tracers_share; /* of a node's time */
    uint64_t size, node; /* as in a SpoolRecord */
    int64_t pause_ns;    /* set by timeline_measure */
    int64_t cuda_ns;     /* likewise: its part of SHARE_CUDA */
    int64_t wait_number; /* from 1, among all calls for which spool_call_waits holds; else 0 */
} Event;

typedef ARRAY(Event) Events;

typedef struct {
    int64_t start_ns, end_ns;
} StepRange;

/* In the body of a graph's loop or branch. Without a correlation ID it cannot be put in order. */
static inline bool is_in_conditional(const SpoolRecord *record) {
    return spool_is_operation(record) && record->id && !record->correlation;
}

static inline bool is_event(const SpoolRecord *record) {
    return record->kind == SPOOL_CALL || (spool_is_operation(record) && !is_in_conditional(record));
}

enum { BLOCK_RECORDS = 4096 };

typedef struct {
    long offset;
    uint32_t first_correlation;
} TraceBlock;

typedef struct {
    const char *path; /* the caller's */
    SpoolReader spool;
    bool has_ranges; /* of any name */
    uint64_t epoch_ns;
    int64_t in_conditionals; /* operations that the cursor leaves out */
    bool waits_for_start;    /* the program calls cudaProfilerStart before any cudaProfilerStop */
    ARRAY(NameFacts) facts;  /* of each name */
    ARRAY(StepRange) ranges; /* those that name the step, in order and without overlaps */
    Strings other_ranges;    /* a few names, to suggest */
    SpoolRecord untraced;    /* its SPOOL_UNTRACED, if it has one */
    Stacks stacks;
    Graphs graphs;
    ARRAY(TraceBlock) blocks;
    ARRAY(uint64_t) switches; /* when it called cudaProfilerStart or cudaProfilerStop to some effect, in order */
} Trace;

static inline bool trace_is_whole(const Trace *trace) {
    return trace->spool.complete && !trace->spool.full;
}

/* It stops where the program chose, and not at some moment. */
static inline bool trace_has_end(const Trace *trace) {
    return trace_is_whole(trace) && !trace->spool.until_ns;
}

/* `step_name` is a glob over NVTX ranges, or NULL. A spool that is cut short gives what it holds. Always close it. */
bool trace_open(Trace *trace, const char *path, const char *step_name, Error *error);
void trace_close(Trace *trace);

int64_t trace_time(const Trace *trace, uint64_t ns); /* since the epoch, or ABSENT */

/* Whether no part of this stretch, on the spool's clock, was left out by the window or by cudaProfilerStop. */
bool trace_covers(const Trace *trace, uint64_t start_ns, uint64_t end_ns);

enum { KEPT_MARKS = 4 };

/* What a thread might poll for: when the GPU ends its last launch, and the work before each of its latest events. */
typedef struct {
    uint32_t thread;
    bool has_launched; /* since it last waited */
    int64_t work_ends_ns, marks_ns[KEPT_MARKS];
    size_t marks;
} ThreadState;

typedef struct {
    const Trace *trace;
    void *threads; /* a set of ThreadState */
    size_t next_block;
    ARRAY(SpoolRecord) heap;
    uint64_t taken;
    bool outside, paused; /* of the window; by cudaProfilerStop */
    int64_t left_ns;      /* when the calls began that were left out just before the last events, or 0 if none were */
    long captures;
    int64_t waits;
    int64_t missing; /* launch calls for which the GPU has no record */
} TraceCursor;

TraceCursor cursor_start(const Trace *trace);

/* Appends the next call within the window, and then its operations, or the polls that go on with it. Operations whose
 * call was lost come alone. */
bool cursor_next(TraceCursor *cursor, Events *events);
void cursor_free(TraceCursor *cursor);
