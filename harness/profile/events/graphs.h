/* What a spool says of a program's graphs. A few replays of each were timed as a whole, which gives its true time, and
 * the others by node. */
#pragma once

#include "common/memory.h"
#include "trace/spool_reader.h"

typedef struct {
    uint64_t id;
    uint32_t frame; /* that made it, or 0 */
    uint32_t order; /* in the spool, where a later record replaces an earlier one */
    uint8_t kind;
} GraphNode;

typedef struct {
    uint64_t from, to;
    bool is_programmatic;
} GraphEdge;

/* A replay by node of a graph with conditions, and from when on the work in their bodies is its own. */
typedef struct {
    uint32_t graph, correlation;
    uint64_t from_ns;
    uint64_t first_ns, last_ns; /* of its other work, or 0 */
} BodyOwner;

/* The whole replays are compared with so many next to them, less any that they spoiled. */
enum { NEAREST_BY_NODE = SPOOL_WHOLE_REPLAYS + 1 };

typedef struct {
    uint32_t correlation; /* 0 for none */
    double ns;
    size_t records; /* this and the next are of one by node */
    uint64_t start_ns, end_ns;
} NearReplay;

typedef struct {
    uint32_t number;
    bool is_replayed;
    uint32_t
        spoiled[SPOOL_WHOLE_REPLAYS]; /* the last replay by node before each whole one, which overwrote its times */
    uint32_t amid_wholes;             /* the correlation ID of the middle one, or 0 */
    NearReplay whole[SPOOL_WHOLE_REPLAYS],
        by_node[NEAREST_BY_NODE]; /* with their times; with the times that nodes cover */
    double whole_ns, work_ns;     /* the usual ones of those, or NaN */
    const NearReplay *best;
    ARRAY(SpoolRecord) traced; /* that one of the latter, in the order of its nodes, and fitted to the true time */
    int64_t by_node_ns;        /* which it took as traced */
    uint64_t first_outer_ns, first_body_ns;
} Graph;

/* Starts zeroed. Once settled, each list is in the order of its graphs. */
typedef struct {
    ARRAY(Graph) list;
    ARRAY(GraphNode) nodes;
    ARRAY(GraphEdge) edges;
    ARRAY(BodyOwner) owners;
    ARRAY(SpoolRecord) wholes;
} Graphs;

void graphs_take(Graphs *graphs, const SpoolRecord *record, size_t frames); /* any record, and how many frames came */
void graphs_settle(Graphs *graphs, const SpoolReader *spool);               /* after the last, and reads it again */
void graphs_free(Graphs *graphs);

Graph *graphs_find(const Graphs *graphs, uint32_t number);       /* or NULL */
const GraphNode *graphs_node(const Graphs *graphs, uint64_t id); /* or NULL */

bool is_spoiled(const Graph *graph, uint32_t correlation);

/* Gives an operation in a condition's body the correlation ID of its replay, if that is known. */
void graphs_tie_body(const Graphs *graphs, SpoolRecord *record);

/* The record that a whole replay would have had, for one of the graph's `traced`. */
SpoolRecord laid_out_node(const Graph *graph, const SpoolRecord *whole, size_t index);
