/* A family is the groups of one workload that differ in size alone, from the smallest to the largest. */
#pragma once

#include "analysis/groups.h"

typedef struct {
    double size; /* 0 where the workload has none */
    const Group *group;
} Member;

typedef struct {
    char *name;     /* the parameters that all members share */
    Strings sizing; /* the size's parameter, then any that vary with it */
    ARRAY(Member) members;
    size_t cases;
} Family;

typedef struct {
    const WorkloadRow *workload;
    Groups groups;
    ARRAY(Family) families;
    const Family *featured; /* the one with the most cases; NULL if nothing was measured */
} Survey;

Survey survey_of(const Results *results, const WorkloadRow *workload); /* which may be NULL */
void survey_free(Survey *survey);

/* The member's case of the same variant and strategy as `like`, or -1. */
long member_case(const Results *results, const Member *member, long like);

/* Where one case is clearly ahead at a size, and the other at a larger one. */
typedef struct {
    long ahead, overtaker;
    const Member *before, *after;
    double share; /* of the way between the two at which they are level, on logarithmic axes */
} Crossover;

typedef ARRAY(Crossover) Crossovers;

/* One case for each variant and strategy that the family has. */
typedef ARRAY(long) Contenders;

Contenders contenders_of(const Results *results, const Family *family);

/* Those that involve `baseline`, and those between cases that are the fastest at some size. */
Crossovers crossovers_of(const Results *results, const Family *family, const Contenders *contenders, long baseline);
