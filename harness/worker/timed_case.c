#include "worker/timed_case.h"

#include "common/clock.h"
#include "worker/events.h"

#include <math.h>

enum { MAX_RUNS_A_TURN = 10, WATCHED_LAUNCHES = 1600, MAX_WATCHED_ROUNDS = 20 };
enum { FEWEST_TURNS = 2, LONG_RUN_NS = 4 * NS_PER_MS, SLOW_RUN_NS = 50 * NS_PER_MS };

static void take_samples(TimedCase *timed) {
    FOR_EACH (sample, timed->job->samples)
        PUSH(timed->samples, *sample);
}

bool timed_case_warm_up(TimedCase *timed) {
    return timed->executor ? executor_run(timed->executor, &(RoundTime){0}, &timed->error)
                           : job_run_directly(timed->job, &timed->error);
}

bool timed_case_time_run(TimedCase *timed) {
    if (timed->executor) {
        RoundTime time;
        if (!executor_run(timed->executor, &time, &timed->error))
            return false;
        PUSH(timed->rounds, time);
        return true;
    }
    if (!job_run_directly(timed->job, &timed->error))
        return false;
    FOR_EACH (time, timed->job->rounds)
        PUSH(timed->rounds, *time);
    take_samples(timed);
    return true;
}

bool timed_case_check(TimedCase *timed) {
    if (!job_check(timed->job, &timed->error))
        return false;
    take_samples(timed);
    return true;
}

static long clamp(int64_t value, long low, long high) {
    return value < low ? low : value > high ? high : value;
}

/* A long run needs no warm-up, since refilling the caches is under 1% of it. */
static void budget_runs(TimedCase *timed, const MeasureOptions *options) {
    bool watched = options->observer != OBSERVER_NONE, slow = timed->first_run_ns > SLOW_RUN_NS;
    timed->warms_up = timed->first_run_ns <= LONG_RUN_NS;
    int64_t runs = 1 + options->case_ms * NS_PER_MS / (timed->first_run_ns + 1);
    timed->turns = options->case_ms == 0 ? 0 : slow || watched ? 1 : clamp(runs, FEWEST_TURNS, TURNS);
    if (watched) {
        int64_t launches = (int64_t)executor_operations(timed->executor)->count;
        timed->runs_a_turn = clamp(WATCHED_LAUNCHES / launches, 1, slow ? 1 : MAX_WATCHED_ROUNDS);
    } else if (timed->turns) {
        int64_t turn_ns = options->case_ms * NS_PER_MS / timed->turns;
        timed->runs_a_turn = clamp(turn_ns / (timed->first_run_ns + 1), 1, MAX_RUNS_A_TURN);
    }
}

static bool open_executor(TimedCase *timed, bool stamped) {
    const Strategy *strategy = timed->subject->strategy;
    lt_job *job = timed->job;
    if (strategy_has(strategy, TRAIT_DIRECT))
        return true;
    /* The first graph of a plan also pays for the driver's growing pools, which is no part of any one set-up. It must
     * run, since a graph that is uploaded and never launched slows all others as a second stream does. */
    if (strategy_has(strategy, TRAIT_GRAPH)) {
        Executor *first = executor_open(&job->plan, strategy, job->gpu, &timed->error);
        if (first)
            executor_run(first, &(RoundTime){0}, &timed->error);
        executor_close(first);
    }
    if (timed->error.status == STATUS_OK)
        timed->executor =
            (stamped ? executor_open_stamped : executor_open)(&job->plan, strategy, job->gpu, &timed->error);
    return timed->executor != NULL;
}

void timed_case_note_unstamped(const TimedCase *timed, const Step *kernel) {
    AUTO_FREE char *name = gpu_kernel_name(timed->job->gpu, kernel->kernel.function);
    event_send_note(phrase("only CUPTI can trace %s/%s, since %s takes no stamps", timed->subject->workload->name,
                           timed->subject->variant->name, name ? name : "one of its kernels"));
}

