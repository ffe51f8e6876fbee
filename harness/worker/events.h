/* What a worker tells the command that started it: a JSON object a line, named by its "event".
 *
 * The first, "worker", names its release. The command `list` then sends "workload", "strategy" and "case", and
 * `inspect` sends "machine" and "gpu". `measure` sends "process", then "at" before each piece of work so that a crash
 * can be blamed on a case, and ends each case with "result", "skipped", "failed" or "wrong". A "note", more "facts" or
 * an "error" may come at any time.
 *
 * python/launchtax/ sends the same events for a Python file, and marks its rounds through liblaunchtax-ranges.so. The
 * built-in worker answers `inspect` for it. */
#pragma once

#include "common/error.h"
#include "common/json.h"

/* Keeps standard output for events, and sends whatever else is printed there to standard error. */
void events_open(void);

/* Takes the reference to `fields`. */
void event_send(const char *name, json_t *fields);
void event_send_note(const char *text);
