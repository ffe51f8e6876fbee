/* The pieces that are to be encoded. Threads in the background read, check and hash them while a GPU gets ready. */
#pragma once

#include "background.h"
#include "sector.h"
#include "stages.h"

#include <stdatomic.h>
#include <stdio.h>

typedef struct {
    size_t count;
    SectorLayout layout;
    uint8_t *bytes;    /* once a piece is ready, its record may be replaced */
    uint8_t *metadata; /* as the sector has it */
    const char *path;
    FILE *file; /* NULL for generated pieces */
    Stages *stages;
    Background loader;
    atomic_bool ready[MAX_PIECES], done;
    atomic_size_t usable; /* the pieces before the first that failed */
    pthread_mutex_t lock; /* over a change of `usable`, and `error` */
    Error error;
} Pieces;

/* Counts the pieces of a file into the id. */
bool pieces_open(Pieces *pieces, const char *path, SectorId *id, Error *error);

/* The pieces of the test vectors. */
void pieces_generate(Pieces *pieces, const SectorId *id);

void pieces_start_loading(Pieces *pieces, Stages *stages);

/* Waits until this piece is ready. Once any piece has failed, it gives the error of the first that does. */
bool pieces_await(Pieces *pieces, size_t piece, Error *error);

void pieces_close(Pieces *pieces); /* at any point after they were zeroed */
