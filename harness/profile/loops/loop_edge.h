/* An anchor lies anywhere in a loop's body. This finds where the body ends, and a marker that cuts there. */
#pragma once

#include "profile/loops/anchors.h"
#include "profile/loops/cutter.h"

/* Sets `meets_host` if the body starts or ends with a wait, or with a copy between host and GPU. `has_ends` says that
 * the tokens start and stop where the program chose, and not at some moment. */
StepShape shape_at_edge(Tokens tokens, const Anchor *anchor, bool has_ends, bool *meets_host);
