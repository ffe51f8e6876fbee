/* Finds work that comes every so many steps, such as a log, an optimiser or an evaluation, in bounded memory. */
#pragma once

#include "profile/loops/steps.h"

enum { MOST_BEAT_KINDS = 64, KEPT_BEATS = 63 };

/* A step, with whatever came between it and the one before. */
typedef struct {
    int64_t operations, waits, ns;
} Beat;

/* The beats that have the same counts. */
typedef struct {
    int64_t operations, waits;
    int64_t count, last_step;
    int64_t distances[KEPT_BEATS], ns[KEPT_BEATS]; /* of the latest; a time may be ABSENT */
} BeatKind;

typedef struct {
    ARRAY(BeatKind) kinds;
    Beat open;
    int64_t steps;
} Beats;

void beats_add(Beats *beats, const Piece *piece, bool is_timed);

/* Those beyond a step with these counts, the most frequent first. Gives how many there are. */
size_t beats_rhythms(const Beats *beats, int64_t operations, int64_t waits, Rhythm rhythms[MOST_RHYTHMS]);
