/* Looks at, and changes, the shared objects of the process that is traced. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef void (*AnyFunction)(void);

AnyFunction function_in(void *handle, const char *name); /* as dlsym */
size_t objects_named(const char *part);                  /* of their paths */
void *open_object_named(const char *part);               /* the first such, for good; or NULL */

/* Sends the calls that the objects loaded so far make to the function `name` to `replacement`. Unless `original` is
 * NULL, sets it first to what they would have called, and leaves alone an object that would call something else. */
void redirect_calls(const char *name, AnyFunction replacement, AnyFunction *original);

/* Keeps the loader from taking this library for one that a later object needs by name. */
void hide_library_name(void *handle);
