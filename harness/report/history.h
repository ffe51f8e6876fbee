#pragma once

#include "common/error.h"

#include <stdio.h>

/* Reports on the *.h5 files in a folder, each kind of GPU apart, and draws each case unless `chart_folder` is NULL.
 * A file that cannot be read is named and left out; the error is then set after the rest is done. */
bool report_history(const char *folder, const char *chart_folder, FILE *out, Error *error);
