/* Finds where a case's history changed. The sample here is the run, since the processes of one run share its day. */
#pragma once

#include "analysis/statistics.h"

typedef struct {
    size_t at; /* the first run at the new level */
    double change;
} HistoryStep;

typedef struct {
    ARRAY(HistoryStep) steps;
    double creep; /* from first to last beyond the steps, or 0 if that is small or within the noise */
    double jump;  /* of the latest run alone, which the next will confirm or not; or 0 */
} HistoryChanges;

/* From the logarithm of each run's time, in order of date. `least_noise` is the uncertainty of one run's figure. */
HistoryChanges history_changes(const Numbers *runs, double least_noise);
