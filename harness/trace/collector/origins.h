/* The stack that made each node of a graph, for as long as that graph lives. Any thread may call these. */
#pragma once

#include "trace/collector/library.h"

uint64_t node_id(CUgraphNode node); /* as the records of its work have it, or 0 */

void origins_take(uint64_t node); /* this thread's stack, if the time for stacks allows */
void origins_copy(uint64_t from, uint64_t to);
uint32_t origin_of(uint64_t node); /* a frame, or 0 */
bool origins_has_graph(uint32_t graph);
void origins_forget(uint32_t graph);

/* Writes the stack of a call that builds a graph, if stacks of nodes were taken since the last. That marks its step as
 * slowed by them. */
void origins_mark_call(uint32_t correlation);
