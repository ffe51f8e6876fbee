/* The stand-in's graphs, and the events by which the collector times them. A node's or graph's address is its handle.
 */
#pragma once

#include "stand_in/activity.h"

enum { MOST_NODES = 512, MOST_DEPENDENCIES = 2 };

typedef struct StandInNode {
    uint64_t id, ns;
    const char *name;
    struct StandInNode *dependencies[MOST_DEPENDENCIES];
    bool is_programmatic, is_condition, in_body, varies;
} StandInNode;

typedef struct {
    uint32_t number;
    size_t count;
    StandInNode nodes[MOST_NODES];
} StandInGraph;

void graph_begin(StandInGraph *graph);
void graph_add(StandInGraph *graph, StandInNode node); /* as a capture does */
void graph_instantiate(StandInGraph *source, StandInGraph *executable, uint32_t thread);

void graph_hold_up(uint64_t ns); /* the next launch, between its first events and its work */

/* `run` is called within the launch, takes its time, and sets when the work starts and ends. */
typedef void RunGraph(void *context, uint32_t correlation, uint64_t *start_ns, uint64_t *end_ns);
void graph_launch(StandInGraph *executable, uint32_t thread, RunGraph *run, void *context);
