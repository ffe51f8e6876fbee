/* Once code has been unloaded, CUPTI's records may give a new kernel the name of one that is gone. Its callbacks have
 * the true name, so a launch that they saw sets the later records right. Names are the spool's numbers. The caller
 * holds the spool's lock. */
#pragma once

#include <stdint.h>

void aliases_note_launch(uint32_t correlation, uint32_t true_name);
uint32_t aliases_true_name(uint32_t correlation, uint32_t recorded_name);
