/* What a worker tells the command that started it: a JSON object a line, named by its "event".
 * docs/contributing.md lists them. */
#pragma once

#include "common/error.h"
#include "common/json.h"

/* Keeps standard output for events, and sends whatever else is printed there to standard error. */
void events_open(void);

/* Takes the reference to `fields`. */
void event_send(const char *name, json_t *fields);
void event_send_note(const char *text);
