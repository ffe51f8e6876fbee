/* The rules that find hazards, and what they find. */
#pragma once

#include "profile/hazards/series.h"

/* A row of /hazards, with the spool's names and frames. */
typedef struct {
    HazardSign sign;
    uint32_t name, frame, read_frame;
    int32_t argument;
    int64_t count;
    double examples[3];
} Found;

typedef ARRAY(Found) Founds;

/* These take the series in the order of the step. */
void find_values(const SeriesSet *set, char *const *names, double operations_a_step, Founds *founds);
void find_addresses(const SeriesSet *set, char *const *names, Founds *founds);
