/* The record encoder of the Autonomys farmer: seven tables, proofs, erasure extension and masking. */
#include "encoder/plans.h"
#include "encoder/tables.h"
#include "encoder/test_records.h"

static const lt_parameter parameters[] = {
    {"k", "each table has about 2^k entries; mainnet is 20", .initial = MAINNET_K, .min = MIN_K, .max = MAX_K},
    {"lg_record", "a record has 2^lg_record chunks of 32 bytes; mainnet is 15", .initial = MAINNET_LG_RECORD,
     .min = MIN_LG_RECORD, .max = MAX_LG_RECORD},
    {"records", "records in flight", .initial = 4, .min = 1, .max = MAX_RECORDS},
    {"seed", "the number of the first test record", .initial = 0, .min = 0, .max = 1000000000, .optional = true},
    {0},
};

static const lt_variant variants[] = {
    {"split", "a kernel for each stage", LT_PDL, LT_IF_CUDA(encoder_build_split)},
    {"cooperative", "one kernel, with a grid barrier between stages", LT_FUSED, LT_IF_CUDA(encoder_build_cooperative)},
    {"fused", "one kernel for each record, whose blocks take work from a queue", 0, LT_IF_CUDA(encoder_build_fused)},
    {"pipelined", "one such kernel for all records", LT_FUSED | LT_ONE_LANE, LT_IF_CUDA(encoder_build_pipelined)},
    {"cpu", "one CPU thread", LT_HOST, encoder_build_cpu},
    {0},
};

#define FUSED_STRATEGIES "stream,streams,graph"

static const lt_sweep sweeps[] = {
    {LT_QUICK, "split", NULL, "k=15 lg_record=10", .headline = true},
    {LT_QUICK, "split", NULL, "k=20 lg_record=15"},
    {LT_QUICK, "fused", FUSED_STRATEGIES, "k=15 lg_record=10"},
    {LT_QUICK, "fused", FUSED_STRATEGIES, "k=20 lg_record=15"},
    {LT_QUICK, "pipelined", "graph", "k=15 lg_record=10"},
    {LT_QUICK, "pipelined", "graph", "k=20 lg_record=15"},
    {LT_QUICK, "cpu", NULL, "k=15 lg_record=10 records=1 seed=1"},
    {LT_DEFAULT, "cooperative", "graph", "k=15 lg_record=10"},
    {LT_DEFAULT, "split", "stream,streams,graph", "k=17 lg_record=10"},
    {LT_DEFAULT, "split", "stream,streams,graph", "k=18 lg_record=12"},
    {LT_DEFAULT, "fused,pipelined", "graph", "k=17 lg_record=10"},
    {LT_DEFAULT, "fused,pipelined", "graph", "k=18 lg_record=12"},
    {LT_DEFAULT, "split", "stream,graph", "k=15,17 lg_record=10 records=1"},
    {LT_DEFAULT, "split", "stream,graph", "k=18 lg_record=12 records=1"},
    {LT_DEFAULT, "split", "stream,graph", "k=20 lg_record=15 records=1"},
    {LT_DEFAULT, "cpu", NULL, "k=20 lg_record=15 records=1"},
    {LT_FULL, "split,fused,pipelined", NULL, "k=15,16,17 lg_record=10 records=1,4"},
    {LT_FULL, "split,fused,pipelined", NULL, "k=18,19 lg_record=12 records=1,4"},
    {LT_FULL, "split,fused,pipelined", NULL, "k=20 lg_record=15 records=1,2,4,8"},
    {LT_FULL, "cooperative", "streams,graph", "k=15 lg_record=10"},
    {LT_FULL, "cooperative", "streams,graph", "k=20 lg_record=15"},
    {LT_FULL, "cpu", NULL, "k=17 lg_record=10 records=1"},
    {LT_FULL, "cpu", NULL, "k=18,19 lg_record=12 records=1"},
    {0},
};

static const lt_workload encoder = {
    .name = "encoder",
    .description = "the Autonomys plotting encoder, copies in and out included",
    .item = "record",
    .baseline = "split",
    .size_parameter = "k",
    .lanes_parameter = "records",
    .parameters = parameters,
    .variants = variants,
    .sweeps = sweeps,
    .size_axis = "log2 of a table's entries",
    .topic = "encoder",
};

LT_REGISTER(encoder)
