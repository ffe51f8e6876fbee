#include "encoder/sector/crew.h"

#include "common/memory.h"
#include "run/interrupt.h"
#include "run/progress.h"

#include <pthread.h>
#include <unistd.h>

enum { LOGGED_EVERY = 50 }; /* pieces, where progress goes to a log */

typedef struct {
    const SectorId *id;
    PieceWork work;
    void *context;
    pthread_mutex_t lock; /* over all that follows */
    size_t next;
    Progress progress;
    Error *error;
} Crew;

/* Hands in the outcome of the last piece, and takes the next. False when there is none to take. */
static bool take_piece(Crew *crew, const Error *outcome, size_t *piece) {
    pthread_mutex_lock(&crew->lock);
    if (outcome->status != STATUS_OK)
        error_set(crew->error, outcome->status, "%s", outcome->message);
    if (interrupted())
        error_set(crew->error, STATUS_UNMEASURED, "interrupted; nothing was written");
    bool more = crew->error->status == STATUS_OK && crew->next < crew->id->piece_count;
    *piece = crew->next;
    if (more && (crew->next++ % LOGGED_EVERY == 0 || isatty(STDERR_FILENO))) {
        crew->progress.step = (long)*piece;
        progress_next_step(&crew->progress, "");
    }
    pthread_mutex_unlock(&crew->lock);
    return more;
}

static void *serve(void *context) {
    Crew *crew = context;
    CpuEncoder *encoder = cpu_encoder_create(crew->id->k, crew->id->lg_record);
    Error outcome = {0};
    if (!encoder)
        error_set(&outcome, STATUS_UNMEASURED, "not enough memory for the tables; use fewer threads");
    for (size_t piece = 0; take_piece(crew, &outcome, &piece);)
        crew->work(encoder, piece, crew->context, &outcome);
    cpu_encoder_free(encoder);
    return NULL;
}

bool crew_run(const SectorId *id, const CrewOptions *options, PieceWork work, void *context, Error *error) {
    Crew crew = {id,      work,
                 context, PTHREAD_MUTEX_INITIALIZER,
                 0,       progress_start("piece", options->quiet ? 0 : id->piece_count),
                 error};
    ARRAY(pthread_t) helpers = {0};
    pthread_t helper;
    for (long i = 1; i < options->threads && i < id->piece_count && pthread_create(&helper, NULL, serve, &crew) == 0;
         i++)
        PUSH(helpers, helper);
    serve(&crew);
    FOR_EACH (thread, helpers)
        pthread_join(*thread, NULL);
    free(helpers.items);
    progress_finish(&crew.progress);
    return error->status == STATUS_OK;
}
