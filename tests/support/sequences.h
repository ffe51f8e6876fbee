/* Scripts as the search for loops sees them, with no process and no trace. */
#pragma once

#include "profile/loops/sequence.h"

/* Takes the words of tests/stand_in/scripted_program.c that launch, copy, wait or repeat, and passes over the rest.
 * `at:30:12` gives what follows a stack with those lines, from the outermost; a ' after one puts it in another
 * function. */
Sequence sequence_of(const char *script, unsigned short seed);
void sequence_free(Sequence *sequence);
