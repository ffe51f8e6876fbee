/* Reads from the stacks where the program enters a loop. Earlier work may launch the same kernels, but from other
 * lines. */
#pragma once

#include "profile/loops/markers.h"

/* False if the stacks do not show it. Otherwise sets the offset in the marker's body. */
bool entry_find(const Sequence *sequence, Marker marker, size_t *offset);
