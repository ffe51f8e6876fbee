#include "worker/stamps.h"

#include "common/clock.h"
#include "common/thread_id.h"
#include "worker/gpu.h"

#include <errno.h>
#include <math.h>
#include <unistd.h>

typedef struct {
    int64_t start_ns, end_ns;
    RoundTime time;
    RoundTime unwatched; /* the same plan without stamps, just before */
    CallLog calls;
    Spans spans;
} WatchedRound;

/* The clocks drift apart, so they are aligned on both sides of the rounds. */
typedef struct {
    ClockAlignment before, after;
} Alignments;

bool stamps_open(Stamps *stamps, const char *folder, Error *error) {
    return spool_open(&stamps->spool, folder, 0) ||
           failure(error, STATUS_UNMEASURED, "cannot write stamps in %s: %s", folder, strerror(errno));
}

void stamps_close(Stamps *stamps) {
    spool_close(&stamps->spool, 0);
}

static uint64_t on_host_clock(const Alignments *clocks, int64_t gpu_ns) {
    if (!gpu_ns)
        return 0;
    double share = (double)(gpu_ns - clocks->before.gpu_ns) / (double)(clocks->after.gpu_ns - clocks->before.gpu_ns);
    int64_t drift_ns = llround(share * (double)(clocks->after.offset_ns - clocks->before.offset_ns));
    return (uint64_t)(gpu_ns + clocks->before.offset_ns + drift_ns);
}

static void write_span(Stamps *stamps, const Span *span, size_t number, size_t queue, const Alignments *clocks) {
    SpoolKind kind = span->kind == STEP_KERNEL ? SPOOL_KERNEL : span->kind == STEP_COPY ? SPOOL_COPY : SPOOL_FILL;
    spool_write(&stamps->spool,
                (SpoolRecord){.kind = (uint16_t)kind,
                              .name = spool_name(&stamps->spool, span->name),
                              .correlation = stamps->correlations,
                              .place = (uint32_t)queue,
                              .id = number + 1,
                              .start_ns = on_host_clock(clocks, span->start_ns),
                              .end_ns = on_host_clock(clocks, span->end_ns)},
                NULL);
}

/* Each launching call makes one operation, unless there is just one: that of a graph. */
static void write_calls(Stamps *stamps, const WatchedRound *round, const Operations *operations,
                        const Alignments *clocks) {
    size_t launching = 0, next = 0;
    uint32_t thread = thread_id();
    FOR_EACH (call, round->calls)
        launching += !call->waits;
    FOR_EACH (call, round->calls) {
        spool_write(&stamps->spool,
                    (SpoolRecord){.kind = SPOOL_CALL,
                                  .name = spool_name(&stamps->spool, call->name),
                                  .correlation = ++stamps->correlations,
                                  .place = call->thread ? (uint32_t)call->thread : thread,
                                  .start_ns = (uint64_t)call->start_ns,
                                  .end_ns = (uint64_t)call->end_ns},
                    NULL);
        for (size_t end = call->waits ? next : launching == 1 ? round->spans.count : next + 1; next < end; next++)
            write_span(stamps, &round->spans.items[next], next, operations->items[next].queue, clocks);
    }
}

static void write_range(Stamps *stamps, const WatchedRound *round, size_t case_index, size_t number) {
    AUTO_FREE char *name = text_format(SPOOL_ROUND_FORMAT, case_index, number);
    SpoolRecord edge = {.kind = SPOOL_RANGE_BEGIN, .id = ++stamps->ranges, .start_ns = (uint64_t)round->start_ns};
    spool_write(&stamps->spool, edge, name);
    edge.kind = SPOOL_RANGE_END;
    edge.start_ns = (uint64_t)round->end_ns;
    spool_write(&stamps->spool, edge, NULL);
}

/* Reading stamps leaves the GPU idle and its caches changed, so an untimed round comes first. */
static bool run_warm(Executor *executor, RoundTime *time, int64_t *start_ns, Error *error) {
    if (!executor_run(executor, time, error))
        return false;
    *start_ns = clock_now_ns();
    return executor_run(executor, time, error);
}

/* The first of the plan's kernels that left no stamps, having a parameter for them but no LT_STAMP; or NULL. */
static const Step *silent_kernel(const TimedCase *timed, const Spans *spans) {
    const Plan *plan = &timed->job->plan;
    const Operations *operations = executor_operations(timed->executor);
    for (size_t i = 0; i < spans->count; i++)
        if (spans->items[i].kind == STEP_KERNEL && !spans->items[i].start_ns &&
            operations->items[i].step < plan->steps.count)
            return &plan->steps.items[operations->items[i].step];
    return NULL;
}

static bool watch_rounds(TimedCase *timed, Executor *unwatched, WatchedRound *rounds, Alignments *clocks) {
    Error *error = &timed->error;
    bool ok = gpu_align_clock(&clocks->before, error);
    for (WatchedRound *round = rounds; ok && round < rounds + timed->runs_a_turn; round++) {
        ok = run_warm(unwatched, &round->unwatched, &(int64_t){0}, error) &&
             run_warm(timed->executor, &round->time, &round->start_ns, error);
        round->end_ns = clock_now_ns();
        ok = ok && executor_read_stamps(timed->executor, &round->calls, &round->spans, error);
    }
    return ok && gpu_align_clock(&clocks->after, error);
}

static void keep_rounds(Stamps *stamps, TimedCase *timed, const WatchedRound *rounds, const Alignments *clocks) {
    for (const WatchedRound *round = rounds; round < rounds + timed->runs_a_turn; round++) {
        write_range(stamps, round, timed->index, timed->rounds.count);
        write_calls(stamps, round, executor_operations(timed->executor), clocks);
        PUSH(timed->rounds, round->time);
        double slowdown = (double)round->time.total_ns / (double)round->unwatched.total_ns;
        PUSH(timed->samples, (Sample){"paired_slowdown", "ratio", slowdown});
    }
    double error_ns = fmax((double)clocks->before.error_ns, (double)clocks->after.error_ns);
    PUSH(timed->samples, (Sample){"clock_error", "ns", error_ns});
    PUSH(timed->samples, (Sample){"clock_tick", "ns", (double)clocks->after.tick_ns});
}

bool stamps_watch(Stamps *stamps, TimedCase *timed) {
    Executor *unwatched = executor_open(&timed->job->plan, timed->subject->strategy, timed->job->gpu, &timed->error);
    if (!unwatched)
        return false;
    WatchedRound *rounds = allocate((size_t)timed->runs_a_turn, sizeof *rounds);
    Alignments clocks;
    bool ok = watch_rounds(timed, unwatched, rounds, &clocks);
    const Step *silent = ok ? silent_kernel(timed, &rounds->spans) : NULL;
    if (silent)
        timed_case_note_unstamped(timed, silent);
    else if (ok)
        keep_rounds(stamps, timed, rounds, &clocks);
    for (long i = 0; i < timed->runs_a_turn; i++) {
        free(rounds[i].calls.items);
        free(rounds[i].spans.items);
    }
    free(rounds);
    executor_close(unwatched);
    return ok;
}
