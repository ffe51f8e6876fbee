#pragma once

#include "common/files.h"
#include "store/results.h"

/* The file appears whole or not at all. */
bool results_save(const Results *results, const char *path, FileMode mode, Error *error);
