/* Words for tests/stand_in/scripted_program.c that wait for the collector's own thread, however busy the machine is:
 *
 *   saves:N     waits until the collector has begun N more saves; after two, all that came before is in the spool
 *   older:S     moves the monotonic clock on by so many seconds, for the collector too */
#pragma once

#include <stdbool.h>
#include <stdint.h>

bool pace(const char *word, uint32_t number); /* false if the word is none of these */
