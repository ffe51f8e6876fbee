/* Shares a sector's pieces out among threads, each with a CPU encoder of its own. */
#pragma once

#include "encoder/cpu_encoder.h"
#include "encoder/sector/sector.h"

typedef struct {
    long threads;
    bool quiet;
} CrewOptions;

typedef bool (*PieceWork)(CpuEncoder *encoder, size_t piece, void *context, Error *error);

/* Stops at the first error, or when interrupted. */
bool crew_run(const SectorId *id, const CrewOptions *options, PieceWork work, void *context, Error *error);
