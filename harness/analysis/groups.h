/* A group is the measured GPU cases of one workload at one set of parameter values: those that can be compared. */
#pragma once

#include "analysis/lookup.h"

typedef struct {
    const WorkloadRow *workload;
    const char *parameters; /* the last part of their keys */
    Facts values;
    ARRAY(long) cases;
} Group;

typedef ARRAY(Group) Groups;

Groups groups_of(const Results *results, const WorkloadRow *workload); /* which may be NULL */
void groups_free(Groups *groups);
bool groups_agree_on(const Groups *groups, const char *parameter);

long faster_of(const Results *results, long so_far, long next); /* `so_far` may be -1 */

/* Each of these gives a case's row, or -1. */
long group_find(const Results *results, const Group *group, const char *variant, StrategyTraits strategy);
long group_baseline(const Results *results, const Group *group, StrategyTraits strategy); /* the baseline variant's */
long group_fastest(const Results *results, const Group *group, const char *variant, long except); /* NULL is any */
long group_fastest_with(const Results *results, const Group *group, int trait);
