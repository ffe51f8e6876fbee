/* `launchtax profile --from`: a profile of a trace that is already in a file. It needs no GPU, and looks at nothing of
 * this machine. */
#pragma once

#include "profile/analyse.h"

typedef struct {
    const char *source;                 /* the file, if the trace is in one */
    const char *path;                   /* a new file, or NULL to keep the results in memory */
    const char *step_name, *costs_path; /* or NULL */
    double untraced_ns;                 /* or 0 */
    bool find_step;                     /* whatever step the file names */
    long loop_number;                   /* from 1, or 0 */
    bool in_detail;                     /* for the printing */
} AnalysisSettings;

/* Gives an analysis that is ready to save. Free it after a failure too. */
bool analyse_file(const AnalysisSettings *settings, Analysis *analysis, Error *error);

/* Whether other rules than today's analysed it, so that its figures must not be shown. */
bool profile_is_outdated(const Results *results);

/* If `results`, which are those of `path`, are such a profile, these replace them with a new analysis of its trace.
 * The first also saves that as `copy`, unless that is NULL. */
bool profile_refresh_into(const char *path, const char *copy, Results *results, Error *error);
bool profile_refresh(const char *path, Results *results, Error *error);
