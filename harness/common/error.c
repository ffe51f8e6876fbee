#include "common/error.h"

#include <stdio.h>

void error_setv(Error *error, Status status, const char *format, va_list arguments) {
    if (error->status != STATUS_OK)
        return;
    error->status = status;
    vsnprintf(error->message, sizeof error->message, format, arguments);
}

void error_set(Error *error, Status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    error_setv(error, status, format, arguments);
    va_end(arguments);
}