bool timed_case_open(TimedCase *timed, const MeasureOptions *options) {
    bool stamped = options->observer == OBSERVER_STAMPS;
    if (options->observer != OBSERVER_NONE && strategy_has(timed->subject->strategy, TRAIT_DIRECT))
        return true;
    if (stamped && !plan_can_be_stamped(&timed->job->plan)) {
        const Step *unseen = plan_unstamped_kernel(&timed->job->plan);
        if (unseen && !plan_has(&timed->job->plan, STEP_CALL)) /* with a call, stamps would not help */
            timed_case_note_unstamped(timed, unseen);
        return true;
    }
    if (!open_executor(timed, stamped) || !job_poison(timed->job, &timed->error))
        return false;
    int64_t start = clock_now_ns();
    if (!timed_case_time_run(timed))
        return false;
    RoundTime first = timed->rounds.items[0];
    timed->first_run_ns = timed->executor ? first.total_ns : clock_now_ns() - start;
    timed->host_bound = timed->job->probe || 2 * first.host_ns > first.total_ns;
    if (!timed_case_check(timed))
        return false;
    if (!timed->job->once) {
        timed->rounds.count = timed->samples.count = 0;
        budget_runs(timed, options);
    }
    return true;
}

void timed_case_close(TimedCase *timed) {
    executor_close(timed->executor);
    free(timed->rounds.items);
    free(timed->samples.items);
}

static void add_setup_samples(TimedCase *timed, long sm_clock_mhz) {
    if (timed->executor && strategy_has(timed->subject->strategy, TRAIT_GRAPH)) {
        GraphSetup setup = executor_setup(timed->executor);
        PUSH(timed->samples, (Sample){"graph_capture", "ns", (double)setup.capture_ns});
        PUSH(timed->samples, (Sample){"graph_instantiate", "ns", (double)setup.instantiate_ns});
        PUSH(timed->samples, (Sample){"graph_upload", "ns", (double)setup.upload_ns});
        PUSH(timed->samples, (Sample){"graph_first_launch", "ns", (double)timed->first_run_ns});
    }
    if (timed->job->gpu && sm_clock_mhz >= 0)
        PUSH(timed->samples, (Sample){"sm_clock", "MHz", (double)sm_clock_mhz});
}

static int compare_samples(const void *a, const void *b) {
    const Sample *x = a, *y = b;
    return text_equal(x->metric, y->metric) ? ORDER(x->value, y->value) : strcmp(x->metric, y->metric);
}

/* The median of each metric's values that are numbers. */
static json_t *describe_samples(const Samples *all) {
    AUTO_FREE Samples finite = {0};
    FOR_EACH (sample, *all)
        if (isfinite(sample->value))
            PUSH(finite, *sample);
    SORT(finite, compare_samples);
    json_t *medians = json_array();
    for (size_t first = 0, end = 0; first < finite.count; first = end) {
        const Sample *sorted = finite.items;
        while (end < finite.count && text_equal(sorted[end].metric, sorted[first].metric))
            end++;
        double median = sorted[(first + end - 1) / 2].value / 2 + sorted[(first + end) / 2].value / 2;
        json_array_append_new(
            medians, json_pack("[o, f, o]", json_text(sorted[first].metric), median, json_text(sorted[first].unit)));
    }
    return medians;
}

void timed_case_report(TimedCase *timed, bool with_operations, bool one_stream_so_far, long sm_clock_mhz) {
    const lt_job *job = timed->job;
    add_setup_samples(timed, sm_clock_mhz);
    json_t *rounds = json_array(), *operations = json_array();
    FOR_EACH (round, timed->rounds)
        json_array_append_new(rounds, json_pack("[I, I]", (json_int_t)round->host_ns, (json_int_t)round->total_ns));
    Operations planned = timed->executor ? *executor_operations(timed->executor) : (Operations){0};
    for (size_t i = 0; with_operations && i < planned.count; i++)
        json_array_append_new(
            operations, json_pack("[I, I]", (json_int_t)planned.items[i].step, (json_int_t)planned.items[i].queue));
    event_send("result",
               json_pack("{s:I, s:I, s:I, s:I, s:o, s:o, s:o, s:o, s:b, s:b}", "case", (json_int_t)timed->index,
                         "steps", (json_int_t)job->plan.steps.count, "items", (json_int_t)job->items, "launches",
                         (json_int_t)planned.count, "rounds", rounds, "samples", describe_samples(&timed->samples),
                         "operations", operations, "label", json_text(job->label ? job->label : ""), "once", job->once,
                         "one_stream_so_far", one_stream_so_far && job->gpu));
}
