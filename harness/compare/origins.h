/* Says where in a program one profile has launches or waits that another lacks. */
#pragma once

#include "compare/measurements.h"

void origins_find(const Results *profile, long case_row, const char *count, Metric *metric); /* of the count so named */
void origins_copy(Metric *to, const Metric *from);

/* Such as "+2 at train.py:12 (step)", in the best terms that both sides have. NULL if they do not show it. */
const char *origins_of_rise(const Metric *base, const Metric *new);
