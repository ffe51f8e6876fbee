/* JAX never waits in a call of CUDA. It queues a host function after each launch, and sleeps until that has run. So a
 * thread that went to sleep between two such calls is taken to have waited in the first. */
#pragma once

#include "trace/collector/library.h"

void host_waits_watch(CUpti_SubscriberHandle subscriber); /* does nothing in other programs */
bool host_waits_need(const char *name);                   /* a callback from this call, at all times */

/* Calls `tracers_work` unless it is NULL, whose own sleep does not count, and then follows the call. */
void host_waits_follow(const CUpti_CallbackData *call, void (*tracers_work)(const CUpti_CallbackData *call));
