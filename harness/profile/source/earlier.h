/* Releases up to 1.1.0 stored a few facts only as sentences. This is the one place that reads those. */
#pragma once

#include "store/results.h"

/* Adds the codes and attributes that such a profile lacks. Any other is left as it is. */
void earlier_profile_backfill(Results *profile);
