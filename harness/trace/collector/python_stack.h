/* The Python stack of a thread that is in a CUDA call, and of the pauses between such calls.
 *
 * Reading it takes the GIL, which that thread has usually let go. It must not wait for it, since it may hold a lock
 * that the GIL's owner wants. So a thread of ours takes the GIL in its place, and is waited for only a short while. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* One thread at a time may call these. False if this one is running no Python; else `frame` is its stack, or 0. */
bool python_stack(uint32_t *frame);

/* From the one to the other, the thread of the last stack is sampled. The second gives the innermost frame in which it
 * spent most of that time, or 0; and adds the time for which the samples held it up to `cost_ns`. */
void python_pause_begin(void);
uint32_t python_pause_end(uint64_t *cost_ns);

void python_rest(void); /* until the next stack, our thread does not wake */
