/* Starts a worker and receives its events. */
#pragma once

#include "common/child.h"
#include "common/json.h"

typedef struct {
    const char *path;
    long timeout_s;
    const char *python; /* runs a worker that is a Python file; NULL for the default */
} Worker;

enum { DEFAULT_TIMEOUT_S = 120 };

typedef void (*EventHandler)(const char *name, json_t *event, void *context);

/* The worker's own "error" event goes to `error`, and all others to the handler. */
ChildResult worker_run(const Worker *worker, const Strings *arguments, const Strings *environment, EventHandler handler,
                       void *context, Error *error);

/* Runs a command that must succeed, in a worker that must be of this release. Returns its events, or NULL. */
json_t *worker_ask(const Worker *worker, const Strings *arguments, Error *error);

bool event_is(const json_t *event, const char *name);
