/* Writes measurements as Google Benchmark's JSON, in which rows that share a name are its samples. */
#pragma once

#include "common/json.h"
#include "compare/measurements.h"

/* The fields that launchtax adds to a row, and reads back. */
#define GBENCH_ONE_STREAM "one_stream"
#define GBENCH_LAUNCHES "round_launches"
#define GBENCH_ITEMS "round_items"

json_t *gbench_document(const Measurements *measurements, const char *date);
