/* The arguments of a scripted launch. Each is one field, or a struct of several with `+` between them. A field has 4
 * bytes unless it says otherwise, and may change with each visit of its word:
 *
 *   fA:B, dA:B   a float, or a double of 8 bytes, which starts at A and is multiplied by B at each visit
 *   sA:B         a float that is A for 400 visits, and then B
 *   iA:B         an integer that starts at A and rises by B
 *   pA:B[:N]     an address of 8 bytes at A on the GPU, which rises by B, and with N starts again after so many visits
 *   hA:B[:N]     likewise on the host
 *   rN, nB       an address of 8 bytes on the GPU, at random out of N; the one B bytes after that
 *   stale, text, clock   the lower half of a pointer at random; four digits of a counter; the nanoseconds of a clock
 *   zN           N zero bytes */
#pragma once

#include "stand_in/activity.h"

enum { MOST_ARGUMENT_WORDS = 64 };

typedef struct {
    KernelLayout layout;
    uint64_t values[MOST_ARGUMENTS][MOST_ARGUMENT_WORDS];
    void *pointers[MOST_ARGUMENTS];
} ScriptedArguments;

/* The words have commas between them. Visits count from 1. */
void arguments_from_words(ScriptedArguments *arguments, const char *words, long visit, unsigned short *seed);
