/* Reads the GPU's settings and state through NVML, and changes none of them. Not every toolkit ships nvml.h and not
 * every system has the library, so it is loaded at run time; without it nothing is known. */
#pragma once

#include "worker/gpu.h"

#include <jansson.h>

typedef struct {
    void *library;
    void *device; /* NULL where NVML is missing or does not know the GPU */
} Monitor;

Monitor monitor_open(const Gpu *gpu);

long monitor_index(const Monitor *monitor);        /* among all of the machine's GPUs, visible or not; or -1 */
long monitor_sm_clock_mhz(const Monitor *monitor); /* or -1 */

/* Why the clocks are being held down, or NULL. */
const char *monitor_throttling(const Monitor *monitor);

/* Adds the settings to `facts`, and what may spoil a run to `warnings`. Call it before opening the GPU, or this
 * process counts as another user. */
void monitor_describe(const Monitor *monitor, json_t *facts, json_t *warnings);
