/* Copies what a launch, a copy or a fill was given, so that the command can see what changes from step to step. */
#pragma once

#include "trace/collector/library.h"

/* For the callback as a call of the driver returns. The driver has then just read the same bytes, so that is safe. Only
 * one thread at a time may call it. */
void arguments_take(const CUpti_CallbackData *call);
