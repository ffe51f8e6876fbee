/* Errors travel upward with their first cause; only main() turns one into an exit status. */
#pragma once

#include <stdarg.h>
#include <stdbool.h>

/* The first four are the exit statuses. */
typedef enum {
    STATUS_OK = 0,
    STATUS_WRONG = 1,
    STATUS_USAGE = 2,
    STATUS_UNMEASURED = 3,
    STATUS_SKIPPED = 4,
} Status;

typedef struct {
    Status status;
    char message[1024];
} Error;

/* The exit status of two outcomes together: a wrong result outweighs all else, and a skip is no failure. */
static inline Status status_worse(Status so_far, Status next) {
    return so_far == STATUS_WRONG || next == STATUS_OK || next == STATUS_SKIPPED ? so_far : next;
}

void error_setv(Error *error, Status status, const char *format, va_list arguments)
    __attribute__((format(printf, 3, 0)));
void error_set(Error *error, Status status, const char *format, ...) __attribute__((format(printf, 3, 4)));

/* Records the error unless one is there already, and is false: `return failure(...)`. */
#define failure(...) (error_set(__VA_ARGS__), false)
