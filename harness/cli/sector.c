/* `encode` and `decode` are a program of their own, built from bench/encoder/. */
#include "cli/commands.h"
#include "common/files.h"
#include "common/text.h"

#include <errno.h>
#include <unistd.h>

Status command_sector(int argc, char **argv, Error *error) {
    char **arguments = allocate((size_t)argc + 2, sizeof *arguments);
    arguments[0] = path_beside_program("launchtax-sector");
    memcpy(arguments + 1, argv, (size_t)argc * sizeof *arguments);
    execv(arguments[0], arguments);
    error_set(error, STATUS_UNMEASURED, "cannot start %s: %s", arguments[0], strerror(errno));
    free(arguments[0]);
    free(arguments);
    return error->status;
}
