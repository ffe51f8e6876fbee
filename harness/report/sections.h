/* The sections of a run's page that serve any workload. Each adds nothing unless its cases were measured.
 *
 * A new one is a file in this folder. Declare its function here, and call it from write_sections in report.c. A section
 * about one workload goes into topics/ instead: give the workload a `topic`, declare the function in built_in.h, and
 * add a row to the table in topics.c.
 *
 * analysis/lookup.h finds cases, analysis/timing.h gives their times, and render/page.h and render/charts.h write and
 * escape the output. Try it with `launchtax report` on a stored run, which needs no GPU. */
#pragma once

#include "analysis/families.h"
#include "analysis/gains.h"
#include "render/charts.h"
#include "report/phrases.h"

void write_run_warning(const Report *report); /* what a reader must know before any figure */
void write_opening(const Report *report);
void write_headline_figures(const Report *report);
void write_run_quality(const Report *report);
void write_winners(const Report *report, const WorkloadRow *workload);
void write_timeline(const Report *report, long case_row); /* under each strategy that has its variant and size */
void write_break_even(const Report *report);
void write_observers(const Report *report);

/* A workload's part of the page, and its charts. */
void write_workload(const Report *report, const WorkloadRow *workload);
void write_group(const Report *report, const Group *group);
void write_speedups(const Report *report, const Survey *survey);
void write_times(const Report *report, const Survey *survey, const Family *family);

/* The case whose round makes the clearest timeline, or -1: with NULL in any workload, else a short round of this one.
 */
long best_timeline(const Results *results, const WorkloadRow *workload);

/* The baseline variant at the size where launches matter most, or -1. A probe of the launch path has none. */
long smallest_case(const Results *results, const WorkloadRow *workload, StrategyTraits strategy);
