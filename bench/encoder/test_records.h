/* The records that the benchmark encodes, and the check of what comes out. Record `number` at a given k is the one
 * that the test vectors call vector-K-NUMBER. */
#pragma once

#include "encoder/hash.h"
#include "encoder/record.h"
#include "launchtax.h"

/* What a record must encode to: the hashes of its bitmap and of its chunks. */
typedef struct {
    int k, lg_record;
    long number;
    char bitmap[HASH_HEX_BYTES], chunks[HASH_HEX_BYTES];
} KnownRecord;

const KnownRecord *known_record(int k, int lg_record, long number); /* NULL unless it is a test vector */

void test_record_generate(int k, int lg_record, long number, RecordInput *input);

/* The host's side of a round. */
typedef struct {
    int k, lg_record;
    long count;
    RecordInput *inputs[MAX_RECORDS];
    RecordOutput *outputs[MAX_RECORDS];
    KnownRecord expected[MAX_RECORDS];
    RecordOutput *verified[MAX_RECORDS]; /* a copy of one that had the right digests, as comparing is far quicker */
} TestRecords;

/* Sets the job's check: against the test vector where there is one, else against the CPU encoder. NULL on failure. */
TestRecords *test_records_create(lt_job *job);
