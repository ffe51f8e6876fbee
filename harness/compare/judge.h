/* Decides whether cases got slower. docs/gate.md has the method. */
#pragma once

#include "compare/measurements.h"

/* In the order in which reports show them. */
typedef enum { SLOWER, NOT_COMPARABLE, INCONCLUSIVE, FASTER, SAME, VERDICT_COUNT } Verdict;
extern const char *const verdict_names[VERDICT_COUNT];

typedef struct {
    double margin_percent;
    bool paired, strict, any_machine;
    Strings patterns; /* none takes every case */
    long first_pairs; /* in a gate; any later ones are the fresh pairs of its second stage. Else 0 */
} Rules;

#define DEFAULT_MARGIN_PERCENT 5.0

/* Changes are logarithms of new over base, and NaN where nothing was compared. */
typedef struct {
    const char *key;
    Verdict verdict;
    Status status; /* what it calls for on its own */
    double base_ns, new_ns;
    size_t base_samples, new_samples;
    double base_launches, new_launches; /* in a round; 0 where unknown */
    Estimate change;
    double p_slower, p_faster; /* after Holm's correction */
    double detectable;         /* the smallest slow-down that would have been called one */
    long samples_to_settle;    /* if inconclusive; more than MAX_SAMPLES is hopeless */
    const char *part; /* if slower: "launches", "host call", "gap", "kernel", or "" where the files cannot tell */
    const char *detail;
    bool counted;        /* base_ns and new_ns are counts for a step, which need no statistics */
    bool method_changed; /* only one side timed its graph in a process that had used several streams */
    bool in_doubt;       /* it looks slower on its own, but might by chance among so many cases */
    bool retested;       /* the verdict and its figures are those of a gate's fresh pairs */
} Judgement;

Judgement judgement_without_figures(const char *key, Verdict verdict, Status status, const char *detail);

typedef struct {
    const Rules *rules;
    ARRAY(Judgement) cases; /* by verdict, the largest change first */
    size_t counts[VERDICT_COUNT];
    size_t method_changes, launch_changes, doubts; /* the cases that have one */
    Strings sample_meanings; /* a sentence for each kind of sample that is not a process of launchtax's */
    Strings differences;     /* between the machines */
    Strings warnings;
    Status status;
} Comparison;

/* The comparison borrows from its arguments. */
Comparison compare_measurements(const Measurements *base, const Measurements *new, const Rules *rules);
void comparison_free(Comparison *comparison);

/* The pairs of a gate's second stage. A case in doubt is near the limit of what the first could see, so they are more.
 */
static inline long fresh_pairs(long first_pairs) {
    return 2 * first_pairs < MAX_SAMPLES ? 2 * first_pairs : MAX_SAMPLES;
}

/* The fewest samples a side with which any of this many cases could be called slower. */
int least_samples(size_t cases, bool paired);
