/* One side of a comparison, from a launchtax result file or from another program's JSON. */
#pragma once

#include "analysis/statistics.h"
#include "store/results.h"

/* One untraced process, or one repetition. Nanoseconds for an item. */
typedef struct {
    long pair;
    double ns;
    double host_ns;         /* NaN where it is unknown, or includes waits */
    double launches, items; /* in a round; 0 where unknown */
    bool one_stream;        /* the method by which a graph was timed: see analysis/method.h */
} Observation;

/* From a femtosecond to two years, so that no ratio of two overflows. */
static inline bool is_usable_time(double ns) {
    return ns >= 1e-6 && ns <= (double)MAX_TIME_NS;
}

typedef enum { PART_CALL, PART_GAP, PART_KERNEL, PART_COUNT } Part;

/* Each distorts a launch in its own way, so their figures are never mixed. The one that distorts least comes first. */
typedef enum { TRACER_STAMPS, TRACER_CUPTI, TRACER_COUNT } Tracer;

/* In the order in which one outweighs another when runs are merged. */
typedef enum { METRIC_MEASURED, METRIC_SKIPPED, METRIC_FAILED, METRIC_WRONG } MetricState;

/* What the samples are, where they are not launchtax's processes or a gate's pairs. */
typedef struct {
    const char *unit;    /* in the plural */
    const char *meaning; /* a sentence */
    const char *advice;  /* on getting more */
} Sampling;

/* A part of a profile's count that arose in one place. Its texts are phrases. */
typedef struct {
    const char *key;   /* stays the same when lines move */
    const char *place; /* for the reader */
    const char *name;  /* of what is launched or called there */
    int32_t line;
    double count;
} Origin;

typedef struct {
    bool are_known, are_uncounted;
    ARRAY(Origin) list;
} Origins;

/* The ways to tell them, from the one that says most. The last only tells one loop from another. */
typedef enum { BY_STACK, BY_RANGE, BY_OPERATOR, BY_NAME, BY_KERNEL, ORIGIN_KINDS } OriginKind;

enum { MOST_OTHER_LOOPS = 12 };

/* The steps over which a count is a mean. */
typedef struct {
    const char *range;               /* the glob that named them, or ""; a phrase */
    double operations, steps;        /* of the typical one; how many there are */
    double others[MOST_OTHER_LOOPS]; /* the operations of the profile's other loops, by their place in its tree */
    double whole, spread;            /* the mean count, of which this may be a part; and its most less its least */
} CountedLoop;

typedef struct {
    char *key;
    char *alias;              /* what it may be known by if the other side lacks its key; or NULL */
    const Sampling *sampling; /* or NULL */
    MetricState state;
    char *reason;
    ARRAY(Observation) observations;
    double whole_ns; /* if those are stretches of one process, the same figure for all of it; or 0 */
    Numbers parts[TRACER_COUNT][PART_COUNT]; /* nanoseconds for an item, in each traced process */
    bool counted; /* the observations are no times, but mean counts for a step of a profile */
    CountedLoop loop;
    Origins origins[ORIGIN_KINDS];
} Metric;

typedef struct {
    bool from_launchtax, from_google_benchmark;
    const char *naming_advice; /* why a case may be missing, or NULL */
    Facts machine;
    Strings warnings; /* what makes the run doubtful */
    ARRAY(Metric) metrics;
} Measurements;

enum { MAX_METRICS = 10000 };

/* As results_load, but refuses more than MAX_METRICS cases. */
bool load_comparable_results(const char *path, Results *results, Error *error);

void measurements_from_results(const Results *results, Measurements *measurements);
void measurements_free(Measurements *measurements);

Metric *measurements_find(const Measurements *measurements, const char *key); /* or NULL */
Metric *measurements_add(Measurements *measurements, const char *key);        /* or finds it */
void metric_mark(Metric *metric, MetricState state, const char *reason);
Observation metric_median(const Metric *metric, long pair); /* of its observations; NaN without any */

/* Fails with the first pattern that matches no case of either side. */
bool patterns_match_cases(const Strings *patterns, const Measurements *base, const Measurements *new, Error *error);

/* Names the hardware in which two machines differ, as "GPU" or "CPU". NULL if nothing that both record differs. */
const char *differing_hardware(const Facts *one, const Facts *other);

/* The fact that names what differed between the runs of one side. */
#define MIXED_HARDWARE "mixed_hardware"

/* Adds all but the metrics. */
void measurements_add_context(Measurements *all, const Measurements *one);

/* Adds one command's results as one observation of each metric, since its repetitions share a process or a moment. */
void measurements_add_pair(Measurements *all, const Measurements *one, long pair);

/* A case that only `new` has takes the key of one that only `base` has, if they and no others share an alias. The
 * renaming is listed among the differences. Stretches of a process are held only against stretches. */
void align_sides(Measurements *base, Measurements *new);
