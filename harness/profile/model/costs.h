/* What launching costs on a machine, from launchtax's own cases. */
#pragma once

#include "run/machine.h"
#include "store/results.h"

/* Nanoseconds, or NaN where unknown. Nodes are those of a process that has used several streams, by whichever method
 * they were measured. */
typedef struct {
    double launch_ns;      /* one more empty launch in a stream */
    double round_trip_ns;  /* what a lone launch and its wait add to a kernel */
    double empty_node_ns;  /* an empty kernel in a graph */
    double empty_trace_ns; /* how long the tracer says that an empty kernel runs */
    double small_trace_ns; /* likewise, the shortest kernel that does real work */
    double gap_ns;         /* what such a kernel takes in a graph, beyond its traced duration */
    double setup_ns;       /* capturing, instantiating and uploading a node */
    double one_stream_ns;  /* what a node saves in a process that has used one stream only */
    /* Without a measurement, one_stream_ns is what was added to nodes that were timed with one stream; or else 0. */
    bool one_stream_measured;
    bool recorded; /* they are the next, and so say little about the trace's machine */
} Costs;

/* For a trace that comes without any. */
#define RECORDED_COSTS_GPU "H200"
extern const Costs recorded_costs;

Costs costs_of(const Results *results); /* of a run, or as a profile stores them */
bool costs_known(const Costs *costs);
void costs_store(const Costs *costs, Results *profile);

/* Costs that were measured for a profile, or that --costs lends it. */
typedef struct {
    Costs costs;
    double tracer_ns; /* what the collector adds to a launch, or NaN */
    const char *gpu;  /* that the lending file names, as a phrase; or NULL */
} GivenCosts;

bool costs_load(const char *path, GivenCosts *given, Error *error); /* does nothing without a path */
bool costs_measure(const Worker *worker, const Machine *machine, GivenCosts *given,
                   Error *error); /* on the first GPU */
