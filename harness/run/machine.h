/* What is known about this machine before anything is measured. */
#pragma once

#include "run/worker.h"
#include "store/results.h"

typedef struct {
    Facts facts;
    Strings warnings;
    const char *problem; /* why it cannot be used, or "" */
    long core;           /* for the thread that launches on it, or -1 */
} MachineGpu;

typedef enum { GPUS_READY, GPUS_ABSENT, GPUS_UNUSABLE } GpuState;

typedef struct {
    GpuState state;
    const char *reason; /* unless the GPUs are ready */
    Facts facts;
    Strings warnings;
    ARRAY(MachineGpu) gpus; /* by CUDA ordinal */
} Machine;

/* Also clears inherited injections from the environment, so that untraced workers really are. Free the machine after
 * a failure too. */
bool machine_inspect(const Worker *worker, Machine *machine, Error *error);
void machine_free(Machine *machine);

void machine_describe(const Machine *machine, long gpu, Facts *facts); /* with that GPU, if it has one */
void add_event_facts(Facts *facts, const json_t *event);               /* those in its field "facts" */

/* Refuses an environment that would make every result meaningless. */
bool environment_is_sound(Error *error);

/* Keeps other runs off the GPU until the returned descriptor is closed. -1 if one has it already. */
int gpu_claim(const MachineGpu *gpu, Error *error);

/* From a file in the form of /proc/cpuinfo, or "unknown". The caller frees it. */
char *cpu_name(const char *cpuinfo_path);
