#include "profile/loops/plan.h"

#include "analysis/statistics.h"
#include "profile/loops/step.h"

#include <search.h>

/* Threads that take turns hand over a few times in a step: to the backward pass and back, or to a loader and back. */
enum { MOST_HANDOVERS = 4 };

enum { MOST_DISTANCES = 1000000 };

typedef struct {
    uint64_t key;
    size_t value;
} Entry;

ORDER_BY(compare_entries, Entry, key)

/* `latest` is a set that has, for each graph, one more than the position of its latest replay. */
static void note_replay(void **latest, const Graph *graph, size_t position, Numbers *distances) {
    if (!graph || distances->count == MOST_DISTANCES)
        return;
    Entry *entry = set_add(latest, &(Entry){graph->number}, sizeof(Entry), compare_entries);
    if (entry->value)
        PUSH(*distances, (double)(position + 1 - entry->value));
    entry->value = position + 1;
}

/* Of all threads, or of the plan's one. Notes the thread that launches most kernels, and gives how often the thread
 * changes. */
static size_t gather(const Trace *trace, StepPlan *plan, Sequence *sequence) {
    AUTO(cursor_free) TraceCursor cursor = cursor_start(trace);
    AUTO_FREE Events events = {0};
    void *symbols = NULL, *threads = NULL, *replays = NULL;
    Numbers distances = {0};
    size_t most_kernels = 0, handovers = 0;
    uint32_t latest = 0;
    for (; sequence->symbols.count < MOST_PLANNED_TOKENS && cursor_next(&cursor, &events); events.count = 0) {
        const Event *call = events.items;
        plan->uses_gpu |= LAST(events)->kind != SPOOL_CALL || call->role == ROLE_LAUNCH;
        if (!call->token || (plan->one_thread && call->thread != plan->thread))
            continue;
        Entry *symbol = set_add(&symbols, &(Entry){call->token}, sizeof(Entry), compare_entries);
        Entry *thread = set_add(&threads, &(Entry){call->thread}, sizeof(Entry), compare_entries);
        if (!symbol->value) {
            PUSH(sequence->tokens, call->token);
            symbol->value = sequence->tokens.count;
        }
        const SpoolRecord *stack = stacks_find(&trace->stacks, call->correlation);
        if (stack && stack->name)
            PUSH(sequence->stacks, (KnownStack){sequence->symbols.count, stack->name});
        note_replay(&replays, graphs_find(&trace->graphs, graph_of(LAST(events)->node)), sequence->symbols.count,
                    &distances);
        PUSH(sequence->symbols, (Symbol)symbol->value - 1);
        handovers += sequence->symbols.count > 1 && call->thread != latest;
        latest = call->thread;
        thread->value += (call->token & TOKEN_HAS_KERNEL) != 0;
        plan->thread = thread->value > most_kernels ? call->thread : plan->thread;
        most_kernels = thread->value > most_kernels ? thread->value : most_kernels;
    }
    tdestroy(symbols, free);
    tdestroy(threads, free);
    tdestroy(replays, free);
    sequence->replay_distance = take_median(&distances);
    sequence->has_ends = sequence->symbols.count < MOST_PLANNED_TOKENS && trace_has_end(trace) && !trace->spool.from_ns;
    return handovers;
}

/* Gives the bits that a symbol takes in the description. Sets `is_mixed` if threads may be in each other's way. */
static double make_plan(const Trace *trace, long loop_number, StepPlan *plan, bool *is_mixed) {
    Sequence sequence = {.frames = trace->stacks.frames.items};
    size_t handovers = gather(trace, plan, &sequence);
    *is_mixed = handovers > 0;
    AUTO(tree_free) LoopTree tree = tree_find(&sequence);
    FOR_EACH (loop, tree.loops)
        PUSH(plan->loops, (LoopFigures){loop_operations(loop), (double)loop->passes,
                                        (double)loop->operations / (double)tree.operations, loop->parent});
    plan->step = loop_number > 0 && (size_t)loop_number <= tree.loops.count ? (int)loop_number - 1
                                                                            : step_choose(&sequence, &tree);
    plan->tokens = sequence.symbols.count;
    if (plan->tokens && plan->step != NO_LOOP) {
        const Loop *step = &tree.loops.items[plan->step];
        plan->edges = edges_find(&sequence,
                                 loop_is_regular(step) ? marker_without_strays(&sequence, step->marker) : step->marker);
        *is_mixed = handovers > MOST_HANDOVERS * step->passes && !loop_is_regular(step);
        plan->may_be_layer = step->parent == NO_LOOP && !meetings_in(&sequence, step->marker.body);
    }
    free(sequence.symbols.items);
    free(sequence.tokens.items);
    free(sequence.stacks.items);
    return tree.bits_a_symbol;
}

/* Threads that get in each other's way are far harder to describe than the busiest is alone. */
StepPlan step_plan_find(const Trace *trace, long loop_number) {
    StepPlan together = {0};
    bool is_mixed = false;
    double bits_together = make_plan(trace, loop_number, &together, &is_mixed);
    if (!is_mixed)
        return together;
    StepPlan alone = {.one_thread = true, .thread = together.thread};
    bool is_better_alone = make_plan(trace, loop_number, &alone, &is_mixed) < MOST * bits_together && alone.edges;
    step_plan_free(is_better_alone ? &together : &alone);
    return is_better_alone ? alone : together;
}

void step_plan_free(StepPlan *plan) {
    free(plan->loops.items);
    free(plan->edges);
}
