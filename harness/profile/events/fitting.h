/* Measures the nodes of a replay as they were traced, and fits them into the shorter time that it truly takes. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    int64_t start_ns, duration_ns;
} NodeSpan;

/* For how long any of them runs. That measures a replay's work, whereas the sum of its nodes' times
 * depends on how those that overlap happen to share the GPU. Sorts them. */
double covered_ns(NodeSpan *spans, size_t count);
double newly_covered_ns(uint64_t *until_ns, uint64_t start_ns, uint64_t end_ns); /* for each, in the order of starts */

/* The tracer opens gaps more than it lengthens kernels, so those shrink first. The first node then starts at 0. */
void fit_spans(NodeSpan *spans, size_t count, double ns);
