#include "profile/events/graphs.h"

#include "analysis/statistics.h"
#include "profile/events/fitting.h"
#include "store/results.h"

#include <math.h>
#include <sys/param.h>

/* These bound the memory. Past them, a replay that was timed as a whole counts as one operation, or the work in a
 * condition's body is left out. */
enum { MOST_GRAPHS = 200000, MOST_OPERATIONS = 200000, MOST_LAID_OUT = 600000, MOST_OWNERS = 1000000 };

/* Between the quartiles of a graph's replays. Beyond it they do different work, as a loop's may, and a few that were
 * timed as a whole say nothing of the others. */
static const double MOST_SPREAD = 1.15;
enum { LEAST_WHOLE = 3 }; /* to show that */

void graphs_take(Graphs *graphs, const SpoolRecord *record, size_t frames) {
    bool has_room = graphs->nodes.count + graphs->edges.count < SPOOL_MAX_GRAPH_PARTS;
    if (record->kind == SPOOL_GRAPH && graphs->list.count < MOST_GRAPHS && graph_of(record->id) < INT32_MAX)
        PUSH(graphs->list, (Graph){graph_of(record->id)});
    else if (record->kind == SPOOL_NODE && has_room && record->name >= SPOOL_KERNEL && record->name <= SPOOL_FILL)
        PUSH(graphs->nodes, (GraphNode){record->id, record->place <= frames ? record->place : 0,
                                        (uint32_t)graphs->nodes.count, .kind = (uint8_t)record->name});
    else if (record->kind == SPOOL_EDGE && has_room && graph_of(record->size) == graph_of(record->id))
        PUSH(graphs->edges, (GraphEdge){record->size, record->id, record->name != 0});
    else if (record->kind == SPOOL_KERNEL && is_whole_graph(record->id) && graphs->wholes.count < MOST_GRAPHS)
        PUSH(graphs->wholes, *record);
    else if (record->kind == SPOOL_REPLAY && graphs->owners.count < MOST_OWNERS)
        PUSH(graphs->owners, (BodyOwner){graph_of(record->id), record->correlation, record->start_ns});
}

ORDER_BY(compare_graphs, Graph, number)
ORDER_BY(compare_node_ids, GraphNode, id)

static int compare_owners(const void *a, const void *b) {
    const BodyOwner *x = a, *y = b;
    return x->graph != y->graph ? ORDER(x->graph, y->graph) : ORDER(x->correlation, y->correlation);
}

static int compare_nodes(const void *a, const void *b) {
    const GraphNode *x = a, *y = b;
    return x->id != y->id ? ORDER(x->id, y->id) : ORDER(y->order, x->order);
}

static int compare_edges(const void *a, const void *b) {
    const GraphEdge *x = a, *y = b;
    return x->to != y->to ? ORDER(x->to, y->to) : ORDER(x->from, y->from);
}

static int compare_records(const void *a, const void *b) {
    const SpoolRecord *x = a, *y = b;
    return x->correlation != y->correlation ? ORDER(x->correlation, y->correlation)
           : x->id != y->id                 ? ORDER(x->id, y->id)
                                            : ORDER(x->start_ns, y->start_ns);
}

Graph *graphs_find(const Graphs *graphs, uint32_t number) {
    return graphs->list.count
               ? bsearch(&(Graph){number}, graphs->list.items, graphs->list.count, sizeof(Graph), compare_graphs)
               : NULL;
}

const GraphNode *graphs_node(const Graphs *graphs, uint64_t id) {
    return graphs->nodes.count ? bsearch(&(GraphNode){id}, graphs->nodes.items, graphs->nodes.count, sizeof(GraphNode),
                                         compare_node_ids)
                               : NULL;
}

static void keep_latest_nodes(Graphs *graphs) {
    SORT(graphs->nodes, compare_nodes);
    size_t count = 0;
    FOR_EACH (node, graphs->nodes)
        if (!count || node->id != graphs->nodes.items[count - 1].id)
            graphs->nodes.items[count++] = *node;
    graphs->nodes.count = count;
}

static bool is_timed(const SpoolRecord *record) {
    return record->start_ns && record->end_ns >= record->start_ns && record->end_ns - record->start_ns < MAX_TIME_NS;
}

