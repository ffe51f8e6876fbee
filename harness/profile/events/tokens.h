/* What the search for a step sees of a trace: a token for each call that launches or waits, equal for calls that do
 * the same. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* These flags, under the number of a name, under the number of operations that the call launched. */
typedef uint64_t Token;

enum {
    TOKEN_WAITS = 1,
    TOKEN_HAS_KERNEL = 2,
    TOKEN_GRAPH = 4,
    TOKEN_UPLOADS = 8,
    TOKEN_DOWNLOADS = 16,
    TOKEN_ANY = 32,
    TOKEN_MEETS_HOST = TOKEN_WAITS | TOKEN_UPLOADS | TOKEN_DOWNLOADS,
    TOKEN_NAME_SHIFT = 6,
    TOKEN_FLAGS = (1 << TOKEN_NAME_SHIFT) - 1,
    TOKEN_OPERATIONS_SHIFT = 32,
};

static inline size_t token_operations(Token token) {
    return (size_t)(token >> TOKEN_OPERATIONS_SHIFT);
}
