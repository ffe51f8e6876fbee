/* The seven tables of a seed, on one CPU thread. docs/encoder.md has the rules. */
#pragma once

#include "encoder/cpu_path.h"

typedef struct Workspace Workspace;

typedef struct {
    int k;
    uint32_t s_buckets;
    Node *nodes[STORED_TABLES + 1];    /* [table][number], from table 2 on */
    uint32_t sizes[STORED_TABLES + 2]; /* [table] */
    uint32_t *stream;                  /* the key stream, from which table 1 follows */
    Node *candidates;                  /* the least for each s-bucket, or one whose y is NO_CANDIDATE */
    Workspace *workspace;
    size_t bytes; /* of the one block that holds all these */
} CpuTables;

#define NO_CANDIDATE UINT32_MAX

bool cpu_tables_create(CpuTables *tables, int k, uint32_t s_buckets); /* false if memory is short */
void cpu_tables_touch(CpuTables *tables);
void cpu_tables_free(CpuTables *tables);

/* Returns the faults. */
uint32_t cpu_tables_build(CpuTables *tables, const CpuPath *path, const uint32_t seed[8]);

uint32_t cpu_tables_y(const CpuTables *tables, int table, uint32_t number);

/* Writes masks[s] for the lowest `wanted` s-buckets that have a proof. */
void cpu_masks_compute(const CpuTables *tables, const CpuPath *path, size_t wanted, uint32_t (*masks)[8]);
