/* A line on standard error that says how far a run is and how long is left. On a terminal it is rewritten in place.
 * Elsewhere there is a line for each step, and one every few seconds within a step. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    const char *noun; /* what a step is: "process" */
    long steps;       /* 0 keeps it silent */
    long step;
    long warm_step; /* the first that was seen after the first; or 0 */
    int64_t start_ns, warm_ns, drawn_ns;
} Progress;

Progress progress_start(const char *noun, long steps);
void progress_next_step(Progress *progress, const char *detail);
void progress_update(Progress *progress, double fraction_of_step, const char *detail);
double progress_seconds_left(const Progress *progress, double fraction_of_step, int64_t now_ns); /* or NaN */
void progress_finish(const Progress *progress);
