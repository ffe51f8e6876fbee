/* Asks for the cases of a suite. `front-end`, which needs Python, joins the built-in worker's only where a pattern
 * names it, or in the full suite. */
#pragma once

#include "run/selection.h"

/* Set on the events that come from front_end_worker(). */
#define FRONT_END_FIELD "of_front_end"

/* A whole key names a case even if no suite has it. */
bool is_whole_key(const char *pattern);

/* The events of `list`, or NULL. */
json_t *list_suite(const Worker *worker, const Selection *selection, Suite suite, Error *error);
