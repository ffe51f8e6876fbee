/* What a Python interpreter says of itself. */
#pragma once

#include "common/text.h"

typedef struct {
    const char *version, *executable, *prefix; /* phrases; NULL if it did not answer */
    Strings packages;                          /* the folders on its path */
} Interpreter;

Interpreter interpreter_ask(const char *python);
void interpreter_free(Interpreter *interpreter);

/* The Python that `program` is, or lies beside as torchrun does; or NULL. */
const char *interpreter_behind(const char *program);

/* The Python into which pip installed this command, if that started it for us to use; or NULL. The first call takes
 * that out of the environment, where another launchtax could inherit it. */
const char *interpreter_of_launcher(void);
