/* Counts the threads that run the step. Threads that share one step, as PyTorch's forward and backward passes do,
 * launch different kernels; those that each run it launch the same ones, in the same proportions. */
#pragma once

#include "profile/loops/steps.h"

enum { MOST_FOLLOWED_THREADS = 256, KERNEL_BINS = 251 };

typedef struct {
    uint32_t id;
    double kernels, bins[KERNEL_BINS]; /* by their names */
} ThreadMix;

typedef ARRAY(ThreadMix) ThreadMixes; /* the user frees its items */

void threads_add(ThreadMixes *threads, const Piece *piece);
size_t threads_running_step(const ThreadMixes *threads);
