/* Fleets that exist only in memory, for measuring how often the outlier rule is wrong.
 *
 * Each GPU has 14 processes. An offset moves all of them together, and a node's offset moves all of its GPUs. Half of
 * an offset's variance lasts, and half is drawn anew for each case and run. */
#pragma once

#include "analysis/statistics.h"

#include <stdint.h>

typedef enum {
    NOISE_NORMAL,           /* a standard deviation of 3% between processes */
    NOISE_HEAVY_TAILS,      /* 3% times Student's t with 3 degrees of freedom */
    NOISE_BURSTS,           /* normal 1%, and one process in 20 is 20 to 120% slower */
    NOISE_SLOW_MODE,        /* normal 1%, and one process in 4 is 15% slower */
    NOISE_FAST_MODE,        /* normal 1%, and one process in 10 is 15% faster */
    NOISE_RECORDED,         /* drawn from 120 processes on a quiet H100 host */
    NOISE_RECORDED_OFFSETS, /* consecutive processes of that recording, and normal offsets of 1% */
    NOISE_WIDE_OFFSETS,     /* normal 0.1%, and normal offsets of 10% */
    NOISE_HEAVY_OFFSETS,    /* normal 0.1%, and offsets of 1% times Student's t with 3 degrees of freedom */
    NOISE_COUNT,
} FleetNoise;

extern const char *const fleet_noise_names[NOISE_COUNT];

typedef struct {
    size_t nodes, gpus, cases; /* `gpus` in each node */
} FleetShape;

/* `report` judges each GPU's time, and `compare` its change between two runs. */
typedef enum { AS_REPORT, AS_COMPARE, COMMAND_COUNT } FleetCommand;

typedef struct {
    FleetShape shape;
    Estimate (*readings)[COMMAND_COUNT]; /* by case, node and GPU; the caller's to free */
} SimulatedFleet;

SimulatedFleet simulate_fleet(FleetNoise noise, FleetShape shape, uint64_t seed);

/* The first GPUs of the fleet are slower by `percent` in its first cases. */
typedef struct {
    size_t gpus, cases;
    double percent;
} FleetFault;

/* Both judge a part of the fleet, so that one simulation serves for all smaller shapes. A fault is found if most of
 * its GPUs are outliers in a case that it slows. */
bool raises_false_alarm(const SimulatedFleet *fleet, FleetShape part, FleetCommand command);
bool finds_fault(const SimulatedFleet *fleet, FleetShape part, FleetCommand command, FleetFault fault);
