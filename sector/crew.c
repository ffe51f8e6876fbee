#include "crew.h"

#include "common/clock.h"
#include "common/interrupt.h"
#include "common/progress.h"
#include "common/sweeper.h"
#include "common/text.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

enum {
    LANES_A_GPU = 6,    /* enough to keep it busy while some threads copy */
    LOGGED_EVERY = 100, /* pieces, where progress goes to a log */
    WATCH_US = 2000,
    LONGEST_TICK_NS = 100 * NS_PER_MS, /* any more, and the whole process was suspended */
    GRACE_S = 2,                       /* for a GPU to answer once the work has been called off */
};

typedef struct Crew Crew;

typedef struct {
    Member member;
    Crew *crew;
    pthread_t thread;
    const atomic_bool *lead_opened; /* a GPU's further lanes wait for its first, and are optional */
    atomic_bool opened, finished, closed;
    atomic_bool stirred; /* since the watch last looked */
    int64_t silent_ns;   /* as the watch has counted it */
} Seat;

struct Crew {
    const SectorId *id;
    CrewTask task;
    Stages *stages;
    atomic_size_t next;   /* piece */
    pthread_mutex_t lock; /* over all that follows */
    size_t done;          /* pieces */
    Progress progress;
    Error *error;
};

static void give_up_on_driver(int number) {
    static const char message[] = "launchtax: the GPU's driver has stalled; --cuda-gpus none encodes on the CPU\n";
    (void)number;
    (void)!write(STDERR_FILENO, message, sizeof message - 1);
    _exit(STATUS_UNMEASURED);
}

int crew_count_gpus(const CrewOptions *options, char *why, size_t why_bytes) {
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = give_up_on_driver}, NULL);
    alarm((unsigned)options->stall_s);
    int64_t start_ns = clock_now_ns();
    int count = lt_gpu_count(why, why_bytes);
    stages_note(options->stages, DRIVER, start_ns);
    alarm(0);
    return count;
}

bool member_encode(Member *member, Error *error) {
    if (member->cpu) {
        cpu_encode(member->cpu, member->lane.input, member->lane.output);
        return true;
    }
    const char *problem = gpu_lane_encode(&member->lane);
    return !problem || failure(error, STATUS_UNMEASURED, "GPU %d: %s", member->gpu, problem);
}

static bool member_open(Member *member, const SectorId *id, Error *error) {
    if (member->gpu != NO_GPU) {
        const char *problem = gpu_lane_open(&member->lane, member->gpu, id);
        return !problem || failure(error, STATUS_UNMEASURED, "GPU %d: %s; --cuda-gpus chooses others, or none",
                                   member->gpu, problem);
    }
    member->lane.input = allocate(1, RECORD_INPUT_BYTES(id->lg_record));
    member->lane.output = allocate(1, RECORD_OUTPUT_BYTES(id->lg_record));
    member->cpu = cpu_encoder_create(id->k, id->lg_record);
    return member->cpu || failure(error, STATUS_UNMEASURED, "not enough memory for the tables; use fewer threads");
}

static void member_close(Member *member) {
    if (member->gpu != NO_GPU) {
        gpu_lane_close(&member->lane);
        return;
    }
    cpu_encoder_free(member->cpu);
    free(member->lane.input);
    free(member->lane.output);
}

bool not_interrupted(Error *error) {
    return !interrupted() || failure(error, STATUS_UNMEASURED, "interrupted; nothing was written");
}

/* Hands in an outcome, if there is one. False once the work has been called off. */
static bool carry_on(Crew *crew, const Error *outcome) {
    pthread_mutex_lock(&crew->lock);
    if (outcome && outcome->status != STATUS_OK)
        error_set(crew->error, outcome->status, "%s", outcome->message);
    not_interrupted(crew->error);
    bool ok = crew->error->status == STATUS_OK;
    pthread_mutex_unlock(&crew->lock);
    return ok;
}

static void count_piece(Crew *crew) {
    pthread_mutex_lock(&crew->lock);
    if (++crew->done < crew->id->piece_count && (crew->done % LOGGED_EVERY == 0 || isatty(STDERR_FILENO))) {
        crew->progress.step = (long)crew->done;
        progress_next_step(&crew->progress, "");
    }
    pthread_mutex_unlock(&crew->lock);
}

