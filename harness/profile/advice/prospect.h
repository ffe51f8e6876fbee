/* What the listed actions would give together. */
#pragma once

#include "profile/advice/actions.h"

typedef struct {
    bool is_estimated;    /* some action has an estimate. Only those count for the next two, and not the bounds */
    Estimate ns, speedup; /* without one, the speed-up is 1, and at most that of `best_ns` */
    bool is_graph;        /* the only such action is a capture of the whole step */
    double best_ns;       /* if each bound were reached too */
} Prospect;

Prospect prospect_of(const Actions *actions, const Prediction *prediction, double busy_ns);
