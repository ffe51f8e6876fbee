/* What a call of the CUDA runtime or driver is for, by its name. The collector records all but CALL_OTHER. */
#pragma once

#include <stdbool.h>

typedef enum {
    CALL_OTHER,
    CALL_LAUNCH,
    CALL_GRAPH_LAUNCH,
    CALL_COPY, /* or fill */
    CALL_SYNCHRONIZE,
    CALL_JAX_WAIT,
    CALL_ALLOCATE, /* or free. It is as bad for a capture as a wait is, and freeing does wait */
    CALL_POOL,     /* allocates or frees without waiting */
    CALL_LOAD,     /* or unloads, code */
    CALL_BUILD,    /* or destroys, a graph */
    CALL_SET_NODE, /* gives a graph's node other parameters, as XLA does whenever a buffer has moved */
    CALL_POLL_STREAM,
    CALL_POLL_EVENT,
    CALL_RECORD_EVENT,
    CALL_JOIN_STREAMS,
    CALL_BEGIN_CAPTURE,
    CALL_END_CAPTURE,
    CALL_START_PROFILER,
    CALL_STOP_PROFILER,
    CALL_NOTABLE, /* it may explain a pause or an operation */
} CallKind;

/* The collector's name for the moment at which JAX starts to wait, which is no call of CUDA's. */
#define JAX_WAIT_CALL "block_until_ready"

CallKind call_kind(const char *name);

static inline bool call_polls(CallKind kind) {
    return kind == CALL_POLL_STREAM || kind == CALL_POLL_EVENT;
}

/* Of a run of polls, this many are kept, and the last of them stands for the rest. */
enum { KEPT_POLLS = 8 };
