/* Reads the frames of a Python thread through CPython's own functions, which are looked up in the process. No Python
 * code runs meanwhile, so nothing of the program's can be set off. */
#pragma once

#include "trace/collector/frames.h"

typedef struct PythonThread PythonThread; /* a PyThreadState */

/* Whether the process has an interpreter that can be read. One that cannot gets a note. */
bool python_load(void);

bool python_is_running(void);
PythonThread *python_this_thread(void); /* or NULL */
bool python_holds_lock(void);           /* whether this thread has the GIL */
bool python_is_in_subinterpreter(void);

/* For one thread of our own. Once the interpreter is shutting down, the first never returns. */
void python_lock(void);
void python_unlock(void);

/* With the GIL. `thread` may be NULL, or have ended. Gives the thread that the outermost frame is from, or NULL. */
PythonThread *python_read(PythonThread *thread, Stack *stack);
