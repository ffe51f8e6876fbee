/* What the mean step takes without the tracer, where that is known. */
#pragma once

#include "profile/analyse.h"
#include "profile/events/trace.h"

void analysis_add_untraced(Analysis *analysis, double ns);
void analysis_set_untraced(Analysis *analysis, long case_row, double ns);
void analysis_time_untraced_part(Analysis *analysis, const Trace *trace); /* of the last case, if it has one */
void analysis_add_rerun(Analysis *analysis, const char *folder, const char *how_it_failed); /* or NULL */

/* From what the typical step takes without it. */
double untraced_mean_ns(const Results *results, long case_row, double typical_ns);
