/* Reads a JSON file of any length, and holds only one value of it at a time. Names may be as PyTorch writes them. */
#pragma once

#include "store/input.h"

enum { JSON_LEVELS = 4, JSON_KEY_BYTES = 32 };

/* Where a value lies. Those below JSON_LEVELS objects and lists are passed over. */
typedef struct {
    size_t depth;                           /* how many objects and lists are around it */
    char keys[JSON_LEVELS][JSON_KEY_BYTES]; /* its key in each, from the outermost; "" in a list */
} JsonPlace;

typedef struct {
    /* A number as it is written, or a string. The text is not terminated. */
    void (*value)(void *context, const JsonPlace *place, const char *text, size_t bytes);
    void (*object_end)(void *context, const JsonPlace *place);
    void *context;
} JsonVisitor;

/* Reads the input to its end, or until it has an error. */
bool json_stream(const Input *input, const JsonVisitor *visitor);
