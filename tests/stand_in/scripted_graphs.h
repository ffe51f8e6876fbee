/* The words of a script that make a graph and replay it:
 *
 *   begin, end:N   captures the kernels between them, each after the one before, and instantiates them as graph N
 *   NAME=NS?       a kernel that runs for up to so long, at random in each replay
 *   after:A[,B]    the next kernel follows those of the capture instead, counted from 1; or none for 0
 *   early          it follows by a programmatic edge, and starts 400 ns before the other ends
 *   body:N         the rest are the body of a loop, which makes N passes, or from 1 to N at random for N?
 *   replay:N       launches graph N
 *   late:NS        events around the next replay lie so much further apart
 *
 * A node starts 200 ns after those that it follows. While CUPTI records kernels it takes 100 ns more, and the launch
 * takes 200 us and not 30. Otherwise it overwrites the ends of its last traced replay, as a real one does. */
#pragma once

#include "stand_in/graphs.h"

/* False if the word is none of these, and no kernel of a capture. `free_ns` is when the stream is through. */
bool act_on_graphs(const char *word, uint32_t thread, uint32_t stream, uint64_t *free_ns);
