/* A profile as its result file holds it: what the analysis writes there, and the prediction and the display read. */
#pragma once

#include "store/results.h"
#include "trace/spool.h"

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
#define COUNTING_RULES "5"

/* The root's attributes on the collector: that it left out calls that do not matter, and what it adds to a launch. */
#define LEAN_FACT "recorded_calls"
#define TRACER_COST_FACT "tracer_ns"

/* The root's attribute with the number that --loop gave. */
#define LOOP_FACT "loop"

/* The root's attributes with the glob over ranges that named the step; with the GPU of the costs that --costs lent; and
 * with the rows of the notes on the analysis. */
#define STEP_RANGE_FACT "step_range"
#define COSTS_GPU_FACT "costs_gpu"
#define ANALYSIS_NOTES_FACT "analysis_notes"

extern const char *const frame_kinds[SPOOL_FRAME_KINDS]; /* as /frames has them */

/* The kinds of /ranges. */
#define RANGE_KIND "range"
#define OPERATOR_KIND "op"

/* Why there is no verdict. The first few are stored, as the sample `no_verdict`, so their numbers stay. */
typedef enum {
    REASON_NONE,
    REASON_TRACER, /* the case's `reason` has its words */
    REASON_LOST,
    REASON_STACKS,
    REASON_NO_STEP,
    REASON_NO_COSTS,
    REASON_CONDITIONALS,
    REASON_UNEXPLAINED,
    REASON_COUNT
} Reason;

typedef struct {
    const char *id, *words;
} ReasonName;

extern const ReasonName reasons[REASON_COUNT];

void withhold_verdict(Results *results, long case_row, Reason reason); /* the first reason stays */
Reason stored_reason(const Results *results, long case_row);

/* What a graph would freeze, or share. */
typedef enum { HAZARD_VALUE, HAZARD_SHAPE, HAZARD_ADDRESS, HAZARD_SEQUENCE, HAZARD_THREADS, HAZARD_KINDS } HazardKind;

/* How a hazard showed, and what the figures of its row in /hazards are. */
typedef enum {
    SIGN_REAL,            /* an argument changes: `first`, `second` and `last` are three of its values */
    SIGN_WHOLE,           /* likewise */
    SIGN_SIZES,           /* `count` shapes, of which `first` and `second` are two sizes of the operation */
    SIGN_GROWS,           /* likewise, and they rise from step to step */
    SIGN_SIZES_FROM_DATA, /* likewise, and they follow a read */
    SIGN_LAST_SIZES,      /* likewise, but only `count` steps at the end of the run have other sizes */
    SIGN_FORMS,           /* `count` sets of kernels, in a trace that has no sizes */
    SIGN_WALKS,           /* an address moves by `first` bytes a step */
    SIGN_FRESH,           /* it was new in each of `count` steps */
    SIGN_ALTERNATES,      /* it changes in some other way, as under an allocator */
    SIGN_UPLOAD,          /* either end of an upload changes */
    SIGN_SEQUENCE,        /* `count` of `first` steps have other kernels, at no fixed interval */
    SIGN_THREADS,         /* `count` of them run the step */
    SIGN_COUNT
} HazardSign;

typedef struct {
    const char *id;
    HazardKind kind;
} SignName;

extern const SignName hazard_signs[SIGN_COUNT];

HazardSign sign_of_row(const HazardRow *row); /* SIGN_COUNT if it is none of these */

void push_hazard(Results *results, HazardRow row); /* with copies of its texts */

/* The samples with the numbers of steps whose arguments were compared, and whose sizes were. Without one, none were. */
#define COMPARED_STEPS "compared_steps"
#define SIZED_STEPS "sized_steps"

/* A note on this analysis, and not on its trace, is dropped by the next one. add_analysis_note takes the text. */
void add_analysis_note(Results *results, char *text);
void mark_analysis_note(Results *results, size_t row);
bool is_analysis_note(const Results *results, size_t row);

/* A pause of the GPU is in /pauses if it lasts so long. */
enum { LISTED_PAUSE_MS = 1, LISTED_PAUSE_NS = LISTED_PAUSE_MS * 1000000 };

static inline bool is_imported(const Results *results) {
    return *facts_get(&results->run, "tracer");
}

/* A case of a profile is one process, with the same row number. A value that is not finite is left out. */
void add_sample(Results *results, long case_row, const char *metric, double value, const char *unit);

/* The mean over all steady steps, of what the metric gives for the typical one. */
void add_mean(Results *results, long case_row, const char *metric, double value, const char *unit);
double mean_value(const Results *results, long case_row, const char *metric);

/* /places and /pauses are sums over its `rounds`, which are the timed steps. */
const SummaryRow *summary_of(const Results *results, long case_row);
const PlaceRow *whole_place(const Results *results, long case_row); /* around all others; or NULL */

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

typedef struct {
    double graphs, nodes;
    double operations, ns; /* of the rest */
} OutsideGraphs;

OutsideGraphs outside_graphs(Step step);

/* Of a node's graph. The first gives NULL, and the second a count of 0, where the profile lacks them. */
const GraphRow *graph_of_row(const Results *results, const TypicalRow *node);
const EdgeRow *edges_of_row(const Results *results, const TypicalRow *node, size_t *count);

static inline bool is_timed_whole(const Results *results, const TypicalRow *node) {
    const GraphRow *graph = graph_of_row(results, node);
    return graph && graph->whole_ns > 0;
}

/* The kind in /launches of a replay that was timed as a whole. There, `lane` is the number of any operation's graph. */
#define WHOLE_REPLAY_KIND "graph"

/* The time between the nodes of the typical step's graphs. It is part of SHARE_LAUNCHING, but none of the host's. */
double graph_gaps_ns(const Results *results, long case_row);
#define GRAPH_GAPS_METRIC "step_graph_gaps"

/* With mean_value, what was taken out of a step's time as the tracer's part in its replays. */
#define REPLAY_COST_METRIC "replay_cost"

/* A loop of the tree. Each comes before those inside it. The sample `step_loop` is the index of the step's. */
typedef struct {
    double operations, repeats; /* of a pass; and the passes in the whole trace */
    double share;               /* of all operations */
    int parent;                 /* the index of the loop around it, or -1 */
} LoopFigures;

/* `index` counts from 0. Reading gives false past the last. */
void loop_store(Results *results, long case_row, size_t index, LoopFigures loop);
bool loop_read(const Results *results, long case_row, size_t index, LoopFigures *loop);
