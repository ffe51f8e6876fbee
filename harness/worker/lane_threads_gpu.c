#include "worker/lane_threads.h"

#include "common/thread_id.h"
#include "worker/affinity.h"
#include "worker/issue.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <unistd.h>

/* A spin yields, in case lanes outnumber cores, and gives way to sleep: after some 0.2 ms between rounds, and after
 * about a second within one, by when a sleep's length no longer counts. */
enum { SPINS_BETWEEN_ROUNDS = 500, SPINS_IN_A_ROUND = 2000000, SLEEP_US = 50 };

typedef struct {
    LaneThreads *all;
    pthread_t thread;
    sem_t wake;
    Schedule part;
    CallLog log;
    int64_t issued_ns;
    Error error;
} Lane;

struct LaneThreads {
    const Schedule *schedule;
    const Gpu *gpu;
    Lane *lanes;
    size_t started; /* counting the caller */
    bool stopping;
    atomic_size_t ready, released, finished; /* each rises by the number of other threads in a round */
};

static void await_count(atomic_size_t *count, size_t wanted) {
    for (long spins = 0; *count < wanted; spins++) {
        if (spins < SPINS_IN_A_ROUND)
            sched_yield();
        else
            usleep(SLEEP_US);
    }
}

static void await_wake(Lane *lane) {
    for (int spins = 0; spins < SPINS_BETWEEN_ROUNDS; spins++, sched_yield())
        if (sem_trywait(&lane->wake) == 0)
            return;
    while (sem_wait(&lane->wake) != 0)
        continue;
}

static void run_lane(Lane *lane) {
    bool issued = lane->error.status == STATUS_OK && issue(&lane->part, false, &lane->error);
    lane->issued_ns = clock_now_ns();
    if (issued)
        wait_for_queues(&lane->part, 1, &lane->error);
    FOR_EACH (call, lane->log)
        call->thread = call == lane->log.items ? (int)thread_id() : call[-1].thread;
}

static void *serve_lane(void *context) {
    Lane *lane = context;
    LaneThreads *all = lane->all;
    const Affinity *affinity = all->gpu->affinity;
    if (affinity)
        affinity_pin_to(affinity, affinity_thread_core(affinity, (size_t)(lane - all->lanes)));
    gpu_open(all->gpu, &lane->error);
    for (await_wake(lane); !all->stopping; await_wake(lane)) {
        await_count(&all->released, ++all->ready);
        run_lane(lane);
        all->finished++;
    }
    return NULL;
}

static Schedule part_for_lane(const Schedule *whole, size_t queue) {
    size_t first = 0, end = 0;
    for (size_t i = 0; i < whole->launch_count; i++) {
        first += whole->launches[i].queue < queue;
        end += whole->launches[i].queue <= queue;
    }
    Schedule part = schedule_part(whole, first, end);
    part.streams += queue;
    part.queue_count = 1;
    part.waits_for_device = false; /* not until all lanes are done */
    return part;
}

LaneThreads *lane_threads_start(const Schedule *schedule, const Gpu *gpu, Error *error) {
    LaneThreads *all = allocate(1, sizeof *all);
    *all = (LaneThreads){schedule, gpu, allocate(schedule->queue_count, sizeof(Lane)), .started = 1};
    for (size_t i = 0; i < schedule->queue_count; i++)
        all->lanes[i] = (Lane){all, .part = part_for_lane(schedule, i)};
    for (; all->started < schedule->queue_count; all->started++) {
        Lane *lane = &all->lanes[all->started];
        sem_init(&lane->wake, 0, 0);
        int cause = pthread_create(&lane->thread, NULL, serve_lane, lane);
        if (cause) {
            error_set(error, STATUS_UNMEASURED, "cannot start a thread for each lane: %s", strerror(cause));
            lane_threads_stop(all);
            return NULL;
        }
    }
    return all;
}

void lane_threads_stop(LaneThreads *all) {
    if (!all)
        return;
    all->stopping = true;
    for (size_t i = 1; i < all->started; i++) {
        sem_post(&all->lanes[i].wake);
        pthread_join(all->lanes[i].thread, NULL);
    }
    for (size_t i = 0; i < all->started; i++)
        free(all->lanes[i].log.items);
    free(all->lanes);
    free(all);
}

bool lane_threads_run(LaneThreads *all, RoundTime *time, Error *error) {
    CallLog *log = all->schedule->log;
    Lane *end = all->lanes + all->started;
    size_t count = all->finished + all->started - 1;
    for (Lane *lane = all->lanes; lane < end; lane++) {
        lane->log.count = 0;
        lane->part.log = log ? &lane->log : NULL;
        if (lane > all->lanes)
            sem_post(&lane->wake);
    }
    await_count(&all->ready, count);
    int64_t start_ns = clock_now_ns();
    all->released = count;
    run_lane(all->lanes);
    await_count(&all->finished, count);
    if (all->schedule->waits_for_device && !gpu_finish(error))
        return false;
    *time = (RoundTime){.total_ns = clock_now_ns() - start_ns};

    for (const Lane *lane = all->lanes; lane < end; lane++) {
        time->host_ns = lane->issued_ns - start_ns > time->host_ns ? lane->issued_ns - start_ns : time->host_ns;
        for (size_t i = 0; log && i < lane->log.count; i++)
            PUSH(*log, lane->log.items[i]);
        if (lane->error.status != STATUS_OK)
            return failure(error, lane->error.status, "%s", lane->error.message);
    }
    return true;
}
