/* JAX never waits in a call of CUDA. It queues a host function after each launch, and its thread sleeps until that has
 * run. So this hears JAX ask its GPU plug-in for a result, and records a wait in place of the last host function. */
#pragma once

#include "trace/collector/library.h"

void jax_waits_watch(CUpti_SubscriberHandle subscriber); /* does nothing until that plug-in is loaded, nor after */
void jax_waits_follow(const CUpti_CallbackData *call);
