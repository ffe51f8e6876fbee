/* A worker that is a Python file, which the package `launchtax` beside this program runs. */
#pragma once

#include "run/worker.h"

/* The one built-in workload that is written in Python. */
#define FRONT_END_WORKLOAD "front-end"

bool worker_is_python(const Worker *worker);

/* The command that starts it, before the worker's own arguments. */
Strings python_worker_command(const Worker *worker);

const char *python_of(const Worker *worker);

/* Other workers with the same settings. The built-in one also inspects the machine for those in Python. */
Worker built_in_worker(Worker settings);
Worker front_end_worker(Worker settings);

/* The library by which Python code marks its rounds for the tracer. */
const char *ranges_library_path(void);
