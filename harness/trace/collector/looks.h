/* Takes the stacks and arguments of a profiled program's calls, in a few short stretches that are called looks. Between
 * them CUPTI makes no callback for a call, so they cost the program nothing there. looks.c says when they come. */
#pragma once

#include "trace/collector/library.h"

/* Whether launches are being traced for the profile; NULL if not. The first time, that starts a look. */
void looks_allow(CUpti_SubscriberHandle subscriber);

void looks_start_afresh(void); /* the profile begins only now, as at cudaProfilerStart */
void looks_tick(void);         /* starts one if enough calls have gone by since the last */
void looks_code_loaded(void);  /* starts one, since the program is about to do something new */

void looks_call(const CUpti_CallbackData *call);
uint32_t looks_stack(void); /* of this thread, within a look or not; or 0 */
