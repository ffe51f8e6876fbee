/* A profile as its result file holds it: what the analysis writes there, and the prediction and the display read. */
#pragma once

#include "store/results.h"

/* The GPU was busy, or else idle for one of five reasons. */
typedef enum {
    SHARE_BUSY,
    SHARE_LAUNCHING,
    SHARE_WAITING,
    SHARE_HOST,        /* the next call came late */
    SHARE_CUDA,        /* CUDA was allocating, loading code or building a graph */
    SHARE_UNEXPLAINED, /* work had been handed over, and nothing that the trace shows ran */
    SHARE_COUNT
} Share;

/* Their metrics in /samples, for one typical step and for the whole trace. */
extern const char *const step_metrics[SHARE_COUNT], *const trace_metrics[SHARE_COUNT];

/* With a call's name after it, that call's part of SHARE_CUDA in the mean step. */
#define CUDA_CALL_METRIC "step_cuda:"

/* The root's attribute that numbers the rules for steps and waits. Raise it whenever they would count differently. */
#define COUNTING_FACT "counting"
#define COUNTING_RULES "3"

/* The root's attributes on the collector: that it left out the calls that do not matter; and what it adds to a launch.
 */
#define LEAN_FACT "recorded_calls"
#define TRACER_COST_FACT "tracer_ns"

/* The root's attribute with the number that --loop gave. */
#define LOOP_FACT "loop"

/* The kinds of /ranges. */
#define RANGE_KIND "range"
#define OPERATOR_KIND "op"

/* The reasons for no verdict that depend on which step was chosen. */
#define LOST_REASON "the step has launches whose work is missing from the trace"
#define MINOR_REASON "the work that comes every so many steps takes longer than those steps; name your step with --step"
#define STACKS_REASON "the run is so short that taking stacks slowed its steps; run more of them, or give --no-stacks"

/* A pause of the GPU is in /pauses if it lasts so long. */
enum { LISTED_PAUSE_MS = 1, LISTED_PAUSE_NS = LISTED_PAUSE_MS * 1000000 };

/* How a case's label starts if ranges named its step. The glob and a closing quote follow. */
#define RANGE_LABEL "the NVTX range '"

/* A case of a profile is one process, with the same row number. A value that is not finite is left out. */
void add_sample(Results *results, long case_row, const char *metric, double value, const char *unit);

/* One case's rows of /typical. */
typedef struct {
    const TypicalRow *items;
    size_t count;
} Step;

Step step_of_case(const Results *results, long case_row);

static inline bool is_kernel(const TypicalRow *row) {
    return text_equal(row->kind, "kernel");
}

static inline bool is_wait(const TypicalRow *row) {
    return text_equal(row->kind, "wait");
}

/* A call that does not wait, but cannot be captured. It follows its operation. */
static inline bool is_blocker(const TypicalRow *row) {
    return text_equal(row->kind, "blocker");
}

static inline bool is_operation(const TypicalRow *row) {
    return !is_wait(row) && !is_blocker(row);
}

/* The positions of the first and last kernel. A wait between them would block a capture. */
typedef struct {
    size_t first, last;
} KernelSpan;

KernelSpan kernel_span(Step step);

/* A loop of the tree. Each comes before those inside it. The sample `step_loop` is the index of the step's. */
typedef struct {
    double operations, repeats; /* of a pass; and the passes in the whole trace */
    double share;               /* of all operations */
    int parent;                 /* the index of the loop around it, or -1 */
} LoopFigures;

/* Work that comes every so many steps. */
typedef struct {
    double steps;
    double operations, waits, ns; /* beyond those of the step */
} Rhythm;

enum { MOST_RHYTHMS = 3 };

/* `index` counts from 0. Reading gives false past the last. */
void loop_store(Results *results, long case_row, size_t index, LoopFigures loop);
bool loop_read(const Results *results, long case_row, size_t index, LoopFigures *loop);
void rhythm_store(Results *results, long case_row, size_t index, Rhythm rhythm);
bool rhythm_read(const Results *results, long case_row, size_t index, Rhythm *rhythm);