static uint32_t distance_to_wholes(const Graph *graph, uint32_t correlation) {
    return !correlation ? UINT32_MAX : MAX(correlation, graph->amid_wholes) - MIN(correlation, graph->amid_wholes);
}

static void keep_nearest(const Graph *graph, NearReplay *kept, size_t count, NearReplay replay) {
    NearReplay *furthest = kept;
    for (NearReplay *other = kept; other < kept + count; other++) {
        if (other->correlation == replay.correlation)
            return;
        if (distance_to_wholes(graph, other->correlation) > distance_to_wholes(graph, furthest->correlation))
            furthest = other;
    }
    if (distance_to_wholes(graph, replay.correlation) < distance_to_wholes(graph, furthest->correlation))
        *furthest = replay;
}

static void offer_by_node(Graph *graph, uint32_t correlation) {
    if (graph->amid_wholes)
        keep_nearest(graph, graph->by_node, NEAREST_BY_NODE, (NearReplay){correlation});
    for (size_t i = 0; i < SPOOL_WHOLE_REPLAYS; i++)
        graph->spoiled[i] =
            correlation < graph->whole[i].correlation ? MAX(graph->spoiled[i], correlation) : graph->spoiled[i];
}

bool is_spoiled(const Graph *graph, uint32_t correlation) {
    bool is = false;
    for (size_t i = 0; graph && correlation && i < SPOOL_WHOLE_REPLAYS; i++)
        is |= graph->spoiled[i] == correlation;
    return is;
}

static void settle_wholes(const Graphs *graphs) {
    FOR_EACH (whole, graphs->wholes) {
        Graph *graph = graphs_find(graphs, graph_of(whole->id));
        if (!graph)
            continue;
        keep_nearest(
            graph, graph->whole, SPOOL_WHOLE_REPLAYS,
            (NearReplay){whole->correlation, is_timed(whole) ? (double)(whole->end_ns - whole->start_ns) : NAN});
    }
    FOR_EACH (graph, graphs->list) {
        Numbers correlations = {0};
        for (size_t i = 0; i < SPOOL_WHOLE_REPLAYS && graph->whole[i].correlation; i++)
            PUSH(correlations, graph->whole[i].correlation);
        graph->amid_wholes = correlations.count ? (uint32_t)take_median(&correlations) : 0;
    }
}

static Numbers times_of(const NearReplay *replays, size_t count) {
    Numbers times = {0};
    for (size_t i = 0; i < count; i++)
        if (replays[i].ns > 0)
            PUSH(times, replays[i].ns);
    return times;
}

/* NaN if they are too few, or differ too much. */
static double steady_ns(const NearReplay *replays, size_t count, size_t least) {
    AUTO_FREE Numbers times = times_of(replays, count);
    return times.count >= least && quantile(&times, 0.75) <= MOST_SPREAD * quantile(&times, 0.25)
               ? quantile(&times, 0.5)
               : NAN;
}

/* Other work on the GPU, and a late event, only lengthen a replay. So the time is the middle of the shortest ones that
 * agree, or NaN if none do. */
static double undisturbed_ns(const Graph *graph) {
    AUTO_FREE Numbers times = times_of(graph->whole, SPOOL_WHOLE_REPLAYS);
    numbers_sort(&times);
    for (size_t first = 0, end = 0; times.count >= LEAST_WHOLE && first < times.count / 2; first++) {
        while (end < times.count && times.items[end] <= MOST_SPREAD * times.items[first])
            end++;
        if (end - first > 1)
            return quantile(&(Numbers){times.items + first, end - first}, 0.5);
    }
    return NAN;
}

/* A graph with conditions is timed before any replay by node, and its longer replays may then have done more work. */
static double true_ns(const Graph *graph) {
    bool follows_nodes = graph->spoiled[0] != 0;
    return follows_nodes ? undisturbed_ns(graph) : steady_ns(graph->whole, SPOOL_WHOLE_REPLAYS, LEAST_WHOLE);
}

static void keep_earlier(uint64_t *kept_ns, uint64_t ns) {
    *kept_ns = *kept_ns && *kept_ns < ns ? *kept_ns : ns;
}

