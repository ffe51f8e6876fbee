/* PyTorch's profiler does not escape the names in its JSON, so a quote, a backslash or a control byte breaks it. */
#pragma once

#include <stddef.h>

/* What it writes before each name. */
#define NAME_OPENING "\"name\": \""

/* `name` follows that opening, in a text with a zero at `end`. If JSON cannot read it as it stands, gives the quote
 * that closes it. NULL if JSON can, or if there is more amiss than the name. */
const char *raw_name_end(const char *name, const char *end);

char *raw_name_escaped(const char *name, const char *end); /* for the caller to free */
