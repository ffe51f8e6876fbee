/* Finds the GPUs, and whether this build can use them. */
#pragma once

#include "worker/gpu.h"

typedef enum { TARGET_NONE, TARGET_PTX, TARGET_NATIVE } TargetFit;

/* How a build for `targets` ("8.0;8.6+PTX") suits a GPU of this architecture (86 for 8.6). */
TargetFit targets_fit(const char *targets, int architecture);

/* Adds to the message, if a file of this worker has no native code for the GPU, which GPUs it was compiled for. */
void add_foreign_targets(Error *error, const Gpu *gpu);

/* Whether the system under `root` ("" outside tests) has an NVIDIA GPU, with or without a driver. */
bool hardware_present(const char *root);

/* Sends one "machine" event, and a "gpu" event for each GPU. */
void inspect_machine(void);
