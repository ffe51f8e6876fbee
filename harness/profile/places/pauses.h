/* The long pauses of a GPU, grouped by what ran on either side of them. */
#pragma once

#include "profile/analyse.h"
#include "profile/events/trace.h"
#include "profile/places/places.h"

typedef struct {
    uint32_t before, after; /* the spool's names of the operations on either side */
    bool in_steps;
    int64_t count, total_ns, longest_ns;
    /* These hold most of the longest. */
    Whereabouts where;
    int64_t call; /* the spool's name, or ABSENT */
    bool queued;  /* the next operation had been launched, and did not start */
} PauseGroup;

typedef struct {
    uint32_t name;
    int64_t ns;
} CallTime;

/* Starts zeroed. */
typedef struct {
    ARRAY(PauseGroup) groups;
    /* The current pause, of any length. */
    int64_t ns;
    ARRAY(Place *) places;
    ARRAY(CallTime) calls;
} Pauses;

/* The current pause goes on for so long, with the host there; and so much of it lies in that call. */
void pause_lengthen(Pauses *pauses, Whereabouts where, int64_t ns);
void pause_add_call(Pauses *pauses, uint32_t name, int64_t ns);

/* `before` is the name of the operation that ended last, or ABSENT for a pause that does not count. */
void pause_end(Pauses *pauses, int64_t before, const Event *after, bool in_step);

void pauses_store(Pauses *pauses, const Places *places, const Trace *trace, Analysis *analysis, int32_t case_row);
void pauses_free(Pauses *pauses);
