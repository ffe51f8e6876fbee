/* Takes the spool of one process through the rooms. */
#pragma once

#include "profile/analyse.h"

/* Whatever is wrong with the spool becomes a note. A process that did nothing on the GPU gets no case. */
void analysis_add_spool(Analysis *analysis, const char *path);
