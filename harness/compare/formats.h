/* The JSON of other benchmark programs, with one reader for each, and what those readers share. */
#pragma once

#include "common/json.h"
#include "compare/measurements.h"
#include "store/input.h"

/* Tells by its content which program wrote the file. */
bool read_json_results(const Input *input, Measurements *measurements);

typedef bool FormatReader(json_t *document, const char *path, Measurements *measurements, Error *error);
FormatReader read_gbench, read_hyperfine, read_nvbench, read_pytest_benchmark;

/* Adds a case, as NAME#2 and so on if the name is taken. NULL if it has no name, or there are too many. */
Metric *add_named_case(Measurements *measurements, const char *name, const char *path, Error *error);

/* False if the list is missing, or holds anything but numbers. */
bool read_numbers(const json_t *list, Numbers *numbers);

/* A time that is not above zero fails the case. */
void add_sample_seconds(Metric *metric, double seconds);

/* Cuts the rounds of one process into stretches, as Google Benchmark's repetitions cut one, and makes each a sample.
 * Single rounds are too closely related to be samples. `figure` may reorder what it is given. */
enum { MOST_STRETCHES = 20, LEAST_STRETCH_ROUNDS = 5 };
#define STRETCH_MEANING "A sample is a stretch of one process's rounds."
void add_stretches(Metric *metric, Numbers *seconds, double (*figure)(Numbers *stretch), const Sampling *if_few);

void set_fact_if_known(Facts *facts, const char *name, const char *value);

/* Of the fields that users add to a description of the machine, takes those that name its GPU or CPU. */
void read_named_hardware(const json_t *fields, Facts *machine);

/* The fields that launchtax adds to a row of Google Benchmark's, and reads back. */
#define GBENCH_ONE_STREAM "one_stream"
#define GBENCH_LAUNCHES "round_launches"
#define GBENCH_ITEMS "round_items"

/* Google Benchmark's JSON, in which rows that share a name are its samples. */
json_t *gbench_document(const Measurements *measurements, const char *date);
