/* A process between this program and a child, which ends all that the child started if this program dies first.
 * The kernel's own signal reaches only the child, and so would leave a shell's commands running. */
#pragma once

#include "common/text.h"

#include <sys/types.h>

/* Call it in a fresh fork of `parent`. It forks again, and returns only in the second process, with the keeper's ID,
 * or with -1 if it could not fork.
 * The keeper ends as that process ends, or on SIGTERM. It holds the line to the sweeper, which so comes after it. */
pid_t keeper_start(pid_t parent, int descriptor_to_close);

/* Sends it to each child that is not yet among `told`, or SIGKILL to all. A sweeper is left to its work. False if there
 * is no other child. */
bool signal_children(int number, Strings *told);