static void survey_operation(const Graphs *graphs, Graph *graph, const SpoolRecord *record) {
    graph->is_replayed = true;
    if (is_whole_graph(record->id))
        return;
    offer_by_node(graph, record->correlation);
    if (!is_timed(record))
        return;
    keep_earlier(record->correlation ? &graph->first_outer_ns : &graph->first_body_ns, record->start_ns);
    BodyOwner *owner = graphs->owners.count
                           ? bsearch(&(BodyOwner){graph->number, record->correlation}, graphs->owners.items,
                                     graphs->owners.count, sizeof *owner, compare_owners)
                           : NULL;
    if (owner) {
        keep_earlier(&owner->first_ns, record->start_ns);
        owner->last_ns = MAX(owner->last_ns, record->end_ns);
    }
}

/* A replay may be launched long before it runs. Its bodies then follow its own first work, if the graph starts with
 * some, and else the last work of the replay before. */
static void settle_owners(Graphs *graphs) {
    FOR_EACH (owner, graphs->owners) {
        Graph *graph = graphs_find(graphs, owner->graph);
        const BodyOwner *before =
            owner > graphs->owners.items && owner[-1].graph == owner->graph ? owner - 1 : &(BodyOwner){0};
        if (!graph)
            continue;
        offer_by_node(graph, owner->correlation);
        bool leads = owner->first_ns && graph->first_outer_ns <= graph->first_body_ns;
        owner->from_ns = MAX(leads ? owner->first_ns : MAX(owner->from_ns, before->last_ns), before->from_ns);
    }
}

void graphs_tie_body(const Graphs *graphs, SpoolRecord *record) {
    if (!spool_is_operation(record) || record->correlation)
        return;
    size_t after = 0;
    for (size_t end = graphs->owners.count; after < end;) {
        const BodyOwner *middle = &graphs->owners.items[(after + end) / 2];
        if (middle->graph != graph_of(record->id) ? middle->graph < graph_of(record->id)
                                                  : middle->from_ns <= record->start_ns)
            after = (after + end) / 2 + 1;
        else
            end = (after + end) / 2;
    }
    if (after && graphs->owners.items[after - 1].graph == graph_of(record->id))
        record->correlation = graphs->owners.items[after - 1].correlation;
}

static NearReplay *near_replay(Graph *graph, uint32_t correlation) {
    for (size_t i = 0; graph && correlation && i < NEAREST_BY_NODE; i++)
        if (graph->by_node[i].correlation == correlation)
            return &graph->by_node[i];
    return NULL;
}

typedef struct {
    NearReplay *replay;
    uint64_t start_ns, end_ns;
} NearNode;

typedef ARRAY(NearNode) NearNodes;

static int compare_near_nodes(const void *a, const void *b) {
    const NearNode *x = a, *y = b;
    return x->replay != y->replay ? ORDER(x->replay, y->replay) : ORDER(x->start_ns, y->start_ns);
}

static void add_near_nodes(NearNodes *nodes) {
    SORT(*nodes, compare_near_nodes);
    FOR_EACH (node, *nodes) {
        NearReplay *replay = node->replay;
        replay->ns += newly_covered_ns(&replay->end_ns, node->start_ns, node->end_ns);
        keep_earlier(&replay->start_ns, node->start_ns);
    }
    nodes->count = 0;
}

static void sum_up_near_replays(const Graphs *graphs, const SpoolReader *spool) {
    AUTO_FREE NearNodes nodes = {0};
    fseek(spool->file, sizeof(SpoolRecord), SEEK_SET);
    for (SpoolRecord record; spool_reader_again(spool, &record);) {
        graphs_tie_body(graphs, &record);
        Graph *graph = spool_is_operation(&record) ? graphs_find(graphs, graph_of(record.id)) : NULL;
        NearReplay *replay = is_spoiled(graph, record.correlation) ? NULL : near_replay(graph, record.correlation);
        if (!replay)
            continue;
        replay->records++;
        if (is_timed(&record))
            PUSH(nodes, (NearNode){replay, record.start_ns, record.end_ns});
        else
            replay->ns = NAN;
        if (nodes.count == MOST_LAID_OUT)
            add_near_nodes(&nodes);
    }
    add_near_nodes(&nodes);
}

/* A replay with more records has lost fewer, and of equals the latest is furthest from warm-up. NULL if none is whole.
 */
