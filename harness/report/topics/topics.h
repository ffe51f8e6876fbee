/* The report's sections about particular workloads. This is all that the rest of the harness knows of them.
 *
 * A workload opts in by declaring a `topic`. A section is left out of a run that has no workload with its topic. */
#pragma once

#include "report/sections.h"

/* The places on a run's page where such sections can stand, from the top. */
typedef enum {
    PLACE_COSTS,     /* findings: what a launch costs */
    PLACE_ADVICE,    /* findings: what to use when */
    PLACE_PARTS,     /* where the time goes, before the timeline */
    PLACE_LATENCIES, /* and after it */
    PLACE_CURES,     /* when a cure pays, after the break-even chart */
    PLACE_PROBES,
} Place;

void topics_write(const Report *report, Place place);

/* The charts that open a workload's part of the page. False if it has none of its own, and so gets the usual ones. */
bool topics_write_charts(const Report *report, const Survey *survey);
void topics_write_details(const Report *report, const WorkloadRow *workload); /* after its table of cases */
void topics_print(const Results *results, FILE *out);                         /* after the terminal's table */
void topics_print_summary(const Results *results, FILE *out); /* of those that have no row in that table */

/* False if its variants are too many for a chart of time against size. */
bool topic_charts_sizes(const WorkloadRow *workload);

void write_claims(const Report *report);

/* Whether it is about copies, which stamps cannot see. */
bool topic_needs_cupti(const WorkloadRow *workload);

/* The line of empty kernels nearest to the usual length, in one lane or in several; or -1. */
long empty_line(const Results *results, StrategyTraits strategy, bool several_lanes);

/* Their names are the same for any file, so that runs can stand side by side. */
enum { LAUNCH_COSTS = 5 };
typedef struct {
    const char *name;
    long case_row; /* or -1 */
} LaunchCost;

LaunchCost launch_cost(const Results *results, size_t index);
