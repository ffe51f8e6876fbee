/* Every loop in a sequence of tokens, at every depth: layers, steps and epochs alike. */
#pragma once

#include "profile/loops/cutter.h"

typedef struct {
    StepShape shape;
    bool meets_host; /* at the edge of its body */
    size_t steps, exact_steps, intact_steps, steps_of_usual_length;
    size_t steps_on_time;      /* that end just so far after the cut before */
    size_t tokens, operations; /* in all of its steps */
    uint64_t *covered;         /* a bit for each token in them */
} Loop;

typedef struct {
    Loop *items;
    size_t count, capacity;
    size_t words; /* of each `covered` */
} Loops;

/* The shortest come first. `has_ends` says that the tokens start and stop where the program chose. */
Loops loops_find(Tokens tokens, bool has_ends);
void loops_free(Loops *loops);

/* How many of the loop's tokens are not among those of `others`; and whether that is half at most. */
size_t loop_tokens_outside(const Loops *loops, const Loop *loop, const uint64_t *others);
bool loop_lies_in(const Loops *loops, const Loop *loop, const uint64_t *others);
