/* Cases, and the keys that name them. */
#pragma once

#include "common/text.h"
#include "launchtax.h"
#include "worker/strategy.h"

enum { MAX_PARAMETERS = 12 };

typedef struct {
    const lt_workload *workload;
    const lt_variant *variant;
    const Strategy *strategy;
    long values[MAX_PARAMETERS];
    bool in_suite, named; /* why it is listed */
    bool headline;
} Case;

typedef ARRAY(Case) Cases;

size_t workload_parameter_count(const lt_workload *workload);
long workload_find_parameter(const lt_workload *workload, const char *name, Error *error); /* or -1 */
const lt_variant *workload_find_variant(const lt_workload *workload, const char *name, Error *error);

bool parameter_parse(const lt_parameter *parameter, const char *text, long *value, Error *error);
char *parameter_format(const lt_parameter *parameter, long value);

Case case_initial(const lt_workload *workload); /* its parameters at their initial values */
char *case_key(const Case *c);
char *case_parameters(const Case *c, bool all); /* as in its key, or with the optional ones too */
unsigned case_traits(const Case *c);
long case_lanes(const Case *c); /* as its workload declares them */
bool case_parse(const char *key, Case *c, Error *error);

/* Why the strategy cannot apply to this variant and these values on any GPU, or NULL if it can. */
const char *case_obstacle(const Case *c);

/* Whether the two do the same work, so that their times can be compared. */
bool cases_comparable(const Case *a, const Case *b);

/* With its defaults filled in; NULL past the last. A faulty declaration is left out. */
const lt_workload *workload_at(size_t index);

/* Fails with the first fault of any declaration, or if there is no workload. */
bool registry_is_sound(Error *error);