static const NearReplay *best_replay(const Graph *graph) {
    const NearReplay *best = NULL;
    for (const NearReplay *replay = graph->by_node; replay < graph->by_node + NEAREST_BY_NODE; replay++)
        if (replay->ns > 0 && replay->end_ns - replay->start_ns < MAX_TIME_NS &&
            (!best || (replay->records != best->records ? replay->records > best->records
                                                        : replay->correlation > best->correlation)))
            best = replay;
    return best;
}

static void read_best_replays(Graphs *graphs, const SpoolReader *spool) {
    size_t room = MOST_LAID_OUT;
    FOR_EACH (graph, graphs->list) {
        const NearReplay *best = best_replay(graph);
        graph->by_node_ns = best ? (int64_t)(best->end_ns - best->start_ns) : ABSENT;
        graph->best = best && best->records <= MIN(room, MOST_OPERATIONS) ? best : NULL;
        room -= graph->best ? graph->best->records : 0;
    }
    fseek(spool->file, sizeof(SpoolRecord), SEEK_SET);
    for (SpoolRecord record; room < MOST_LAID_OUT && spool_reader_again(spool, &record);) {
        graphs_tie_body(graphs, &record);
        Graph *graph = spool_is_operation(&record) ? graphs_find(graphs, graph_of(record.id)) : NULL;
        if (!graph || !graph->best || record.correlation != graph->best->correlation ||
            record.name >= spool->names.count)
            continue;
        record.start_ns -= graph->best->start_ns;
        record.end_ns -= graph->best->start_ns;
        PUSH(graph->traced, record);
    }
}

static double fitted_ns(const Graph *graph) {
    return graph->whole_ns > 0 ? round(graph->whole_ns) : fmax((double)graph->by_node_ns, 1);
}

static void fit_traced(Graph *graph) {
    AUTO_FREE ARRAY(NodeSpan) spans = {0};
    FOR_EACH (record, graph->traced)
        PUSH(spans, (NodeSpan){(int64_t)record->start_ns, (int64_t)(record->end_ns - record->start_ns)});
    fit_spans(spans.items, spans.count, fitted_ns(graph));
    for (size_t i = 0; i < spans.count; i++) {
        graph->traced.items[i].start_ns = (uint64_t)spans.items[i].start_ns;
        graph->traced.items[i].end_ns = (uint64_t)(spans.items[i].start_ns + spans.items[i].duration_ns);
    }
}

void graphs_settle(Graphs *graphs, const SpoolReader *spool) {
    SORT(graphs->list, compare_graphs);
    SORT(graphs->edges, compare_edges);
    SORT(graphs->owners, compare_owners);
    keep_latest_nodes(graphs);
    if (!graphs->list.count)
        return;
    settle_wholes(graphs);
    fseek(spool->file, sizeof(SpoolRecord), SEEK_SET);
    for (SpoolRecord record; spool_reader_again(spool, &record);) {
        Graph *graph = spool_is_operation(&record) && record.id ? graphs_find(graphs, graph_of(record.id)) : NULL;
        if (graph)
            survey_operation(graphs, graph, &record);
    }
    settle_owners(graphs);
    sum_up_near_replays(graphs, spool);
    read_best_replays(graphs, spool);
    FOR_EACH (graph, graphs->list) {
        graph->work_ns = steady_ns(graph->by_node, NEAREST_BY_NODE, 1);
        graph->whole_ns = graph->work_ns > 0 ? true_ns(graph) : NAN;
        SORT(graph->traced, compare_records);
        fit_traced(graph);
    }
}

void graphs_free(Graphs *graphs) {
    FOR_EACH (graph, graphs->list)
        free(graph->traced.items);
    free(graphs->list.items);
    free(graphs->nodes.items);
    free(graphs->edges.items);
    free(graphs->owners.items);
    free(graphs->wholes.items);
}

SpoolRecord laid_out_node(const Graph *graph, const SpoolRecord *whole, size_t index) {
    SpoolRecord record = graph->traced.items[index];
    record.correlation = whole->correlation;
    if (!is_timed(whole)) {
        record.start_ns = record.end_ns = 0;
        return record;
    }
    double stretch = (double)(whole->end_ns - whole->start_ns) / fitted_ns(graph);
    record.start_ns = whole->start_ns + (uint64_t)llround(stretch * (double)record.start_ns);
    record.end_ns = whole->start_ns + (uint64_t)llround(stretch * (double)record.end_ns);
    return record;
}
