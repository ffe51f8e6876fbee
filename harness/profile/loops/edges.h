/* A marker lies anywhere in a loop's body. This finds where the program starts a pass, and cuts the sequence there. */
#pragma once

#include "profile/loops/markers.h"

/* A bit for each position of the sequence, and one for its end. Those that are set part the steps, so whatever else
 * happens between the first step and the last is inside one of them. The caller frees it. */
uint8_t *edges_find(const Sequence *sequence, Marker marker);

/* For passes of one length. Rare work may end as a pass does, and a longer marker then tells the two apart. */
Marker marker_without_strays(const Sequence *sequence, Marker marker);

static inline bool is_edge(const uint8_t *edges, size_t position) {
    return edges[position / 8] >> position % 8 & 1;
}
