/* Pins the launching thread, and only while it is timed, so that threads started at other times stay free. */
#pragma once

#include <sched.h>

typedef struct {
    cpu_set_t allowed;
    int core; /* -1 if none could be chosen */
} Affinity;

/* An allowed core, one in `near` ("0-15,32-47", or NULL) if there is one, and another for each GPU index. */
int affinity_pick(const cpu_set_t *allowed, const char *near, long gpu_index);

Affinity affinity_choose(const char *bus_id, long gpu_index); /* bus_id is NULL with no GPU */
void affinity_pin(const Affinity *affinity);
void affinity_release(const Affinity *affinity);