static void *serve(void *context) {
    Seat *seat = context;
    Crew *crew = seat->crew;
    for (; seat->lead_opened && !*seat->lead_opened; seat->stirred = true)
        usleep(WATCH_US); /* the watch on the first lane bounds this */
    Error outcome = {0};
    int64_t start_ns = clock_now_ns();
    bool usable = member_open(&seat->member, crew->id, seat->lead_opened ? &(Error){0} : &outcome);
    stages_note(crew->stages, CONTEXT, start_ns);
    seat->opened = true;
    for (size_t piece = 0; carry_on(crew, &outcome) && usable && (piece = crew->next++) < crew->id->piece_count;) {
        seat->stirred = true;
        crew->task.work(&seat->member, piece, crew->task.context, &outcome);
        count_piece(crew);
    }
    seat->stirred = true;
    seat->finished = true;
    start_ns = clock_now_ns();
    member_close(&seat->member);
    stages_note(crew->stages, CLOSING, start_ns);
    seat->closed = true;
    return NULL;
}

static _Noreturn void abandon(Crew *crew, const Seat *seat) {
    Error stall = {0};
    error_set(&stall, STATUS_UNMEASURED, "GPU %d has stalled: no answer in %ld s; nothing was written",
              seat->member.gpu, (long)(seat->silent_ns / NS_PER_S));
    carry_on(crew, &stall);
    progress_finish(&crew->progress);
    print_line(stderr, "launchtax: %s", crew->error->message);
    sweeper_finish();
    _exit((int)crew->error->status);
}

/* Until every encoder has finished its pieces, or until every one is closed too. */
static void watch(Crew *crew, Seat *seats, size_t count, long stall_s, bool until_closed) {
    int64_t looked_ns = clock_now_ns();
    for (size_t working = count; working > 0;) {
        usleep(WATCH_US);
        int64_t tick_ns = clock_now_ns() - looked_ns, limit_ns = (carry_on(crew, NULL) ? stall_s : GRACE_S) * NS_PER_S;
        looked_ns += tick_ns;
        working = 0;
        for (Seat *seat = seats; seat < seats + count; seat++) {
            bool done = until_closed ? seat->closed : seat->finished,
                 waits_for_gpu = !atomic_exchange(&seat->stirred, false) && !done && seat->member.gpu != NO_GPU;
            seat->silent_ns =
                waits_for_gpu ? seat->silent_ns + (tick_ns < LONGEST_TICK_NS ? tick_ns : LONGEST_TICK_NS) : 0;
            if (seat->silent_ns >= limit_ns)
                abandon(crew, seat);
            working += !done;
        }
    }
}

static const atomic_bool *lead_of(const Seat *seats, size_t earlier, int gpu) {
    for (size_t i = 0; gpu != NO_GPU && i < earlier; i++)
        if (seats[i].member.gpu == gpu)
            return &seats[i].opened;
    return NULL;
}

bool crew_run(const SectorId *id, const CrewOptions *options, CrewTask task, Error *error) {
    Crew crew = {id,
                 task,
                 options->stages,
                 .lock = PTHREAD_MUTEX_INITIALIZER,
                 .progress = progress_start("piece", options->quiet ? 0 : id->piece_count),
                 .error = error};
    progress_next_step(&crew.progress, "");
    size_t lanes = id->piece_count < LANES_A_GPU ? id->piece_count : LANES_A_GPU, on_gpus = lanes * options->gpus.count;
    size_t count = on_gpus + (size_t)(id->piece_count < options->cpu_threads ? id->piece_count : options->cpu_threads);
    AUTO_FREE Seat *seats = allocate(count, sizeof *seats);
    size_t started = 0;
    for (; started < count; started++) {
        Seat *seat = &seats[started];
        int gpu = started < on_gpus ? options->gpus.items[started / lanes] : NO_GPU;
        *seat = (Seat){.member.gpu = gpu, .crew = &crew, .lead_opened = lead_of(seats, started, gpu)};
        if (pthread_create(&seat->thread, NULL, serve, seat) != 0)
            break;
    }
    if (started == 0)
        error_set(error, STATUS_UNMEASURED, "cannot start a thread");
    if (task.meanwhile)
        task.meanwhile(task.context);
    watch(&crew, seats, started, options->stall_s, false);
    Error outcome = {0};
    if (task.afterwards && carry_on(&crew, NULL) && !task.afterwards(task.context, &outcome))
        carry_on(&crew, &outcome);
    watch(&crew, seats, started, options->stall_s, true);
    for (size_t i = 0; i < started; i++)
        pthread_join(seats[i].thread, NULL);
    progress_finish(&crew.progress);
    return error->status == STATUS_OK;
}
