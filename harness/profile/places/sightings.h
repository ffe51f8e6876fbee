/* The steps in which stacks were taken are slowed by that, and the others have no stacks. So this matches the first to
 * the typical step and to the long pauses, whose times come from the others. */
#pragma once

#include "profile/analyse.h"
#include "profile/loops/steps.h"
#include "profile/places/node_stacks.h"

/* An operation, a wait or a blocker, as the typical step has them. Frames are the spool's, and 0 where unknown. */
typedef struct {
    int32_t name; /* the spool's; and once they are stored, the row of /names */
    char kind;    /* the first letter of the row's */
    bool in_step, drains, in_graph;
    uint32_t frame, pause_frame;
    int64_t gap_ns; /* on the host, from the end of the last one's call to the end of its own */
} Sighting;

/* Starts zeroed but for the first three. */
typedef struct {
    Analysis *analysis;
    const Trace *trace;
    int32_t case_row;
    ARRAY(Sighting) rows;
    ARRAY(SiteRow) sites; /* with the spool's frames */
    NodeStacks nodes;
    bool broken_off;
    int64_t last_call_ns;           /* when it ended */
    bool are_timed;                 /* too few other steps are left, so those with stacks count too */
    int64_t steps;                  /* with stacks, and left out */
    double cost_ns;                 /* of all stacks */
    double steps_cost_ns, steps_ns; /* of those in steps that are timed; and of those steps */
} Sightings;

/* Every piece, in order. True if it is a step that must be kept out of the times. */
bool sightings_add(Sightings *sightings, const Piece *piece, bool would_count);

/* Fills /frames and /sites. It comes after the case and its pauses, and may withhold the verdict. */
void sightings_store(Sightings *sightings);
void sightings_free(Sightings *sightings);
