/* Finds the short sequences of tokens that come back at regular distances. Each may mark a loop. */
#pragma once

#include "profile/events/tokens.h"

typedef struct {
    size_t end, length; /* of one occurrence */
    size_t period;      /* the usual distance, which is also that from the occurrence before this one */
    size_t operations;  /* between those of its occurrences that keep about that distance */
} Anchor;

typedef ARRAY(Anchor) Anchors;

/* Those with the most operations come first. The caller frees them. */
Anchors anchors_find(Tokens tokens);
