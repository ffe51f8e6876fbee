#include "stand_in/scripted_graphs.h"

#include "common/text.h"

#include <sys/param.h>

enum { GRAPHS = 4, GAP_NS = 200, EARLY_NS = 400, TRACED_NODE_NS = 100, TRACED_CALL_NS = 200000, CALL_NS = 30000 };

typedef struct {
    StandInGraph source, executable;
    long passes;
    bool varies;
    uint32_t last_traced;
} Scripted;

typedef struct {
    Scripted *graph;
    uint32_t stream;
    uint64_t *free_ns;
} Replay;

static Scripted graphs[GRAPHS], captured;
static bool is_capturing;
static StandInNode next;
static Strings names; /* records point into these */

/* To a stack, it is the function by which nvcc would launch a kernel of this name. */
static void add_node(const char *name, uint64_t ns) __asm__("_Z8add_nodev");

static void add_node(const char *name, uint64_t ns) {
    size_t known = strings_intern(&names, name);
    next.name = names.items[known];
    next.ns = ns;
    graph_add(&captured.source, next);
    next = (StandInNode){.dependencies = {&captured.source.nodes[captured.source.count - 1]}, .in_body = next.in_body};
}

static void capture(const char *word, const char *operand) {
    char *rest = NULL;
    if (text_equal(word, "early")) {
        next.is_programmatic = true;
    } else if (text_starts(word, "after:")) {
        for (size_t i = 0; i < MOST_DEPENDENCIES; i++, operand = rest + (*rest == ',')) {
            long number = strtol(operand, &rest, 10);
            next.dependencies[i] = number ? &captured.source.nodes[number - 1] : NULL;
        }
    } else if (text_starts(word, "body:")) {
        captured.passes = strtol(operand, &rest, 10);
        captured.varies = *rest == '?';
        next.is_condition = true;
        add_node("", 0);
        next.in_body = true;
    } else {
        const char *time = strchr(word, '=');
        AUTO_FREE char *name = text_format("%.*s", (int)strcspn(word, "="), word);
        next.varies = time && strchr(time, '?');
        add_node(name, time ? strtoull(time + 1, NULL, 10) : 1000);
    }
}

static uint64_t run_node(const Replay *replay, const StandInNode *node, uint32_t correlation, uint64_t start_ns) {
    static unsigned short seed[3] = {7, 8, 9};
    uint64_t ns = node->varies ? 1 + (uint64_t)nrand48(seed) % node->ns : node->ns;
    uint64_t end_ns = start_ns + ns + (cupti_records_kernels() ? TRACED_NODE_NS : 0);
    CUpti_ActivityKernel9 kernel = {
        CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, .start = start_ns,  .end = end_ns,          .streamId = replay->stream,
        .correlationId = correlation,          .name = node->name, .graphNodeId = node->id};
    cupti_deliver(&kernel, sizeof kernel);
    return end_ns;
}

static void run_graph(void *context, uint32_t correlation, uint64_t *start_ns, uint64_t *end_ns) {
    static unsigned short seed[3] = {4, 5, 6};
    const Replay *replay = context;
    const StandInGraph *graph = &replay->graph->executable;
    uint64_t launched_ns = cupti_advance(cupti_records_kernels() ? TRACED_CALL_NS : CALL_NS);
    *end_ns = *start_ns = MAX(*replay->free_ns, launched_ns);
    uint64_t ends_ns[MOST_NODES] = {0};
    size_t body = 0;
    for (; body < graph->count && !graph->nodes[body].is_condition; body++) {
        const StandInNode *node = &graph->nodes[body];
        uint64_t ready_ns = *start_ns;
        for (size_t i = 0; i < MOST_DEPENDENCIES && node->dependencies[i]; i++)
            ready_ns = MAX(ready_ns, ends_ns[node->dependencies[i] - captured.source.nodes] + GAP_NS -
                                         (node->is_programmatic ? GAP_NS + EARLY_NS : 0));
        ends_ns[body] = run_node(replay, node, correlation, ready_ns);
        *end_ns = MAX(*end_ns, ends_ns[body]);
    }
    for (long passes = replay->graph->varies ? 1 + nrand48(seed) % replay->graph->passes : replay->graph->passes;
         passes > 0; passes--)
        for (size_t i = body + 1; i < graph->count; i++)
            *end_ns = run_node(replay, &graph->nodes[i], 0, *end_ns + GAP_NS);
    *replay->free_ns = *end_ns;
    if (cupti_records_kernels())
        replay->graph->last_traced = correlation;
    else if (replay->graph->last_traced)
        cupti_move_ends(replay->graph->last_traced, *end_ns);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): run_graph sets it */
bool act_on_graphs(const char *word, uint32_t thread, uint32_t stream, uint64_t *free_ns) {
    const char *operand = word + strcspn(word, ":") + (strchr(word, ':') != NULL);
    Scripted *named = &graphs[strtoul(operand, NULL, 10) % GRAPHS];
    if (text_equal(word, "begin")) {
        is_capturing = true;
        next = (StandInNode){0};
        captured.passes = captured.varies = 0;
        graph_begin(&captured.source);
    } else if (is_capturing && text_starts(word, "end:")) {
        is_capturing = false;
        *named = captured;
        graph_instantiate(&captured.source, &named->executable, thread);
    } else if (is_capturing) {
        capture(word, operand);
    } else if (text_starts(word, "late:")) {
        graph_hold_up(strtoull(operand, NULL, 10));
    } else if (text_starts(word, "replay:")) {
        graph_launch(&named->executable, thread, run_graph, &(Replay){named, stream, free_ns});
    } else {
        return false;
    }
    return true;
}
