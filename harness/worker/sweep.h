/* Expands the sweeps that workloads declare into cases. */
#pragma once

#include "worker/case.h"

/* Appends the suite's cases, comparable ones next to each other. `overrides` ("n=48,64 type=bf16", or with commas
 * throughout) replaces the values of every workload that has such a parameter. */
bool sweep_expand(lt_suite suite, const char *overrides, Cases *cases, Error *error);

/* Adds a case after those comparable to it, unless it is there already. Returns it in its place. */
Case *cases_insert(Cases *cases, const Case *c);

bool overrides_name(const char *overrides, const char *parameter);

/* A workload that cannot take one of the values has no cases in any suite. */
bool overrides_fit(const char *overrides, const lt_workload *workload, Error *error);

/* Sends the suite's cases and the named ones, in the order in which they are measured. */
bool catalog_send(lt_suite suite, const char *overrides, const Cases *named, Error *error);
