/* Opens a file that the user names, for every reader. It may be gzipped, a pipe, or `-` for standard input.
 *
 * A pipe is copied into an unnamed file the first time, so that its name can be opened again and again. */
#pragma once

#include "common/error.h"

#include <zlib.h>

typedef enum { INPUT_UNKNOWN, INPUT_HDF5, INPUT_JSON, INPUT_JSON_TRACE, INPUT_SQLITE } InputKind;

typedef struct {
    const char *name; /* as the user gave it */
    Error *error;
    InputKind kind; /* by how it starts, so a trace may pass for other JSON */
    char *path;     /* of a regular file with its bytes */
    size_t bytes;   /* of that file, as it was opened */
    gzFile stream;
    int unpacked; /* the descriptor of an unnamed copy, or -1 */
} Input;

/* Refuses what is empty, and what another program must convert first. Close it after a failure too. */
bool input_open(Input *input, const char *name, Error *error);
void input_close(Input *input);

/* Its next bytes, unpacked. 0 at its end, and once there is an error or the user has interrupted. */
size_t input_read(const Input *input, void *block, size_t room);

/* In place of input_read, for a library that seeks: afterwards `path` is not gzipped. */
bool input_unpack(Input *input);

/* For a reader of results: fails if this is another tracer's file, and says how to make a profile of it. */
bool input_is_no_trace(const Input *input);

/* What the names of outputs that lie beside it start with. Those of a pipe lie in the working folder. */
char *input_stem(const char *name);
