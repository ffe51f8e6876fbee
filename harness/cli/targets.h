/* The GPUs that a run measures, and the file for each; and the file of a profile. */
#pragma once

#include "run/machine.h"

typedef struct {
    int gpu; /* -1 where there is none */
    const char *path;
} Target;

typedef ARRAY(Target) Targets;

/* `gpus` and `output` are as the user gave them, or NULL. Creates the files' folder, and refuses a file that exists. */
bool targets_choose(const Machine *machine, const char *gpus, bool require_gpu, const char *output, Targets *targets,
                    Error *error);

bool profile_path_choose(const char *output, char **path, Error *error); /* likewise; the caller frees it either way */
